# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # The site law: a regression to hand in
#
# The regulator asks for one chart: the readings against scaled distance, a line through them, and a
# second line that 95% of them stay under. How is it made, how sure is it, and how much explosive
# does it allow?
#
# By the end you will be able to fit a [site law](../book/glossary.md#site-law) with statsmodels,
# check it against time, place and direction, turn it into a table of charges, and start a site that
# has hardly any records. Run on your own file, the chapter also writes a document to sign.

# %% tags=["parameters"]
data_file = None  # your CSV file, workbook or folder of events; by default the project's
reading = {}  # options of read_table, such as {"sheet": "2026", "units": {"ppv_mm_s": "in/s"}}
hazard = "ppv"  # or "airblast"
vector_sum = None  # True fits the vector sum in place of the peak component
system = None  # text, "metric" or "us"; by default the project's, or else metric
line_sigmas = 1.645  # the height of the upper line; OSMRE's worksheet uses 2
limits = None  # text, such as "5mm/s, din4150:dwelling"; by default the permit, or three examples
distances = None  # of the charge table, in m or ft; None spans the records
groups = {}  # the next shots' pit, bench or rock, such as {"Bench": "shale"}; by default the worst
site_name = None  # text
author = None  # text
seed = 0

# %%
from contextlib import suppress

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
import statsmodels.api as sm
from IPython.display import Math, display
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from blastkit import InputError, SiteModel, charge_table, page
from blastkit.data.blasts import blast_numbers
from blastkit.data.project import load_project
from blastkit.data.reader import reading_options
from blastkit.data.reader.times import moments
from blastkit.data.records import read_records
from blastkit.data.stand_ins import stand_in_path
from blastkit.design.site_law import advised_charges
from blastkit.design.standards import choose_standards, site_standards, split_limits
from blastkit.errors import advice
from blastkit.models.tobit import Tobit
from blastkit.plots.theme import COLOURS, GUIDE, plain_ticks
from blastkit.site.features import measurements
from blastkit.site.law import amplitude_unit
from blastkit.vocabulary.amounts import UnitSystem, parse_amount, split_amount
from blastkit.vocabulary.formatting import figures, row_list
from blastkit.vocabulary.hazards import WAVES
from blastkit.vocabulary.units import convert

page.setup()

# %% [markdown]
# ## The readings
#
# Each reading needs its charge per delay and its distance. Name its blast too: the readings of one
# blast share that shot's timing and confinement, so they are not independent evidence.
#
# The [site model](../book/site_models.md) is fitted first, because it refuses records that cannot
# support any law, such as readings that do not fall with distance.

# %% tags=["hide-input"]
if hazard not in WAVES:
    raise InputError(f"Set {advice(hazard='ppv')} or {advice(hazard='airblast')}.")
if line_sigmas not in (1.645, 2):
    raise InputError(f"Set {advice(line_sigmas=1.645)} or {advice(line_sigmas=2)}.")
project = load_project()
wave, shown = WAVES[hazard], UnitSystem.of(system or project.units)
length, mass, unit = shown.unit("m"), shown.unit("kg"), shown.unit(wave.unit)
law_unit = amplitude_unit(hazard, shown)  # airblast is fitted as a pressure
root = "∛" if wave.in_decibels else "√"
line_name = "2σ line" if line_sigmas == 2 else "95% line"

# %%
path = data_file or project.file("records") or stand_in_path("example_readings")
on_sum = project.vector_sum and hazard == "ppv" if vector_sum is None else vector_sum
records = read_records(path, hazard, on_sum, **reading_options(globals()))
page.data(synthetic=records.synthetic)
site = SiteModel(hazard, seed).fit(records)
print(records.report(leftovers=False))

