"""Least-squares weights for the terms that a search found.

A short search finds good terms sooner than good constants, and often carries one term that is
useless or has a pole. Refitting and dropping terms offers the sound rest as equations too.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import sympy

from blastkit.models.symbolic.equation import Equation
from blastkit.models.symbolic.parsing import tidy


def refitted(
    equation: Equation, features: pd.DataFrame, measured: np.ndarray
) -> Iterator[Equation]:
    """The equation with its terms weighted anew, then with ever fewer of them."""
    values = {}
    for term in equation.terms():
        shape = term.expression.as_coeff_Mul()[1]
        column = replace(equation, expression=shape).evaluate(features)
        if np.isfinite(column).all() and 0 < np.ptp(column) < 1e100:
            values[shape] = column

    def solve(shapes: list[sympy.Expr]) -> tuple[float, np.ndarray]:
        design = np.column_stack([np.ones(len(measured)), *(values[shape] for shape in shapes)])
        scale = np.abs(design).max(axis=0)
        reach = np.linalg.lstsq(design / scale, measured)[0]
        weights = np.where(abs(reach) > 1e-12 * abs(measured).max(), reach / scale, 0)
        return float(np.sum((design @ weights - measured) ** 2)), weights

    kept = list(values)
    while kept:
        constant, *weights = map(float, solve(kept)[1])
        terms = (weight * shape for weight, shape in zip(weights, kept, strict=True))
        yield replace(equation, expression=tidy(sympy.Add(constant, *terms)))
        kept.remove(min(kept, key=lambda out: solve([s for s in kept if s != out])[0]))
