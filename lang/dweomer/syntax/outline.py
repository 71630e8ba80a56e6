"""The top-level items of a script, as text."""

from dweomer.syntax import ast


def lines_of(node: ast.Node) -> str:
    text = node.span.source.text
    return text[text.rfind("\n", 0, node.span.start) + 1 : node.span.end].rstrip()


def declarations_of(module: ast.Module) -> dict[str, str]:
    """Each by a key that it shares with any other declaration that it should replace."""
    return {_key(node): lines_of(node) for node in module.declarations}


def _key(node: ast.Declaration) -> str:
    if isinstance(node, ast.Named):
        return f"event {node.name.text}" if isinstance(node, ast.Event) else node.name.text
    if isinstance(node, ast.Overlay) and isinstance(node.change, ast.Named):
        members = node.change.members if isinstance(node.change, ast.Entity | ast.Enum) else ()
        names = (each.text if isinstance(each, ast.Name) else each.name.text for each in members)
        return f"{node.word} {node.change.name.text}: {', '.join(names)}"
    return lines_of(node)