# %% tags=["doc:report", "hide-input"]
subject = site.subject[0].upper() + site.subject[1:].replace(" (", ", ").rstrip(")")
bounds = records.table.get(f"{site.target}_censored", pd.Series("", records.table.index))
spans = [
    " to ".join(shown.text(edge, canonical) for edge in site.ranges[name])
    for name, canonical in [("distance_m", "m"), ("charge_per_delay_kg", "kg")]
]
opening = [
    f"**{site.readings:,} readings of {site.subject} from {site.blasts:,} blasts**, in "
    f"{page.literal(site.source)}, at {spans[0]} from charges of {spans[1]} per delay."
]
if bounded := bounds.isin(["<", ">"]).sum():
    opening.append(f"Readings known only as below or above a level: {bounded:,}.")
if records.set_aside:
    opening.append(f"Left out, as empty, repeated or not a record: {row_list(records.set_aside)}.")
if site.provisional:
    opening.append("**The law is provisional:** there are too few records to test it.")
page.say(" ".join(opening))

# %% [markdown]
# ## The law
#
# Blasts of all sizes fall on one curve once the distance $R$ is scaled by the charge per delay
# $Q$. The [scaled distance](../book/glossary.md#scaled-distance) is $D = R/\sqrt{Q}$ for ground
# vibration ([Duvall and Petkof, 1959](../book/bibliography.md#duvall1959)) and $R/\sqrt[3]{Q}$ for
# airblast, which is fitted as a pressure. The curve is a power law, and so a straight line in logs:
#
# $$A = K D^{-b} \qquad\Longleftrightarrow\qquad \log_{10} A = \log_{10} K - b \log_{10} D \tag{1}$$
#
# $K$ depends on the units, and $b$ does not.

# %%
table = records.table
distance = shown.value(table["distance_m"], "m")
charge = shown.value(table["charge_per_delay_kg"], "kg")
scaled = distance / charge**wave.charge_power
log_amplitude = np.log10(convert(table[site.target], wave.unit, law_unit))
terms = pd.DataFrame({"log10 K": 1.0, "b": -np.log10(scaled)})

# %% [markdown]
# A monitor that did not trigger still says something: the level was below its trigger. Leaving such
# [censored readings](../book/glossary.md#censored-reading) out keeps only the loud ones at long
# range, which flattens the law, so that it predicts too little near the shot. A Tobit model uses
# them as bounds. Without any, it is ordinary least squares.

# %% The regression, with errors clustered by blast
censored = (bounds == ">").astype(int) - (bounds == "<")
model = Tobit(log_amplitude, terms, censored) if censored.any() else sm.OLS(log_amplitude, terms)
blasts = blast_numbers(table, hazard)
plain = model.fit()
clustered = model.fit(cov_type="cluster", cov_kwds={"groups": blasts}, use_t=True)
clustered.summary().tables[1]

# %% [markdown]
# Clustering by blast changes the standard errors and not the estimates. With few blasts the
# clustered errors can come out too small by chance, so we report the wider of the two intervals.
#
# The law is a median: half of all readings exceed it. The upper line lies some multiple of the
# scatter $\sigma$ above it. "The 95% line" has two meanings. With normal scatter, 95% of readings
# stay under 1.645σ. OSMRE's worksheet uses 2σ, under which 97.7% stay. Always say which you use.

# %%
log_k, b = np.asarray(plain.params)[:2]
sigma = np.sqrt(plain.scale)
residual = log_amplitude - terms @ [log_k, b]
exact = censored == 0
intervals = np.hstack([np.asarray(fit.conf_int())[:2] for fit in (plain, clustered)])
law = {
    "k": 10**log_k,
    "k_interval": [10 ** intervals[0].min(), 10 ** intervals[0].max()],
    "b": b,
    "b_interval": [intervals[1].min(), intervals[1].max()],
    "r2": 1 - (residual[exact] ** 2).mean() / log_amplitude[exact].var(ddof=0),
    "n": len(table),
    "sigma_log10": sigma,
    "k_95": 10 ** (log_k + 1.645 * sigma),
    "k_2_sigma": 10 ** (log_k + 2 * sigma),
}

# %% [markdown] tags=["doc:report", "remove-cell"]
# ## The law

