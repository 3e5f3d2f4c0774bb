"""The part of MyST that chapters use, as HTML: CommonMark, tables, maths and admonitions."""

import re
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.myst_role import myst_role_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

_DIRECTIVE = re.compile(r"\{([\w-]+)\}\s*(.*)")
_OPTIONS = re.compile(r"(?:\s*:[\w-]+:.*\n)*")


def python_html(source: str) -> str:
    """Highlighted Python."""
    return highlight(source, PythonLexer(), HtmlFormatter())


def maths_html(tex: str, number: int | None = None) -> str:
    """A displayed equation, marked up as Sphinx does it."""
    mark = "" if number is None else f'<span class="eqno">({number})</span>'
    return f'<div class="math">{mark}\\[{escape(tex)}\\]</div>\n'


class Myst:
    """Renders the Markdown cells of one notebook, whose ``text`` gives the equations' numbers."""

    def __init__(self, text: str) -> None:
        self._parser = MarkdownIt("commonmark").enable("table")
        self._parser.use(dollarmath_plugin, double_inline=True)
        self._parser.use(colon_fence_plugin).use(deflist_plugin).use(myst_role_plugin)
        labels = [
            token.info for token in self._parser.parse(text) if token.type == "math_block_label"
        ]
        self._numbers = {name: at for at, name in enumerate(labels, start=1)}
        rules = {
            "math_inline": lambda token: f'<span class="math">\\({escape(token.content)}\\)</span>',
            "math_inline_double": lambda token: maths_html(token.content),
            "math_block": lambda token: maths_html(token.content),
            "math_block_label": lambda token: maths_html(
                token.content, self._numbers.get(token.info)
            ),
            "myst_role": self._role,
            "fence": self._fence,
            "colon_fence": self._fence,
        }
        for name, rule in rules.items():
            self._parser.add_render_rule(name, lambda _, tokens, at, *__, r=rule: r(tokens[at]))

    def render(self, text: str) -> str:
        """One cell as HTML."""
        return self._parser.render(text)

    def _role(self, token: Any) -> str:
        if token.meta["name"] == "eq":
            return f"({self._numbers[token.content]})"
        return escape(token.content.split(" <")[0])

    def _fence(self, token: Any) -> str:
        directive = _DIRECTIVE.match(token.info.strip())
        if directive is None:
            if token.info.strip() == "python":
                return python_html(token.content)
            return f"<pre>{escape(token.content)}</pre>\n"
        name, argument = directive.groups()
        body = _OPTIONS.sub("", token.content, count=1)
        if name == "math":
            return maths_html(body)
        if name != "admonition":
            argument, body = name.capitalize(), f"{argument}\n{body}"
        folded = "dropdown" in token.content.removesuffix(body)
        box, heading = ("details", "summary") if folded else ("aside", "p")
        title = self._parser.renderInline(argument)
        return (
            f'<{box} class="admonition"><{heading}>{title}</{heading}>{self.render(body)}</{box}>'
        )
