"""One executed notebook as one HTML file that needs nothing else."""

import re
from html import escape

from jinja2 import Template
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter

from blastkit.explorers import assets as explorer_assets
from blastkit.explorers.static import EXPLORER_CLASS
from blastkit.publish import assets
from blastkit.publish.folding import fold_display_code
from blastkit.publish.myst import Myst, maths_html, python_html


def standalone_html(notebook: NotebookNode) -> str:
    """The notebook as a page, with maths typeset, solutions folded and explorers working.

    The cell tags ``remove-cell``, ``remove-input``, ``remove-output``, ``hide-input`` and
    ``hide-cell`` mean what they mean in the book.
    """
    cells = fold_display_code(notebook).cells
    cells = [cell for cell in cells if "remove-cell" not in cell.metadata.get("tags", [])]
    prose = "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    myst = Myst(prose)
    body = "\n".join(
        myst.render(cell.source) if cell.cell_type == "markdown" else _code_html(cell)
        for cell in cells
        if cell.cell_type != "raw"
    )
    styles = [assets.web_file("page.css"), assets.web_file("outputs.css"), _code_style()]
    scripts = []
    has_explorer = f'class="{EXPLORER_CLASS}"' in body
    if has_explorer or 'class="math"' in body:
        styles.insert(0, assets.maths_style())
        scripts.append(assets.maths_script())
    if has_explorer:
        styles.append(explorer_assets.style())
        scripts.append(explorer_assets.script())
    heading = re.search(r"^# (.+)", prose, re.MULTILINE)
    return Template(assets.web_file("page.html"), autoescape=True).render(
        title=heading[1] if heading else "blastkit", body=body, styles=styles, scripts=scripts
    )


def _code_html(cell: NotebookNode) -> str:
    tags = cell.metadata.get("tags", [])
    code = "" if "remove-input" in tags or not cell.source.strip() else python_html(cell.source)
    outputs = "" if "remove-output" in tags else "".join(map(_output_html, cell.outputs))
    if "hide-cell" in tags:
        return _folded(code + outputs)
    return (_folded(code) if "hide-input" in tags else code) + outputs


def _folded(html: str) -> str:
    return f"<details><summary>Show the code</summary>{html}</details>"


def _output_html(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return data["text/html"]
    if "image/png" in data:
        return f'<img alt="Figure" src="data:image/png;base64,{escape(data["image/png"])}">'
    if "text/latex" in data:
        return maths_html(data["text/latex"].strip().strip("$"))
    text = data.get("text/plain") or output.get("text") or output.get("evalue")
    return f"<pre>{escape(text)}</pre>" if text else ""


def _code_style() -> str:
    light, dark = (
        "\n".join(HtmlFormatter(style=name).get_token_style_defs(".highlight"))
        for name in ("default", "github-dark")
    )
    return (
        f"@media not (prefers-color-scheme: dark) {{{light}}}\n"
        f"@media (prefers-color-scheme: dark) {{{dark}}}"
    )