# %% tags=["doc:report", "hide-input"]
line_k = 10 ** (log_k + line_sigmas * sigma)
over_line = int(((residual > line_sigmas * sigma) & (censored >= 0)).sum())
symbol, radical = ("P", r"\sqrt[3]{Q}") if wave.in_decibels else (r"\mathrm{PPV}", r"\sqrt{Q}")
constant = figures(law["k"]).replace(",", "{,}")
display(Math(rf"{symbol} = {constant}\,\bigl(R/{radical}\bigr)^{{{-b:.3f}}}"))
page.say(
    f"This is the median ({law_unit}), with the distance R in {length} and the charge per delay Q "
    f"in {mass}. The **{line_name}**, {line_sigmas:g}σ higher, has **K = {figures(line_k)}**. "
    f"Readings above that line: {over_line:,} of {len(table):,} ({over_line / len(table):.1%})."
)

# %% Readings, the site law and its upper line tags=["doc:report"]
span = np.geomspace(scaled.min(), scaled.max(), 2)
level = convert(10**log_amplitude, law_unit, unit)
kinds = {0: ("o", "Reading"), -1: ("v", "Below this level"), 1: ("^", "Above this level")}
fig, ax = plt.subplots(figsize=(7.2, 3.8))
for side, (marker, words) in kinds.items():
    if (rows := censored == side).any():
        colour = COLOURS[4] if side else COLOURS[6]
        ax.plot(scaled[rows], level[rows], marker, color=colour, ms=3.5, alpha=0.7, label=words)
ax.plot(span, convert(law["k"] * span**-b, law_unit, unit), label="Site law (median)")
line_label = f"{line_name} ({line_sigmas:g}σ)" if line_sigmas != 2 else line_name
ax.plot(span, convert(line_k * span**-b, law_unit, unit), "--", label=line_label)
ax.set(xscale="log", xlabel=f"Scaled distance ({length}/{root}{mass})")
ax.set(yscale="linear" if wave.in_decibels else "log", ylabel=f"{subject} ({unit})")
ax.grid(which="both", color="#e5e5e5", linewidth=0.5)
plain_ticks(ax)
ax.legend()

# %% [markdown]
# The points should form a band of even width along the law. A bend, or a band that widens toward
# the left, means that one line does not describe the near field.

# %% Regression statistics tags=["doc:report", "hide-input"]
statistics = {
    f"K ({law_unit})": (figures(law["k"]), " to ".join(figures(k, 3) for k in law["k_interval"])),
    "b": (f"{b:.3f}", "{:.2f} to {:.2f}".format(*law["b_interval"])),
    "R² (without the bounds)" if censored.any() else "R²": (f"{law['r2']:.3f}", ""),
    "σ (log₁₀)": (
        f"{sigma:.4f}, or {20 * sigma:.1f} dB" if wave.in_decibels else f"{sigma:.4f}",
        "",
    ),
    "n": (f"{len(table):,} readings of {site.blasts:,} blasts", ""),
    "K of the 95% line (1.645σ)": (figures(law["k_95"]), ""),
    "K of the 2σ line (OSMRE)": (figures(law["k_2_sigma"]), ""),
}
pd.DataFrame(statistics, index=["Estimate", "95% interval, clustered by blast"]).T

# %% [markdown]
# R² grows with the range of distances that happened to be recorded, so it says little about the
# ground. σ is the figure that costs explosive.

# %% [markdown] tags=["doc:report"]
# ## Where the law misses
#
# A residual is a reading's height above the law. If one law serves the whole site, the residuals
# look alike at every date, station and direction. The dashed line is the upper line.

# %%
misses = pd.DataFrame(
    {
        "date": moments(table),
        "station": table.get("station_id"),
        "bearing": measurements(table, wave).get("bearing_deg"),
        "residual": residual,
    }
)[exact]


def frame_residuals(ax, xlabel):
    """Draw the law and the upper line, and name the axes."""
    ax.figure.set_size_inches(7.2, 2.5)
    ax.axhline(0, color=COLOURS[6], linewidth=1)
    ax.axhline(line_sigmas * sigma, **GUIDE)
    ax.set(xlabel=xlabel, ylabel=r"Residual ($\log_{10}$)")


