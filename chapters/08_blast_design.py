# ---
# jupyter:
#   blastkit:
#     profiles:
#       quick: {}
#       paper: {}
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: blastkit
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # From records to a blast design
#
# You have a quarry's monitoring records and a shot to fire next week. How much explosive may go on
# one delay, how far must people stand back, and what do you put on file? A prediction alone
# answers none of these: half of all readings lie above it.
#
# After this chapter you will be able to judge past shots against a standard, turn an upper bound
# into a charge table, set a flyrock clearance that no single law can shrink, and write the report.
# The example is a made-up quarry. Pointed at your own files, the same steps give your own numbers.

# %% tags=["parameters"]
data_file = None  # your seismograph readings; None uses the synthetic example quarry
sheet = None
columns = {}
units = {}
throws_file = None  # your recorded flyrock throws, if you have any
plan_file = None  # your next shot; None tries a typical one
receivers_file = None  # the places to protect; None tries three distances
crs = None  # the coordinate system of the positions, such as "EPSG:32723"
ppv_standard = "din4150:dwelling"
airblast_standard = "as2187:sensitive-long"
confidence = 0.95
seed = 0

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np
import pandas as pd

from blastkit import InputError, SiteModel
from blastkit.data.reader import read_with_report
from blastkit.data.stand_ins import stand_in_path
from blastkit.data.study import Study
from blastkit.design.assessment import assess
from blastkit.design.charges import ALLOWED, charge_table, generic_charge_table
from blastkit.design.compliance import judge_events
from blastkit.design.inputs import Plan, Receivers, read_plan, read_receivers, read_throws
from blastkit.design.standards import choose_standards
from blastkit.explorers import charge_explorer
from blastkit.files import DATA_DIR
from blastkit.page import Page
from blastkit.plots.design import compliance_chart, zone_map
from blastkit.reports import write_outputs

CHARGE = "charge_per_delay_kg"
HEADINGS = {
    ALLOWED: "Largest charge (kg)",
    "governed_by": "Governed by",
    "classical_95_line_kg": "Classical 95% line (kg)",
    "in_range": "Within the records",
    "ppv": "Vibration",
    "airblast": "Airblast",
    "flyrock": "Flyrock",
    "throw_m": "Throw (m)",
    "people_m": "People (m)",
    "equipment_m": "Equipment (m)",
    "records": "Records",
    "records_past_throw": "Past its throw",
    "records_past_people": "Past its clearance",
}

# %% [markdown]
# ## The records
#
# Each row is one seismograph's reading of one shot. The example quarry also has a table of throws,
# a plan and a list of neighbours. None of those is ever mixed with your own readings. Its throws
# were drawn from Richards and Moore's law, so that law looks better here than at a real site.

# %%
if data_file is None:
    data_file, crs = stand_in_path("example_readings"), crs or "EPSG:32751"
    throws_file = throws_file or stand_in_path("example_throws")
    plan_file = plan_file or DATA_DIR / "templates" / "plan.csv"
    receivers_file = receivers_file or DATA_DIR / "templates" / "receivers.csv"

reading = read_with_report(data_file, "ppv", sheet=sheet, columns=columns, units=units)
readings = reading.table
throws = read_throws(throws_file) if throws_file else None

# %% [markdown]
# We fit a site model for each hazard. It is the site's attenuation law, a learned correction where
# one helps on held-out blasts, and an upper bound calibrated on those blasts.

# %%
models = {"ppv": SiteModel("ppv", seed).fit(readings, crs, reading.source)}
site = models["ppv"]

# %% tags=["hide-input"]
group = "blast_id" if "blast_id" in readings else CHARGE
study = Study(
    readings, site.inputs, [site.target], group, reading.source, site.synthetic, reading.report()
)
page = Page(study.synthetic or bool(throws and throws.synthetic))
page.data(study)

# %% [markdown]
# Airblast and flyrock need records of their own. Where there are too few, the fit refuses, and we
# go on without that model.

# %% tags=["hide-input"]
for hazard, file, options in (
    ("airblast", data_file, {"sheet": sheet, "columns": columns, "units": units}),
    ("flyrock", throws_file, {}),
):
    try:
        if file:
            records = read_with_report(file, hazard, **options)
            models[hazard] = SiteModel(hazard, seed).fit(records.table, crs, records.source)
    except InputError as refusal:
        page.say(f"There is no {hazard} model. {refusal}")

