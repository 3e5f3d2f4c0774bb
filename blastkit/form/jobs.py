"""Step 5: pick a job, run its command, and open what it made."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import ipywidgets

from blastkit.design.fragments import as_rock_factor
from blastkit.design.patterns import EXAMPLE_PRICES
from blastkit.errors import NOT_UNDERSTOOD, InputError
from blastkit.form.desk import KINDS, Desk
from blastkit.form.fields import (
    Message,
    button,
    heading,
    listed_by_commas,
    look,
    number,
    on_change,
    row,
    setting,
)
from blastkit.form.running import Command, Documents
from blastkit.vocabulary.amounts import parse_amount
from blastkit.vocabulary.formatting import shell_word


@dataclass(frozen=True)
class Job:
    """A command's ``words``, the ``files`` that it needs, and what it ``asks``.

    Each question has its option, and a hint or a list of choices.
    """

    words: str
    asks: Mapping[str, tuple[str, str | list[str]]] = field(default_factory=dict)
    files: tuple[str, ...] = ("records",)
    is_study: bool = False


_CONFIRM = {"Rows that are right": ("--confirm", "if it doubts any: 7, 12")}
_BUDGET = {"Search": ("--profile", ["full", "quick"])}
_STUDIES = {
    "flyrock_cv": "flyrock, with tuned models",
    "flyrock_trees": "flyrock, with trees",
    "ppv_knn": "vibration, with nearest neighbours",
    "airblast_equations": "equations for airblast",
    "rc_columns": "damage to concrete columns",
}
JOBS = {
    "Monthly report": Job(
        "run monitoring", {"Period": ("-p period", "2026-03; by default all")} | _CONFIRM
    ),
    "Reply to a neighbour": Job(
        "run monitoring",
        {
            "Shot": ("-p shot", "its name, or 2026-03-17 11:47"),
            "House": ("-p house", "its station, or its address"),
            "Distance": ("-p house_distance", "if it has no station: 450 m"),
            "To": ("-p neighbour", ""),
        },
    ),
    "Site law": Job("run site_law", {"Hazard": ("-p hazard", ["ppv", "airblast"])} | _CONFIRM),
    "Keep a model, for estimates": Job(
        "fit", {"Hazard": ("--hazard", ["ppv", "airblast"])} | _CONFIRM
    ),
    "Next shot: report, patterns and sheet": Job(
        "run blast_design",
        {"Pattern": ("-p pattern", "its number; by default a balanced one")} | _CONFIRM,
        ("records", "plan", "receivers"),
    ),
    "Compare models": Job(
        "run compare", {"Column to predict": ("-p target", "its header")} | _BUDGET, is_study=True
    ),
    **{
        f"Study: {about}": Job(f"run {name}", _BUDGET, is_study=True)
        for name, about in _STUDIES.items()
    },
}


def command_words(job: Job, answers: Mapping[str, str], records: str) -> list[str]:
    """What follows ``blastkit`` for a ``job`` with these ``answers``, on some ``records``."""
    words = [*job.words.split(), *(["--data", records] if job.is_study else [])]
    for question, (option, _) in job.asks.items():
        typed = answers.get(question, "")
        for value in filter(
            None, typed.replace(",", " ").split() if option == "--confirm" else [typed]
        ):
            words += [*option.split(), value]
    return words


class _Jobs:
    def __init__(self, desk: Desk) -> None:
        self.desk, self.message, self.line = desk, Message(), Message()
        self.running: Command | None = None
        self.answers: dict[str, str] = {}
        self.menu = ipywidgets.Dropdown(options=list(JOBS), **look("Job"))
        self.fields, self.made = ipywidgets.VBox(), ipywidgets.VBox()
        self.bar = ipywidgets.IntProgress(layout={"display": "none"})
        self.run = button("Run", self.message, self.start)
        self.run.button_style = "primary"
        self.cancel = button(
            "Cancel", Message(), lambda: self.running.cancel() if self.running else None
        )
        self.cancel.disabled = True
        on_change(self.menu, self.message, lambda _: self.ask())
        desk.on_open.append(self.show_command)
        self.ask()

    def words(self) -> list[str]:
        return command_words(JOBS[self.menu.value], self.answers, self.desk.project.records)

    def show_command(self) -> None:
        line = " ".join(map(shell_word, ["blastkit", *self.words()]))
        self.line.tell(f"To repeat it in this site's folder:  {line}")

    def ask(self) -> None:
        job, fields = JOBS[self.menu.value], []
        self.answers = {}
        for question, (_, hint) in job.asks.items():
            if isinstance(hint, list):
                fields.append(ipywidgets.Dropdown(options=hint, **look(question)))
            else:
                fields.append(ipywidgets.Text(placeholder=hint, **look(question)))
            self.answers[question] = fields[-1].value
            on_change(fields[-1], Message(), partial(self.answer, question))
        self.fields.children = [*(_drilling(self.desk) if "plan" in job.files else ()), *fields]
        self.show_command()

    def answer(self, question: str, typed: str) -> None:
        self.answers[question] = typed
        self.show_command()

    def start(self) -> None:
        if lacking := [
            KINDS[k] for k in JOBS[self.menu.value].files if not self.desk.project.file(k)
        ]:
            raise InputError(f"First choose these files in step 1: {', '.join(lacking)}.")
        self.made.children, self.bar.value = [], 0
        self.set_running(True)
        self.running = Command(
            self.words(), self.desk.folder, partial(setattr, self.bar, "value"), self.end
        )

    def set_running(self, is_running: bool) -> None:
        self.run.disabled, self.cancel.disabled = is_running, not is_running
        self.bar.layout.display = None if is_running else "none"

    def end(self, status: int, said: list[str]) -> None:
        self.set_running(False)
        with self.message.showing_errors():
            if self.running and self.running.cancelled and status:
                self.message.tell("Cancelled. Nothing was written.")
                return
            text, is_open, _ = "\n".join(said).partition(NOT_UNDERSTOOD)
            asked = (
                "Parts of your files have no answer yet. Look at step 3 for each file in step 1."
            )
            if status:
                cause = text.partition("Error: ")[2] or ("" if is_open else text)
                raise InputError(f"{cause}{asked if is_open else ''}")
            pages = [Path(line[5:]) for line in said if line.startswith(f"Open {self.desk.folder}")]
            pages.sort(key=lambda page: page.with_suffix(".ipynb").exists())  # documents first
            self.made.children = [Documents(pages)]
            done = f"Done. It is all in {pages[0].parent}." if pages else text
            self.message.tell(f"{done}\n{asked}" if is_open else done, is_refusal=bool(is_open))


def jobs_step(desk: Desk) -> ipywidgets.Widget:
    """The job's questions, its command, and its progress."""
    jobs = _Jobs(desk)
    title = heading("5. The job", "Studies and comparisons use the records, and take some minutes.")
    controls = row(jobs.run, jobs.cancel, jobs.bar)
    return ipywidgets.VBox(
        [title, jobs.menu, jobs.fields, controls, jobs.message, jobs.made, jobs.line]
    )


def _drilling(desk: Desk) -> list[ipywidgets.Widget]:
    diameters = listed_by_commas(partial(parse_amount, quantity="hole_diameter_mm"))
    return [
        setting(
            desk, "Holes you can drill", ["hole_diameters"], hint="89 mm, 102 mm", parse=diameters
        ),
        setting(
            desk,
            "Rock factor",
            ["rock_factor"],
            hint="7",
            parse=lambda t: as_rock_factor(number(t)).value,
        ),
        *(
            setting(
                desk,
                f"Price: {name.replace('_', ' ')}",
                ["prices", name],
                hint="all three, or none",
                parse=number,
            )
            for name in EXAMPLE_PRICES
        ),
    ]