# %% tags=["doc:report"]
if censored.any():
    page.say("Bounds are not shown, so a station that seldom triggers looks louder than it is.")

# %% Residuals by date tags=["doc:report"]
if site.dates:
    ax = sns.scatterplot(misses, x="date", y="residual", s=14, linewidth=0, alpha=0.7)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
    frame_residuals(ax, "Date")

# %% Residuals by blast tags=["doc:report"]
if not site.dates:
    ax = sns.scatterplot(x=blasts[exact] + 1, y=misses["residual"], s=14, linewidth=0, alpha=0.7)
    ax.locator_params(axis="x", integer=True)
    frame_residuals(ax, "Blast, in the order of the file, which gives no clear dates")

# %% Residuals by station tags=["doc:report"]
if len(busiest := misses["station"].value_counts().index[:24]):
    ax = sns.boxplot(misses, x="station", y="residual", order=busiest, fill=False, fliersize=3)
    names = [str(name)[:18].replace("$", r"\$") for name in busiest]
    ax.set_xticks(range(len(names)), names, rotation=90 if len("".join(names)) > 60 else 0)
    frame_residuals(
        ax, "The 24 most recorded stations" if misses["station"].nunique() > 24 else "Station"
    )
else:
    page.say("The records name no stations, so residuals cannot be shown by station.")

# %% Residuals by direction tags=["doc:report"]
if misses["bearing"].notna().any():
    ax = sns.scatterplot(misses, x="bearing", y="residual", s=14, linewidth=0, alpha=0.7)
    ax.set_xticks(range(0, 361, 45), ["N", "NE", "E", "SE", "S", "SW", "W", "NW", "N"])
    frame_residuals(ax, "Direction from the blast")
else:
    page.say("The records give no bearings or positions, so there are no residuals by direction.")

# %% [markdown]
# A station that sits high reads above the upper line far more often than one time in twenty, and
# so may a house that has no monitor. The line allows for none of this. The site model does. It
# tests stations, pits and the latest blasts against the rest, and checks its bound on blasts that
# it never saw.

# %%
site

# %% [markdown] tags=["doc:report"]
# ## Charge against distance

# %% [markdown]
# Solving equation 1 for $Q$ gives the charge at which the upper line reaches a limit.
# `charge_table` does that for any model, rounds down, and stops at the edge of the records.

# %% tags=["hide-input"]
examples = {"mm/s": "5 mm/s, 10 mm/s, 25 mm/s", "in/s": "0.5 in/s, 0.75 in/s, 1 in/s"}
permit = {} if limits else site_standards(None)
texts = split_limits(limits or examples.get(unit, "115 dB, 120 dB, 133 dB"))
standards = {}
for text in [None] if hazard in permit else texts:
    standard = (choose_standards(f"{hazard}={text}") if text else permit)[hazard]
    class_name = standard.stated.words if standard.stated else ""
    heading = ", ".join(filter(None, [standard.title, class_name]))
    standards[text if text and split_amount(text) else heading] = standard
round_numbers = np.outer([1, 10, 100, 1000, 10_000], [1, 1.5, 2, 3, 4, 5, 6, 8]).ravel()
spanned = round_numbers[(round_numbers >= distance.min()) & (round_numbers <= distance.max())]
if len(spanned) < 4:
    spanned = np.unique(np.linspace(distance.min(), distance.max(), 6).round())
asked = distances.split(",") if isinstance(distances, str) else distances
distances_m = [parse_amount(d, "distance_m", length) for d in np.ravel(asked or spanned)]
spaced = [f"{metres} m" for metres in distances_m]

# %% Largest charge per delay for each limit tags=["doc:report"]
tables = {
    limit: advised_charges(site, standard, spaced, line_sigmas, groups, shown)
    for limit, standard in standards.items()
}
charges = pd.concat(tables, axis=1).rename(columns={"line": line_name, "advised": "Site model"})
charges.index = pd.Index(
    shown.value(np.array(distances_m), "m").round(6), name=f"Distance ({length})"
)
charges.rename(columns=lambda basis: f"{basis} ({mass})", level=1)

