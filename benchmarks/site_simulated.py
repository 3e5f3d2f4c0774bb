"""Error and coverage of the site model on synthetic sites, where fresh blasts cost nothing.

python benchmarks/site_simulated.py [SITES_PER_KIND] [FIRST_SEED]
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

from blastkit import InputError, SiteModel
from blastkit.laws.attenuation import to_log
from blastkit.site.scoring import pinball
from blastkit.site.simulation import KINDS


def trial(kind: str, seed: int) -> Iterator[dict]:
    """Fit one site, and score it on later blasts in each situation."""
    truth = KINDS[kind]
    try:
        site = SiteModel(truth.hazard).fit(truth.records(seed))
    except InputError:
        print(f"{kind}, seed {seed}: refused", file=sys.stderr)
        return
    places = ["recorded"] * bool(truth.stations) + ["new"] + ["near"] * (truth.hazard != "flyrock")
    for where in places:
        future = truth.future(seed, where, blasts=2000 // max(truth.stations, 1))
        measured = to_log(future[truth.target], truth.hazard)
        row = {"kind": kind, "where": where}
        for name, predict in {"model": site.predict, "law": site.classical}.items():
            logs = to_log(predict(future)[["prediction", "upper"]], truth.hazard)
            row[f"{name} error"] = np.mean((measured - logs["prediction"]) ** 2)
            row[f"{name} coverage"] = np.mean(measured <= logs["upper"])
            row[f"{name} pinball"] = pinball(measured - logs["upper"]).mean()
        strict = site.predict(future, confidence=0.99)["upper"]
        yield row | {"at 99%": np.mean(future[truth.target] <= strict)}


def main(sites: int = 20, first_seed: int = 1000) -> None:
    """Print a Markdown table of means over the sites of each kind."""
    seeds = range(first_seed, first_seed + sites)
    rows = pd.DataFrame(row for kind in KINDS for seed in seeds for row in trial(kind, seed))
    print("| Site | Where | MSLE / law's | Coverage | Worst tenth of sites ", end="")
    print("| Classical line | Pinball / line's | Coverage at 99% |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for (kind, where), group in rows.groupby(["kind", "where"], sort=False):
        mean = group.mean(numeric_only=True)
        print(
            f"| {kind} | {where} | {mean['model error'] / mean['law error']:.2f} "
            f"| {mean['model coverage']:.1%} | {group['model coverage'].quantile(0.1):.0%} "
            f"| {mean['law coverage']:.1%} | {mean['model pinball'] / mean['law pinball']:.2f} "
            f"| {mean['at 99%']:.1%} |"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
