"""A fitted site model in words: what ``blastkit fit`` prints."""

import numpy as np
import pandas as pd

from blastkit.quantities import describe
from blastkit.site.bound import normal_score
from blastkit.site.features import sources
from blastkit.site.fitted import Fitted
from blastkit.site.predictor import Blend

SUBJECTS = {
    "ppv_mm_s": "PPV (peak component)",
    "pvs_mm_s": "PPV (vector sum)",
    "aop_db": "airblast",
    "flyrock_m": "flyrock distance",
}
_LEFT_SIDES = {"ppv": "PPV (mm/s)", "airblast": "P (Pa)", "flyrock": "throw (m)"}


def summarise(fitted: Fitted) -> str:
    """The law, its 95% line, the correction, the held-out scores and the notes."""
    law, left = fitted.law, _LEFT_SIDES[fitted.hazard]
    kind = "SYNTHETIC readings" if fitted.synthetic else "readings"
    origin = f" in {fitted.source}" if fitted.source else ""
    lines = [
        f"Site model of {SUBJECTS[fitted.target]}, from {fitted.readings:,} {kind} of "
        f"{fitted.blasts:,} blasts{origin}.",
        "",
        f"Classical law       {left} = {law.formula()}",
        f"Its 95% line        {left} = {law.formula(np.exp(normal_score(0.95) * law.sigma))}"
        "   (1.645σ above the law)",
        f"Scatter             σ = {law.sigma:.3f} in natural logs, {law.sigma / np.log(10):.3f} in "
        "log₁₀"
        + (f", {20 * law.sigma / np.log(10):.1f} dB" if fitted.hazard == "airblast" else ""),
    ]
    if fitted.hazard != "flyrock":
        lines.append(f"{'':20}R is the distance in m, and Q the charge per delay in kg.")
    predictor = fitted.predictor
    lines.append("")
    if predictor.station_variance:
        lines.append(f"Recorded stations   {_blend(predictor.recorded)}")
        lines.append(f"New locations       {_blend(predictor.new)}")
    else:
        lines.append(f"Site model          {_blend(predictor.new)}")
    strongest = sorted(predictor.effect_sd, key=lambda name: -predictor.effect_sd[name])
    words = (describe(name).words.lower() for feature in strongest for name in sources(feature))
    lines.append(f"Inputs, by effect   {', '.join(dict.fromkeys(words)) or 'none has any'}")
    lines += ["", "Held out, with bounds at 95% (measured, not guaranteed):", _scores(fitted)]
    return "\n".join([*lines, *([""] if fitted.notes else []), *fitted.notes])


def _blend(blend: Blend) -> str:
    if list(blend.weights) == ["law"]:
        return "the law alone: no correction helped on held-out blasts"
    return " + ".join(f"{weight:.0%} {name}" for name, weight in blend.weights.items())


def _scores(fitted: Fitted) -> str:
    rows = [
        {
            "Situation": score.split,
            "Model": score.model,
            "RMSE of ln": f"{score.rmse_log:.3f}",
            "Coverage": f"{score.coverage:.1%}",
            "95% interval": f"{100 * score.coverage_low:.0f} to {score.coverage_high:.0%}",
            "Pinball loss": f"{score.pinball:.4f}",
        }
        for score in fitted.scores
    ]
    return pd.DataFrame(rows).to_string(index=False)