# %% tags=["doc:report", "hide-input"]
least_kg, most_kg = site.ranges["charge_per_delay_kg"]
conditions = [
    f"No charge is given above the largest on record, {shown.text(most_kg, 'kg')}, or at a smaller "
    "scaled distance than any record."
]
if (charges < shown.value(least_kg, "kg")).any(axis=None):
    conditions.append(
        f"Charges under the smallest on record, {shown.text(least_kg, 'kg')}, are extrapolated. "
        "The site model widens its bound for them, and the line does not."
    )
if (charges == 0).any(axis=None):
    conditions.append("0 means that no charge is shown to meet the limit.")
if not (limits or hazard in permit):
    conditions.append("The limits are examples, and not those of a permit.")
conditions += [f"The site model's charges are for {name} {of} only." for name, of in groups.items()]
for standard in (s for s in standards.values() if s.axis or s.grade != "user"):
    planned = standard.for_plan(distances_m, site.frequency_band_hz)
    ends = sorted({planned.values.min(), planned.values.max()})
    amounts = " to ".join(shown.text(end, wave.unit) for end in ends)
    conditions.append(f"{standard.credit} Applied: {amounts} ({planned.basis}).")
conditions += [*site.notes, *project.credit, *records.quoted()]
conditions.append(
    f"The charges hold for {wave.words} alone, while rock and practice stay as recorded."
)
held = site.scores.query("model == 'site model'")
covered = " and ".join(f"{score.coverage:.0%} at {score.split}" for score in held.itertuples())
page.say(
    "**Design to the site model.** It never allows more than the line. Its bound is for a place "
    "that has no monitor, and allows for errors that the line leaves out."
    + (f" At 95%, it covered this share of held-out readings: {covered}." if covered else "")
    + "\n\n"
    + "\n".join(f"- {page.literal(text)}" for text in conditions)
)

# %% Charge against distance tags=["doc:report"]
long = charges.melt(ignore_index=False, value_name="charge").reset_index()
long.columns = ["distance", "Limit", "From", "charge"]
ax = sns.lineplot(
    long[long["charge"] > 0],
    x="distance",
    y="charge",
    hue="Limit",
    style="From",
    style_order=["Site model", line_name],
)
ax.set(xscale="log", xlabel=f"Distance ({length})")
ax.set(yscale="log", ylabel=f"Largest charge per delay ({mass})")
ax.grid(which="both", color="#e5e5e5", linewidth=0.5)
plain_ticks(ax)
ax.legend(handles=[key for key in ax.get_legend_handles_labels()[0] if key.get_linewidth()])

# %% [markdown]
# Where a curve goes flat, the limit would allow more than the site has ever fired. Where a solid
# curve lies under its dashed one, the gap is the price of what the line leaves out.
#
# ## A new site
#
# Before the first shot there are two choices: the generic rules, or a K and b from a permit or an
# earlier report. From 3 blasts and 10 readings, `fit` gives a provisional model, whose bound allows
# for how little those can show. Each works wherever a site model does. Here the typed law is this
# site's own upper line, as a permit might quote it.

# %% Charges from what a new site knows
stages = {"Generic rules": SiteModel.generic()} if not wave.in_decibels else {}
with suppress(InputError):  # the first blasts may show no clear attenuation
    if site.blasts > 5:
        stages["First five blasts"] = SiteModel(hazard).fit(table[blasts < 5])
with suppress(InputError):  # a typed law must be a plausible one
    stages["Typed law"] = SiteModel.from_law(f"K95={line_k:f} {law_unit}, b={b:f}")
stages["All the records"] = site
first_name, first = next(iter(standards.items()))
allowed = {name: charge_table(m, [first], spaced, system=shown) for name, m in stages.items()}
pd.DataFrame(
    {
        f"{name} ({mass})": t[f"max_charge_per_delay_{mass}"].to_numpy()
        for name, t in allowed.items()
    },
    index=charges.index,
)

