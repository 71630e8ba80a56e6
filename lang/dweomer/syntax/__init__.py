"""The text of one script goes in, and its syntax tree comes out, with a diagnostic for each line that does not parse.

Start at `grammar.lark` and `parser.py`. `layout.py` turns indentation into tokens, and `builder.py` makes the nodes of
`ast.py`. Nothing here knows what a name refers to.
"""
