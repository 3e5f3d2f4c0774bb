"""Which names are one place, and which may be."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import reduce
from typing import Any

_ALIKE = 0.8


def place_key(name: object) -> str:
    """A name without case, spacing or punctuation. Names with one key are one place.

    A minus sign, and a break between two numbers, still count.

    >>> place_key("St. Mary's") == place_key("st marys"), place_key("1-1") == place_key("11")
    (True, False)
    """
    text = unicodedata.normalize("NFKC", str(name)).casefold().strip()
    # Not \W: it would also drop the vowel signs of Indian scripts.
    spaced = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in text)
    key = re.sub(r"(?<=\d) +(?=\d)", ".", spaced).replace(" ", "")
    return f"-{key}" if re.match(r"[-−]\d", text) else key or text


def may_be_one_place(first: object, second: object) -> bool:
    """Whether two names may be spellings of one place.

    >>> may_be_one_place("School", "Primary school"), may_be_one_place("House 1", "House 12")
    (True, False)
    """
    keys = sorted((place_key(first), place_key(second)), key=len)
    numbers = [[int(n) for n in re.findall(r"\d{1,50}", key)] for key in keys]
    if all(numbers) and numbers[0] != numbers[1]:
        return False
    short, long = (re.sub(r"(?<!\d)0+(?=\d)", "", key) for key in keys)
    within = len(short) > 2 and short in long
    return within or SequenceMatcher(None, short, long).ratio() >= _ALIKE


def first_given(names: Any) -> Any:
    """For each row of a table of ``names``, the first that is not missing."""
    columns = (column.astype(object) for _, column in names.items())
    return reduce(lambda first, later: first.where(first.notna(), later), columns)
