"""Rounding that errs on the safe side: to three figures, or to a whole number above 100."""

from typing import Any

import numpy as np


def round_down(values: Any) -> Any:
    """The next round number at or below each value.

    >>> round_down(np.array([11.39, 1237.9, 0.04567])).tolist()
    [11.3, 1237.0, 0.0456]
    """
    size = np.abs(values)
    exponent = np.floor(np.log10(np.where(np.isfinite(size) & (size > 0), size, 1)))
    scale = 10 ** np.maximum(2 - exponent, 0)
    # 2.3 * 100 is 229.99999999999997: such noise must not cost a whole step.
    return np.floor(np.round(values * scale, 9)) / scale


def round_up(values: Any) -> Any:
    """The next round number at or above each value."""
    return 0.0 - round_down(-values)
