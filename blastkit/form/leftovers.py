"""Step 3: the parts of a file that were not understood."""

from collections.abc import Callable

import ipywidgets

from blastkit.data.review import Leftover, answer_to, by_wording, give_answer, in_a_line
from blastkit.form.columns import UNUSED, meanings, rename
from blastkit.form.desk import Desk
from blastkit.form.fields import Message, button, heading, look, on_change, row, text
from blastkit.vocabulary.formatting import counted

_MOST_SHOWN = 40
_WORDS = {
    "": "not answered",
    "reviewed": "harmless here",
    "confirmed": "harmless, and the seismograph was recording",
    "harmless": "harmless wherever it appears",
    "unproven": "its row proves nothing",
}


def leftovers_step(desk: Desk) -> ipywidgets.Widget:
    """A menu for each wording, with those that have no answer first."""
    rows, status, message = ipywidgets.VBox(), Message(), Message()
    shown: list[list[Leftover]] = []

    def unanswered(groups: list[list[Leftover]]) -> list[list[Leftover]]:
        project = desk.project
        return [group for group in groups if not answer_to(project, group)]

    def count() -> None:
        waiting = len(unanswered(list(by_wording(desk.leftovers).values())))
        here = len(unanswered(shown))
        more = f" {waiting - here:,} of them will follow these." if waiting > here else ""
        status.tell(
            f"{counted(waiting, 'part')} to answer.{more}" if waiting else "Nothing to answer."
        )
        all_harmless.layout.display = None if waiting else "none"
        all_harmless.description = (
            "I have read these, and all are harmless" if here else "Show the next"
        )

    def show() -> None:
        groups = list(by_wording(desk.leftovers).values())
        waiting = unanswered(groups)
        is_waiting = set(map(id, waiting))
        shown[:] = [*waiting, *(g for g in groups if id(g) not in is_waiting)][:_MOST_SHOWN]
        for old in rows.children:
            old.close()
        rows.children = [_menu(desk, group, count) for group in shown]
        count()

    def answer_all() -> None:
        if parts := [one for group in unanswered(shown) for one in group]:
            give_answer(desk.project, parts, "reviewed")
        show()

    all_harmless = button("", message, answer_all)
    desk.on_read.append(show)
    about = (
        "A remark, a footnote or an unknown column could change a verdict, so none is passed over. "
        "If one corrects a figure, mend your file instead. Next month, only new ones are "
        "asked about."
    )
    return ipywidgets.VBox(
        [heading("3. What was not understood", about), status, rows, all_harmless, message]
    )


def _menu(desk: Desk, group: list[Leftover], then: Callable[[], None]) -> ipywidgets.Widget:
    start, message = answer_to(desk.project, group), Message()
    has_rows = all(one.touches is not None for one in group) and desk.kind not in (
        "plan",
        "receivers",
    )
    offered = ["", "reviewed", start, *(["confirmed", "unproven"] if has_rows else [])]
    offered += ["harmless"] if len({one.text for one in group}) == 1 else []
    options = [(words, answer) for answer, words in _WORDS.items() if answer in offered]
    unknown = [c for c in desk.reading.columns if not c.quantity] if desk.reading else []
    places = {column.where: column for column in unknown}
    if column := places.get(group[0].where):
        options.append(("its whole column cannot matter", UNUSED))
        options += [(f"its column is: {words}", name) for words, name in meanings(desk)]
    menu = ipywidgets.Dropdown(options=options, value=start, **look("Answer", "26em", "4em"))

    def save(answer: str) -> None:
        if column and answer not in _WORDS:
            rename(desk, column, answer, column.unit)
            desk.open(desk.kind)
        else:
            give_answer(desk.project, group, answer)
            then()

    on_change(menu, message, save)
    return row(text(in_a_line(group), "32em"), menu, message, ruled=True)
