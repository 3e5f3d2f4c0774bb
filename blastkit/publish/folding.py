"""Folds code that only shows a result, so that a reader does not meet each caption twice."""

import ast
from copy import deepcopy

from nbformat import NotebookNode

_SHOWING = {"page.figure", "page.table", "page.say", "page.record"}


def fold_display_code(notebook: NotebookNode) -> NotebookNode:
    """A copy in which each cell that only hands results to ``page`` is tagged ``hide-input``."""
    notebook = deepcopy(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "code" and _only_shows(cell.source):
            cell.metadata["tags"] = sorted({*cell.metadata.get("tags", []), "hide-input"})
    return notebook


def _only_shows(source: str) -> bool:
    try:
        statements = ast.parse(source).body
    except SyntaxError:  # an IPython magic
        return False
    return bool(statements) and all(
        isinstance(statement, ast.Expr)
        and isinstance(statement.value, ast.Call)
        and ast.unparse(statement.value.func) in _SHOWING
        for statement in statements
    )
