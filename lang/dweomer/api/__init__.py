"""The Python API. What is public is named in the package above."""
