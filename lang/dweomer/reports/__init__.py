"""A designer's question goes in, and its answer comes out as data, tables, a plot or a notebook's HTML.

Start at report.py. Every other module here turns a `Report` into one form, and none works anything out for itself.
"""
