"""The one error that means "the input cannot be used", and the way that messages give advice."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

#: Finds what :func:`advice` wrote, so that a command can show it as an option.
ADVICE = re.compile(r"`([a-z_]+)=([^`\n]+)`")
#: Begins the list of left-overs in a refusal, for those who ask a person about them.
NOT_UNDERSTOOD = "These parts were not understood"


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""

    def _render_traceback_(self) -> list[str]:
        """In a notebook, show the message alone."""
        return [f"InputError: {self}"]


def advice(**parameters: Any) -> str:
    """Parameters to set, for a message.

    >>> advice(columns={"distance_m": "C"}, sheet="Log")
    "`columns={'distance_m': 'C'}` `sheet='Log'`"
    """
    literals = {name: repr(value).replace("`", r"\x60") for name, value in parameters.items()}
    return " ".join(f"`{name}={literal}`" for name, literal in literals.items())


@contextmanager
def without_options() -> Iterator[None]:
    """Reword advice about a second file, which the options for reading do not reach."""
    try:
        yield
    except InputError as error:
        if "`reviewed=" in str(error):  # one code answers for every file
            raise
        message = re.sub(rf",? or (give it with|use) {ADVICE.pattern}( \(.*\))?", "", str(error))
        message = re.sub(rf", or name it: {ADVICE.pattern}.*?\.(?= |$)", ".", message)
        message, count = ADVICE.subn("a change to the file", message)
        if count:
            message += " Options apply only to the main file."
        raise InputError(message) from error