# %% [markdown]
# Before we lean on a bound, we check it. A 95% bound should lie above about 95 in 100 readings that
# the fit never saw. A neighbour's house is the hard case, a *new location*: neither the blast nor
# the place was in the fit.

# %% tags=["hide-input"]
held_out = pd.concat({hazard: model.scores for hazard, model in models.items()}, names=["hazard"])
coverage = 100 * held_out.pivot_table("coverage", ["hazard", "split"], "model", sort=False)
coverage.index = [f"{HEADINGS[hazard]}, {split}" for hazard, split in coverage.index]
page.table(
    coverage.round(1)
    .rename(columns=lambda model: f"{model.capitalize()} (%)")
    .rename_axis(columns=None),
    "The share of held-out readings under each 95% bound. Well under 95 means false comfort.",
)

# %% [markdown]
# ## Have past shots complied?
#
# Houses respond most to slow shaking, so many standards allow less velocity at low frequency. Each
# reading gets one of three verdicts. *Cannot tell* is for a reading whose frequency is missing or
# off the curve, or that was recorded only as "more than": it is never counted as a pass.

# %%
standards = choose_standards([f"ppv={ppv_standard}", f"airblast={airblast_standard}"])
standards = {hazard: standard for hazard, standard in standards.items() if hazard in models}
judged = judge_events(readings, standards["ppv"])

# %% tags=["hide-input"]
page.figure(
    compliance_chart(judged, standards["ppv"]),
    "Each reading against the limit. The same velocity can pass at one frequency and fail at "
    "another.",
)

# %% [markdown]
# A shot that has not been fired has no frequency. We therefore plan for the lowest limit within
# the band where nine in ten of the site's readings fell.

# %%
limit = standards["ppv"].for_plan([readings["distance_m"].median()], site.frequency_band_hz)
limit_mm_s = float(limit.values[0])
page.say(f"The limit for planning is **{limit_mm_s:.3g} mm/s** ({limit.basis}).")

# %% [markdown]
# ## How much charge?
#
# The classical answer inverts a line drawn above the site law. The law has a site constant $K$, a
# decay exponent $b$ and a scatter $\sigma$ in natural logs. With distance $R$, charge per delay $Q$
# and a limit $L$,
#
# $$
# K e^{1.645\sigma} \left(\frac{R}{\sqrt{Q}}\right)^{-b} = L
# \quad\Longrightarrow\quad
# Q = R^2 \left(\frac{L}{K e^{1.645\sigma}}\right)^{2/b}.
# $$
#
# That formula has an answer at every distance, even if it is ten times any charge the site has
# fired. It also takes its scatter from the readings it was fitted to. We ask instead for the
# largest charge whose held-out bound meets the limit, and round down. We never allow more charge,
# or a smaller scaled distance $R/\sqrt{Q}$, than any record.

# %%
nearest_m, farthest_m = site.ranges["distance_m"]
distances_m = np.unique(np.geomspace(1.1 * nearest_m, 0.9 * farthest_m, 7).round())
wave_models = [models[hazard] for hazard in standards]
charges = charge_table(wave_models, standards, distances_m, confidence=confidence)

# %% tags=["hide-input"]
page.table(
    charges.filter(["distance_m", *HEADINGS])
    .assign(in_range=charges["in_range"].map({True: "yes", False: "no"}))
    .rename(columns=HEADINGS),
    "The largest charge per delay at a new location in unknown wind. Both answers are the lesser "
    "over the hazards that have a model, but the classical one has no cap. A “no” marks less "
    "charge, or a larger scaled distance, than any record: there the bound is widened.",
)

# %% [markdown]
# The confidence is a choice about how often you accept a reading over the limit. Move it, and the
# charge, and watch where the bound crosses the limit.

# %%
page.explorer(
    charge_explorer(site.predict, readings.dropna(subset=site.target), site.target, limit_mm_s),
    "Vibration against distance. Raising the confidence lifts the bound, not the prediction.",
)

# %% [markdown]
# A new site has no records. It starts from the lesser of two general rules: the scaled distance
# that OSMRE allows without monitoring, and the law in AS 2187.2 at four times its median, which
# that standard gives as the top of the range of real sites.