# %% tags=["hide-input"]
page.say(
    f"These are the charges per delay that meet {page.literal(first_name)}. A typed law has no "
    "records behind it, so nothing caps its charge or allows for its errors: it is as good as its "
    "source."
)

# %% [markdown] tags=["doc:report", "remove-cell"]
# ## Method
#
# The law is a regression of the logarithm of each reading on that of its scaled distance: least
# squares, or Tobit maximum likelihood where some readings are only bounds. Each interval is the
# wider of the plain one and the one clustered by blast. The upper line assumes normal scatter and
# treats the law as exact. The site model adds only corrections that lower the error on held-out
# blasts, and sets its bound by those errors. With under 8 blasts or 20 readings it is provisional:
# the law alone, with a bound widened for so few. Some readings will exceed any such bound.

# %% The readings tags=["doc:report", "remove-cell"]
if len(table) <= 500:
    listed = table.filter(["date", "blast_id", "station_id"]).assign(
        **{f"Charge per delay ({mass})": charge, f"Distance ({length})": distance},
        **{f"Reading ({unit})": bounds.fillna("") + level.map(figures)},
    )
    display(listed.rename_axis("Row"))
else:
    page.say(f"The {len(table):,} readings are too many to list here.")

# %% [markdown]
# ## What to hand in
#
# The document holds the chart, the statistics, the residuals, the charges and the readings, with no
# code. Print it from a browser, on A4 or Letter. The saved model is what
# [the blast design chapter](08_blast_design.ipynb) and `blastkit assess` take.

# %% tags=["hide-input"]
details = {
    "Site": site_name or project.name,
    "Period": " to ".join(site.dates) if site.dates else None,
    "Author": author or project.author,
    "Records": site.source,
}
title = f"{'Provisional site law' if site.provisional else 'Site law'} for {wave.words}"
page.document("report", title=title, details=details)
site.save(model_path := page.output_path(f"site_{hazard}.json"))
page.download(model_path, "The site model")
page.record(
    {"source": site.source, "synthetic": site.synthetic, "rows": site.readings}
    | {"reading": records.report(leftovers=False)},
    law=law | {"target": site.target, "unit": law_unit, "system": shown.name},
    line={"sigmas": line_sigmas, "k": line_k, "readings_over": over_line},
    provisional=site.provisional,
    dates=site.dates,
    charges=long.set_axis(["distance", "limit", "basis", "charge"], axis=1),
)

# %% [markdown]
# ## Your own site
#
# ```bash
# blastkit run site_law --data shots.xlsx -p limits "5mm/s, din4150" --out law
# ```
#
# Open `law/report.html`. `-p site_name` and `-p author` fill in its head. Add `-p system us` for
# feet, pounds and in/s, `-p line_sigmas 2` for OSMRE's line, and `-p hazard airblast` for the
# airblast law. [The manual](../book/own_data.md) describes the file.
#
# ## Exercises
#
# **1.** By what factor does the charge fall when the line moves from 1.645σ to 2σ, at a site with
# σ = 0.2 and b = 1.6?
#
# <details><summary>Solution</summary>
#
# The line rises by a factor of $10^{0.355 \times 0.2} = 1.18$. Vibration grows as $Q^{b/2}$, so the
# charge is divided by $1.18^{2/1.6} = 1.23$.
#
# </details>
#
# **2.** Treat the quietest third of the readings as not triggered. Fit the law once without them
# and once with them as bounds. Which exponent is nearer the one above?
#
# <details><summary>Solution</summary>
#
# ```python
# level_3 = log_amplitude.quantile(1 / 3)
# quiet = log_amplitude < level_3
# print(sm.OLS(log_amplitude[~quiet], terms[~quiet]).fit().params["b"])
# print(Tobit(log_amplitude.clip(lower=level_3), terms, -quiet.astype(int)).fit().params[1])
# ```
#
# Dropping them usually gives a smaller exponent, because only the loud readings survive at long
# range. The Tobit fit has no such bias.
#
# </details>
