"""An explorer, described once and shown either on a page or live."""

from collections.abc import Mapping, Sequence
from typing import Any

from blastkit.explorers.pieces import Control, Part, Spec
from blastkit.explorers.static import static_html
from blastkit.progress import is_headless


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
        return static_html(self.title, self.controls, self.parts, self.charts, self.note)

    def to_widget(self) -> Any:
        """The ipywidgets view, which computes each setting when it is chosen."""
        from blastkit.explorers.live import live_widget  # loads Vega, which a page adds later

        return live_widget(self.controls, self.parts, self.charts, self.note)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if is_headless():
            return {"text/html": self.to_html(), "text/plain": self.title}
        return self.to_widget()._repr_mimebundle_(**options) | {"text/plain": self.title}


def _as_part(part: Any) -> Part:
    if isinstance(part, Part):
        return part
    return Part(part if callable(part) else lambda: part)