# %%
vibration, usual_m = {"ppv": standards["ppv"]}, [round(readings["distance_m"].median())]
own_kg = charge_table(site, vibration, usual_m, confidence=confidence)[ALLOWED].item()
generic_kg = generic_charge_table(vibration, usual_m)[ALLOWED].item()

# %% tags=["hide-input"]
page.say(
    f"For vibration alone, leaving airblast aside, the general rules allow {generic_kg:,g} kg per "
    f"delay at {usual_m[0]:,.0f} m, and this site's records allow {own_kg:,g} kg."
)

# %% [markdown]
# ## Next week's shot
#
# A plan gives the charge, the holes and the shot's outline. Each receiver has a position or a
# distance, a type of structure, and perhaps a limit of its own. Distance runs from the nearest
# point of the outline. Knowing the pattern, the wind and each receiver's direction can narrow the
# bound, so a plan can pass with more charge than the table above gives.

# %% tags=["hide-input"]
typical = Plan(pd.Series({CHARGE: readings[CHARGE].median()}), name="A typical shot")
three = pd.DataFrame({"distance_m": readings["distance_m"].quantile([0.5, 0.75, 0.95]).round()})
plan = read_plan(plan_file) if plan_file else typical
receivers = read_receivers(receivers_file) if receivers_file else Receivers(three)
evidence = {"records": throws.table, "source": throws.source} if throws else {}
settings = {"confidence": confidence, "crs": crs, **evidence}

# %%
assessment = assess(plan, receivers, list(models.values()), standards, **settings)
page.say(assessment.headline())

# %% tags=["hide-input"]
page.figure(
    zone_map(assessment),
    "Flyrock clearances, and how far out each limit may be exceeded in the worst direction. "
    "Each ring matters only to the receivers that have its limit. They are numbered as below.",
)
shares = assessment.verdicts.pivot(columns="hazard", values="share_of_limit")
shares = (100 * shares).round().rename(columns=lambda hazard: f"{HEADINGS[hazard]} (%)")
names = assessment.receivers.table["receiver"]
page.table(
    shares.rename(index=lambda number: f"{number}. {names[number]}").rename_axis(columns=None),
    "Each upper bound as a share of its limit (airblast in pascals), and the flyrock clearance "
    "as a share of the distance. Anything over 100 fails.",
)

# %% [markdown]
# ## How far to clear?
#
# Too much vibration can crack plaster, but flyrock can kill. So the clearance is not a 95% bound.
# It is the largest of several answers, each with its own safety factor. Richards and Moore's throw,
# for $m$ kg of explosive per metre of hole behind a burden $B$, is
#
# $$
# \text{throw} = \frac{k^2}{g} \left(\frac{\sqrt{m}}{B}\right)^{2.6},
# $$
#
# where $g$ is gravity and the site constant $k$ is 27 in hard rock. The stemming takes the place of
# $B$ for rock thrown from the bench top (cratering) or shot from the hole (rifling). People stand
# four times as far. McKenzie's throw, from the depth at which the top of the charge is buried, is
# taken 1.5 times. To these we add the site model's bound and twice the longest throw on record.
# Since we take the largest, a learned model can lengthen the clearance but never shorten it.

# %% tags=["hide-input"]
clearance = assessment.clearance
if clearance is None or clearance.lacking:
    page.say(
        "This plan does not describe its holes fully, so **no flyrock clearance is given**. Give "
        "`plan_file` with hole diameter, burden, stemming and explosive density."
    )
else:
    page.table(
        clearance.table.set_index("method")
        .astype(float)
        .rename(columns=HEADINGS)
        .rename_axis(None),
        "Each method's throw and clearances. The last columns count the recorded throws that went "
        "past them, among those with the method's inputs. A bare law is no safe distance.",
    )
    page.say(
        f"Clear **{clearance.people_m:,g} m** for people and {clearance.equipment_m:,g} m for "
        f"equipment. The first comes from the row “{clearance.governed_by}”."
        + (f" These may be too short: {clearance.doubt}." if clearance.doubt else "")
    )

# %% [markdown]
# ## When a plan fails
#
# Suppose production asks for more: a fifth more charge than the site has ever fired, and the least
# stemming on record. Nothing in the records can vouch for that charge, so the plan cannot comply,
# whatever the model predicts.

