"""Follow the project's imports without running them."""

import ast
from pathlib import Path


def modules_behind(root, name):
    """The files that a module imports, directly or not, at any place in its code."""
    found, pending = set(), [name]
    while pending:
        path = Path(*pending.pop().split(".")).with_suffix(".py")
        if str(path) in found or not (root / path).is_file():
            continue
        found.add(str(path))
        for node in ast.walk(ast.parse((root / path).read_text())):
            if isinstance(node, ast.Import):
                pending += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                pending += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return found
