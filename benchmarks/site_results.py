"""The manual's tables of field results, from a run of the field trials.

blastkit run field_trials --profile paper --out trials
python benchmarks/site_results.py trials/results.json
"""

import json
import sys
from pathlib import Path

import pandas as pd


def markdown(table: pd.DataFrame) -> str:
    """A table with its index as the first columns."""
    cells = table.reset_index().fillna("–").astype(str)
    rule = ["---"] * table.index.nlevels + ["--:"] * table.shape[1]
    rows = [list(cells), rule, *cells.to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) + "\n"


def capital(text: str) -> str:
    """The text with its first letter in upper case."""
    return text[0].upper() + text[1:]


def against_law(scores: pd.DataFrame) -> pd.DataFrame:
    """The site model beside the USBM law and its 95% line."""
    ours = scores.xs("Site model", level="model")
    law = scores.xs("USBM", level="model").reindex(ours.index)
    interval = ours[["coverage", "coverage_low", "coverage_high"]] * 100
    columns = {
        "MSLE / law's": (ours["MSLE"] / law["MSLE"]).map("{:.2f}".format, "ignore"),
        "Coverage, %": interval.apply(lambda r: "{:.1f} ({:.0f} to {:.0f})".format(*r), axis=1),
        "Line's coverage, %": (100 * law["coverage"]).map("{:.1f}".format, "ignore"),
        "Pinball / line's": (ours["pinball"] / law["pinball"]).map("{:.2f}".format, "ignore"),
    }
    return pd.DataFrame(columns).rename_axis(["Set", "Held out"])


def main(path: str) -> None:
    """Print each table."""
    results = json.loads(Path(path).read_text(encoding="utf-8"))
    long = pd.DataFrame(results["scores"])
    order = pd.MultiIndex.from_frame(long[["set", "split", "model"]].drop_duplicates())
    scores = long.pivot(index=order.names, columns="metric", values="value").loc[order]
    print(markdown(against_law(scores)))
    print(markdown(pd.DataFrame(results["leads"]).set_index("set").round(4)))
    for name, rows in scores.groupby("set", sort=False):
        rows = rows.droplevel("set")
        models, splits = rows.index.unique("model"), rows.index.unique("split")
        table = rows["MSLE"].unstack("split").loc[models, splits].map("{:.3f}".format, "ignore")
        if "near field" in splits:
            ratio = rows.loc["near field", "median_ratio"]
            table["near field, predicted / measured"] = ratio.map("{:.2f}".format)
        if "flyrock" in name:
            table["whole blasts, RMSE (m)"] = rows.loc["whole blasts", "RMSE"].round(1)
        print(f"### {name}\n\n{markdown(table.rename_axis('Model').rename(columns=capital))}")


if __name__ == "__main__":
    main(sys.argv[1])