# %% tags=["hide-input"]
bolder = plan.values.filter(regex="^(?!.*_ratio$|total_charge)").copy()
bolder[CHARGE] = round(1.2 * site.ranges[CHARGE][1])
if "stemming_m" in bolder and "stemming_m" in site.ranges:
    bolder["stemming_m"] = site.ranges["stemming_m"][0]
bolder_plan = replace(plan, values=bolder)

# %%
pushed = assess(bolder_plan, receivers, list(models.values()), standards, **settings)
page.say(pushed.headline())

# %% [markdown]
# The redesign looks for the smallest change that passes. It may only lower the charge or the
# powder factor, or raise the stemming or the burden, and only within the records. That rule
# matters: where large holes have both more stemming and longer throws, an unconstrained model
# learns that stemming is dangerous.

# %%
page.say(" ".join(pushed.remedy.sentences))

# %% [markdown]
# ## The report
#
# The report holds the inputs, the origin of the data, the held-out coverage, the standards and
# every verdict, in one printable file. The zones open in a GIS, in Google Earth and in CAD.

# %%
written = write_outputs(assessment, ".")
page.say("This run wrote " + ", ".join(f"`{path.name}`" for path in written) + ".")

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
counts = judged["verdict"].value_counts()
causes = charges["governed_by"].value_counts()
page.say(
    f"- Of {len(judged):,} past readings, {counts.get('exceeds', 0):,} exceeded the vibration "
    f"limit and {counts.get('cannot tell', 0):,} could not be judged.\n"
    f"- The commonest entry under “Governed by”, in {causes.iloc[0]} of the charge table's "
    f"{len(charges)} rows, is *{causes.index[0]}*.\n"
    f"- The planned shot's verdict is *{assessment.verdict}*, and the bolder one's is "
    f"*{pushed.verdict}*."
)
scores = held_out.reset_index("hazard").melt(
    ["hazard", "model", "split"], ["rmse_log", "coverage", "pinball"], "metric"
)
page.record(
    study,
    scores,
    charge_table=charges,
    verdict=assessment.verdict,
    verdicts=assessment.table(),
    zones=assessment.zones,
    bolder_verdict=pushed.verdict,
    redesign=list(pushed.remedy.sentences),
)

# %% [markdown]
# The five papers stop at a prediction and its score. The first also draws zones at the mean throw,
# the longest throw and twice the longest; we keep the last of these as a floor under the clearance.
# A bound's coverage is measured on past blasts and is not guaranteed, so keep monitoring, and fit
# again as records come in.
#
# ## On your own site
#
# ```text
# blastkit fit readings.csv --hazard ppv --crs EPSG:32723 --out site.json
# blastkit charge site.json --limit 5mm/s --distance 300 --distance 600
# blastkit assess plan.csv --receivers receivers.csv --model site.json \
#     --standard din4150 --out report
# ```
#
# Or run this whole chapter on your files:
#
# ```text
# blastkit run blast_design --data readings.csv -p plan_file plan.csv \
#     -p receivers_file receivers.csv -p ppv_standard osmre --out design
# ```
#
# ## Exercises
#
# **1.** A site's law has $b = 1.6$. By what factor must the charge fall to halve the vibration at a
# house?
#
# ```{admonition} Solution
# :class: dropdown
# Vibration goes as $Q^{b/2} = Q^{0.8}$, so the charge falls to $0.5^{1/0.8} = 0.42$ of what it was.
# Halving the charge is not enough.
# ```
#
# **2.** One hole in a pattern ends up with 2.4 m of stemming in place of 3.0 m. What happens to
# Richards and Moore's clearance for cratering?
#
# ```{admonition} Solution
# :class: dropdown
# It grows by $(3.0 / 2.4)^{2.6} = 1.79$. A plan must therefore state its worst hole, not its
# average one.
# ```
#
# **3.** Call `charge_table(site, vibration, distances_m, station=site.stations[0])`. Why does the
# answer differ from the one for a new location, and why is it not the default?
#
# ```{admonition} Solution
# :class: dropdown
# Part of the scatter belongs to the ground under each station. At a recorded station that part is
# known, so the bound is narrower, though it may be centred higher. It holds only on that spot. A
# house down the road stands on ground that nobody has measured.
# ```
