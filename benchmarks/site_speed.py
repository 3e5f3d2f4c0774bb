"""CPU time, peak memory and file size of `blastkit fit` and `predict` on synthetic sites, beside
statsmodels' mixed model with a random effect per blast alone. Needs Linux or macOS.

python benchmarks/site_speed.py
"""

import tempfile
from pathlib import Path

from measure import python_cost

from blastkit.site.simulation import SyntheticSite

SITES = {
    "20 blasts, 10 stations": SyntheticSite(blasts=20, stations=10, design=0.2),
    "2,500 blasts, 20 stations": SyntheticSite(blasts=2500, stations=20, design=0.2),
    "125 blasts, 400 stations": SyntheticSite(blasts=125, stations=400, censored_share=0.1),
}
PEER = """
import sys, pandas, numpy as np, statsmodels.formula.api as smf
formula = "np.log(ppv_mm_s) ~ np.log(distance_m / charge_per_delay_kg**0.5)"
smf.mixedlm(formula, pandas.read_csv(sys.argv[1]), groups="blast_id").fit()
"""


def cost(*words: object) -> str:
    """Run Python with these arguments, and describe what it used."""
    used = python_cost(*words)
    return f"{used.cpu_s:.1f} s, {used.peak_mb:.0f} MB"


if __name__ == "__main__":
    print("| Site | Readings | fit | predict | site.json | One MixedLM fit |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        records, model = Path(folder, "records.csv"), Path(folder, "site.json")
        for name, site in SITES.items():
            table = site.records()
            table.to_csv(records, index=False)
            fit = cost("-m", "blastkit", "fit", records, "--hazard", "ppv", "--out", model)
            predict = cost("-m", "blastkit", "predict", model, records)
            size = f"{model.stat().st_size / 1000:.0f} kB"
            peer = cost("-c", PEER, records)
            print(f"| {name} | {len(table):,} | {fit} | {predict} | {size} | {peer} |")
