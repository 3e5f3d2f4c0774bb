"""What an explorer is made of: controls, parts that depend on them, and charts that show both."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from blastkit.progress import is_headless

Spec = dict[str, Any]


def figures(value: float) -> str:
    """A number to four significant figures, for a label.

    >>> figures(2.34567), figures(12345.6)
    ('2.346', '12,346')
    """
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


@dataclass(frozen=True)
class Control:
    """A menu, slider or switch. Its value reaches parts and charts under its name.

    Attributes
    ----------
    options, start
        The values offered, and the first one shown (by default the first offered). With
        ``follows``, each is a function of that control's value, and a change there resets this.
    words
        Turns a value into its label.
    free
        In JupyterLab, the slider takes any value between its first and last option.
    """

    name: str
    label: str
    options: Any
    kind: Literal["menu", "slider", "switch"] = "menu"
    start: Any = None
    words: Callable[[Any], str] = figures
    follows: str | None = None
    free: bool = False

    def offer(self, values: Mapping[str, Any]) -> tuple[list[Any], Any]:
        """The options and the starting value, given the values of the controls before it."""
        options, start = self.options, self.start
        if self.follows:
            options, start = options(values[self.follows]), start(values[self.follows])
        options = list(options)
        return options, options[0] if start is None else start


def menu(name: str, label: str, labels: Sequence[str], start: int = 0) -> Control:
    """A menu whose value is a position in ``labels``."""
    return Control(name, label, range(len(labels)), start=start, words=lambda at: str(labels[at]))


class Part:
    """A table, text or number that the charts show, computed from the controls that it names."""

    def __init__(self, compute: Callable[..., Any], needs: Sequence[str] | None = None) -> None:
        self.compute = compute
        self.needs = list(inspect.signature(compute).parameters if needs is None else needs)

    def __call__(self, values: Mapping[str, Any]) -> Any:
        return self.compute(**{name: values[name] for name in self.needs})


class Explorer:
    """Controls above charts. Display it, and it takes the form that suits where it runs.

    Parameters
    ----------
    title
        Names the explorer for screen readers.
    controls
        One with a single option is not shown.
    parts
        Functions whose arguments are named after controls, or constants. A DataFrame becomes a
        chart's dataset of that name, and anything else a signal. The text ``readout`` is shown
        above the charts and ``formula`` is typeset.
    charts
        Vega-Lite specifications. They only select and draw what the parts computed.
    note
        Small print, such as the size of a sample.
    """

    def __init__(
        self,
        title: str,
        controls: Sequence[Control],
        parts: Mapping[str, Any],
        charts: Sequence[Spec],
        note: str = "",
    ) -> None:
        self.title, self.controls, self.charts, self.note = title, controls, charts, note
        self.parts = {name: _as_part(part) for name, part in parts.items()}

    def values(self, **chosen: Any) -> dict[str, Any]:
        """The value of every control: those chosen, and the others where they start."""
        values: dict[str, Any] = {}
        for control in self.controls:
            values[control.name] = chosen.get(control.name, control.offer(values)[1])
        return values

    def compute(self, part: str, **chosen: Any) -> Any:
        """One part, with some controls set and the others where they start."""
        return self.parts[part](self.values(**chosen))

    def to_html(self) -> str:
        """The view for a rendered page, with every setting of the controls worked out."""
        from blastkit.explorers.static import static_html

        return static_html(self)

    def to_widget(self) -> Any:
        """The ipywidgets view, which computes each setting when it is chosen."""
        from blastkit.explorers.live import live_widget

        return live_widget(self)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if is_headless():
            return {"text/html": self.to_html(), "text/plain": self.title}
        return self.to_widget()._repr_mimebundle_(**options) | {"text/plain": self.title}


def _as_part(part: Any) -> Part:
    if isinstance(part, Part):
        return part
    return Part(part if callable(part) else lambda: part)


def plain(value: Any) -> Any:
    """A value as JSON carries it: six significant figures, null for NaN, a table by columns."""
    if isinstance(value, pd.DataFrame):
        return {name: plain(column.tolist()) for name, column in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return float(f"{value:.6g}") if np.isfinite(value) else None
    return value
