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
# into a charge table, set a flyrock clearance that no single law can shrink, and design a pattern
# that complies and breaks the rock.

# %% tags=["parameters"]
data_file = None  # your seismograph readings; by default the project's, or else an example
reading = {}  # options of read_table, such as {"sheet": "2026", "trigger": "0.5 mm/s"}
throws_file = None  # your recorded flyrock throws, if you have any
plan_file = None  # your next shot
receivers_file = None  # the places to protect
crs = None  # the coordinate system of the positions, such as "EPSG:32723"
ppv_standard = None  # text; by default the project's permit, or else "din4150:dwelling"
airblast_standard = None  # text, such as "115dB"; by default ppv_standard's own
minimum_m = None  # the least clearance for people that your permit sets
hole_diameters = []  # those that you can drill, such as ["89 mm", "102 mm"]; by default the plan's
rock_factor = None  # Kuz-Ram's; by default the project's, or else 7
prices = {}  # drilling_per_m, explosive_per_kg and detonator; by default, example prices
pattern = None  # the number of the pattern to write up; by default a balanced one
system = None  # text, "metric" or "us"; by default the project's, or else metric
confidence = 0.95
seed = 0

# %%
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import display

from blastkit import InputError, SiteModel, assess, charge_table, comply, design_patterns, page
from blastkit.data.project import load_project
from blastkit.data.reader import reading_options
from blastkit.data.records import read_records
from blastkit.data.review import review_all
from blastkit.data.stand_ins import stand_in_path
from blastkit.data.writer import csv_file
from blastkit.design.candidates import can_be_designed, drillable, in_a_phrase
from blastkit.design.charges import generic_charge_table
from blastkit.design.fragments import as_rock_factor
from blastkit.design.patterns import chosen_pattern, in_units
from blastkit.design.setting import prepare
from blastkit.design.standards import choose_standards, site_standards
from blastkit.explorers import charge_explorer, pattern_explorer
from blastkit.monitoring import read_record
from blastkit.plots.design import compliance_chart
from blastkit.plots.zone_map import zone_map
from blastkit.plumbing.files import DATA_DIR
from blastkit.reports import output_files
from blastkit.vocabulary.amounts import UnitSystem
from blastkit.vocabulary.formatting import figures

page.setup()

# %% [markdown]
# ## The records
#
# Each row is one seismograph's reading of one shot. The example's other files and its permit are
# used only with the example's readings.

# %% tags=["hide-input"]
project, options = load_project(), reading_options(globals())
is_example = not (data_file or project.records)
example = {
    "records": stand_in_path("example_readings"),
    "throws": stand_in_path("example_throws"),
    "plan": DATA_DIR / "templates" / "plan.csv",
    "receivers": DATA_DIR / "templates" / "receivers.csv",
}
yours = {
    "records": data_file,
    "throws": throws_file,
    "plan": plan_file,
    "receivers": receivers_file,
}
given = {k: v or (example[k] if is_example else project.file(k)) for k, v in yours.items()}
grid = crs or ("EPSG:32751" if is_example else project.crs or None)
airblast = airblast_standard or ("115dB" if is_example else None)
limits = choose_standards(ppv_standard) if ppv_standard else site_standards(None)
limits = limits if "ppv" in limits else choose_standards("din4150:dwelling") | limits
limits |= choose_standards(f"airblast={airblast}" if airblast else [])
shown, answered = UnitSystem.of(system or project.units), {"reviewed": options.get("reviewed")}
review_all(
    lambda: read_records(given["records"], "ppv", **options),
    lambda: "airblast" in limits and read_records(given["records"], "airblast", **options),
    lambda: read_record(given["records"], limits["ppv"], **options),
    lambda: given["throws"] and read_records(given["throws"], "flyrock", **answered),
    lambda: prepare(given["plan"], given["receivers"], [], [], throws=given["throws"], **answered),
)

# %%
records = read_records(given["records"], "ppv", **options)
throws = read_records(given["throws"], "flyrock", **answered) if given["throws"] else None
synthetic = records.synthetic or bool(throws and throws.synthetic)

# %% tags=["hide-input"]
page.data(synthetic=synthetic)
page.say(
    f"We have {len(records.table):,} readings from {page.literal(records.source)}, and "
    + (f"{len(throws.table):,} recorded throws." if throws else "no recorded throws.")
    + (
        ""
        if not is_example
        else " The quarry is made up. Its permit limits airblast to 115 dB. Its throws were drawn "
        "from Richards and Moore's law, so that law looks better here than at a real site."
    )
)
for table in filter(None, (records, throws)):
    if table.set_aside:
        page.say(page.literal(table.report()))

# %% [markdown]
# We fit a [site model](../book/site_models.md) for each hazard. It is the site's attenuation law, a
# learned correction where one helps on held-out blasts, and an
# [upper bound](../book/glossary.md#upper-bound) calibrated on those blasts.

# %%
vibration = SiteModel("ppv", seed).fit(records, grid)
vibration

# %% [markdown]
# Airblast needs a limit, and flyrock needs throws. Where a fit refuses, we go on without that
# model, and whatever depends on it gets *cannot tell* or falls back on a wider rule.

# %%
wanted = {
    "airblast": (given["records"] if "airblast" in limits else None, options),
    "flyrock": (given["throws"], answered),
}
models = {"ppv": vibration}
for hazard, (file, how) in wanted.items():
    try:
        if file:
            models[hazard] = SiteModel(hazard, seed).fit(file, grid, **how)
    except InputError as refusal:
        page.say(f"There is no {hazard} model. {page.literal(refusal)}")

# %% tags=["hide-input"]
if "airblast" not in limits:
    page.say(
        f"{page.literal(limits['ppv'].title)} sets no airblast limit, so **airblast is not "
        "judged**. Give yours as `airblast_standard`."
    )

# %% [markdown]
# Before we lean on a bound, we check it. A 95% bound should lie above about 95 in 100 readings that
# the fit never saw. A neighbour's house is the hard case, a *new location*: neither the blast nor
# the place was in the fit.

# %% Held-out coverage
words = {"ppv": "Vibration", "airblast": "Airblast", "flyrock": "Flyrock"}
held_out = pd.concat({hazard: model.scores for hazard, model in models.items()}, names=["hazard"])
coverage = held_out.pivot_table("coverage", ["hazard", "split"], "model", sort=False)
coverage = coverage.rename_axis(index=["Hazard", "Held out"], columns=None)
coverage.mul(100).rename(index=words, columns=lambda model: f"{model.capitalize()} (%)")

# %% [markdown]
# The share of held-out readings under each 95% bound. Well under 95 means false comfort.
#
# ## Have past shots complied?
#
# Houses respond most to slow shaking, so many standards allow less velocity at low frequency. Each
# reading gets one of three verdicts. [*Cannot tell*](../book/glossary.md#cannot-tell) is for a
# reading that proves neither: its frequency may be missing, or it was recorded only as "more
# than". It never counts as a pass.

# %% Readings against the limit
past = None
try:
    past = comply(given["records"], {"ppv": limits["ppv"]}, system=shown, **options)
    display(compliance_chart(past, limits["ppv"]))
except InputError as refusal:
    page.say(f"Past shots are not judged. {page.literal(refusal)}")

# %% [markdown]
# Where the limit rises with frequency, the same velocity can pass
# at one frequency and fail at another. The [monitoring chapter](11_monitoring.ipynb) turns such
# verdicts into a report.
#
# A shot that has not been fired has no frequency. We therefore plan for the lowest limit within the
# band where nine in ten of the site's readings fell or, with no frequencies, on the whole curve.

# %%
usual_m = records.table["distance_m"].median()
planning = limits["ppv"].for_plan([usual_m], vibration.frequency_band_hz)
limit_mm_s = planning.values.item()
page.say(f"We plan for **{shown.text(limit_mm_s, 'mm/s')}** ({page.literal(planning.basis)}).")

# %% [markdown]
# ## How much charge?
#
# The classical answer inverts a line drawn above the [site law](10_site_law.ipynb). The law has a
# site constant $K$, a decay exponent $b$ and a scatter $\sigma$ in natural logs. With distance $R$,
# charge per delay $Q$ and a limit $L$,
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
# or a smaller [scaled distance](../book/glossary.md#scaled-distance) $R/\sqrt{Q}$, than any record.

# %%
nearest, farthest = shown.value(np.array(vibration.ranges["distance_m"]), "m")
steps = np.unique(np.geomspace(1.1 * nearest, 0.9 * farthest, 7).round())
distances = [f"{step} {shown.unit('m')}" for step in steps]
modelled = {hazard: limit for hazard, limit in limits.items() if hazard in models}
waves = [models[hazard] for hazard in modelled]
charges = charge_table(waves, modelled, distances, confidence=confidence, system=shown)

# %% Charge per delay tags=["hide-input"]
mass, length = shown.unit("kg"), shown.unit("m")
headings = {
    f"distance_{length}": f"Distance ({length})",
    f"max_charge_per_delay_{mass}": f"Largest charge ({mass})",
    "governed_by": "Governed by",
    f"classical_95_line_{mass}": f"Classical 95% line ({mass})",
    "in_range": "Within the records",
}
charges[list(headings)].rename(columns=headings)

# %% tags=["hide-input"]
page.say(
    "The largest charge per delay at a new location in unknown wind, for "
    f"{' and '.join(words[hazard].lower() for hazard in modelled)}. The classical answer has no "
    "cap. Outside the records the bound is widened."
)

# %% [markdown]
# The confidence is a choice about how often you accept a reading over the limit. Move it, and the
# charge, and watch where the bound crosses the limit.

# %% Charge, confidence and distance
charge_explorer(vibration.predict, records.table, vibration.target, limit_mm_s)

# %% [markdown]
# Vibration against distance, in metric units. Raising the confidence lifts the bound, not the
# prediction.
#
# A new site has no records. It starts from the lesser of two general rules: the scaled distance
# that OSMRE allows without monitoring, and the law in AS 2187.2 at four times its median, which
# that standard gives as the top of the range of real sites.

# %%
generic = generic_charge_table(limits["ppv"], f"{usual_m} m", shown)
own = charge_table(vibration, limits["ppv"], f"{usual_m} m", confidence=confidence, system=shown)

# %% tags=["hide-input"]
allowed = [figures(table[f"max_charge_per_delay_{mass}"].item()) for table in (generic, own)]
page.say(
    f"For vibration alone, the general rules allow {allowed[0]} {mass} per delay at "
    f"{shown.text(usual_m, 'm')}, and this site's records allow {allowed[1]} {mass}."
)

# %% [markdown]
# ## The next shot
#
# A plan gives the charge, the holes and the shot's outline. Each receiver has a position, a line or
# a distance, a type of structure, and perhaps a limit of its own. Distance runs from the nearest
# point of the outline. Knowing the pattern, the wind and each receiver's direction can narrow the
# bound, so a plan can pass with more charge than the table above gives.

# %%
site = {"models": list(models.values()), "standards": limits, "throws": given["throws"]}
site |= {"minimum_m": minimum_m, "crs": grid, "confidence": confidence, "system": shown}
site |= {"rock_factor": rock_factor, **answered}
planned = given["plan"] and given["receivers"]
assessment = assess(given["plan"], given["receivers"], **site) if planned else None
assessment

# %% tags=["hide-input"]
if not assessment:
    page.say(
        "**No shot is assessed, and no report is written**, as that needs both `plan_file` and "
        "`receivers_file`. The rest of this chapter describes what they would give."
    )

# %% Map of the zones
zone_map(assessment) if assessment else None

# %% Shares of each limit tags=["hide-input"]
shares = None
if assessment:
    exact = assessment.verdicts.pivot(columns="hazard", values="share_of_limit").mul(100)
    by_hazard = np.ceil(exact.round(6))  # 100.2 must not read as 100
    shares = assessment.receivers.table[["receiver"]].join(by_hazard).rename_axis("Number")
    shares = shares.rename(columns={hazard: f"{name} (%)" for hazard, name in words.items()})
shares

# %% tags=["hide-input"]
if assessment:
    page.say(
        "The map shows how far out each limit may be exceeded in the worst direction; a ring "
        "matters only to the receivers that have its limit. The table gives each upper bound as a "
        "share of its limit (airblast in pascals), and the flyrock clearance as a share "
        "of the room "
        "that there is: the distance, or half of it under OSMRE's rule. A share over 100 never "
        "complies. One under 100 can still be *cannot tell*, so go by the verdict."
    )

# %% [markdown]
# ## How far to clear?
#
# Too much vibration can crack plaster, but flyrock can kill. So the
# [clearance](../book/glossary.md#clearance) is not a 95% bound. It is the largest of several
# answers, each with its own safety factor. The throw of
# [Richards and Moore](../book/bibliography.md#richards2004), for $m$ kg of explosive per metre of
# hole behind a burden $B$, is
#
# $$
# \text{throw} = \frac{k^2}{g} \left(\frac{\sqrt{m}}{B}\right)^{2.6},
# $$
#
# where $g$ is gravity and the site constant $k$ is 27 in hard rock. The stemming takes the place of
# $B$ for rock thrown from the bench top (cratering) or shot from the hole (rifling). People stand
# four times as far. The throw of [McKenzie](../book/bibliography.md#mckenzie2009), from the depth
# at which the top of the charge is buried, is taken 1.5 times. To these we add the site model's
# bound and twice the longest throw on record. Since we take the largest, a learned model can
# lengthen the clearance but never shorten it.
#
# Real throws have gone past both laws, safety factors and all. So unless ten recorded throws cover
# the plan, in hole diameter too, people stand no nearer than the worst case of
# [Lundborg](../book/bibliography.md#lundborg1975): $260\,d^{2/3}$ metres for a hole of $d$ inches.

# %% Flyrock clearance by method tags=["hide-input"]
clearance = assessment and assessment.clearance
methods = None
if clearance and not clearance.lacking:
    names = {
        f"{who}_{length}": f"{who.title()} ({length})" for who in ("throw", "people", "equipment")
    }
    names |= {"records": "Records", "records_past_throw": "Past its throw"}
    names |= {"records_past_people": "Past its clearance"}
    methods = clearance.shown().set_index("method").filter(names).rename(columns=names)
    methods = methods.rename_axis("Method")
methods

# %% tags=["hide-input"]
if methods is not None and "Records" in methods:
    page.say(
        "The last columns count the recorded throws that went past each method, among those with "
        "its inputs. A bare law is no safe distance."
    )
if assessment and not clearance:
    page.say("The plan does not describe its holes, so **no flyrock clearance is given**.")

# %% [markdown]
# ## From three bounds to a pattern
#
# A shotfirer cannot load "50 kg per delay". The charge follows from the hole: its diameter, depth,
# stemming and [decks](../book/glossary.md#deck). Burden and spacing then set the powder factor $q$,
# and with it how finely the rock breaks. By the Kuz-Ram model
# ([Cunningham, 1983](../book/bibliography.md#cunningham1983)), half of the rock passes
#
# $$x_{50} = A\,q^{-0.8}\,Q^{1/6}\,(115/E)^{19/30} \text{ cm},$$
#
# for $Q$ kg in a hole, an explosive of strength $E$ (100 for ANFO) and a rock factor $A$. Until $A$
# is fitted to measured sizes this is a rough guide, and it never bears on a verdict.
#
# So the limits pull one way and the crusher the other. First we list every pattern in the usual
# proportions, with its lengths rounded to what can be drilled. Then `design_patterns` keeps those
# that pass all three bounds at every receiver, and that no other beats on both size and cost.

# %%
diameters = hole_diameters or (["89 mm", "102 mm"] if is_example else None)
choices = {"hole_diameters": diameters, "prices": prices}
patterns = pd.DataFrame()
if assessment and can_be_designed(assessment.plan.values):
    patterns = design_patterns(given["plan"], given["receivers"], **site, **choices)

# %% tags=["hide-input"]
lacking = "No pattern is designed, as that needs a plan with a bench's height and a density."
page.say("\n".join(f"- {page.literal(n)}" for n in patterns.attrs.get("notes", [lacking])))

# %% A sample of the drillable patterns, and the front of those that comply
if len(patterns):
    sizes_mm = patterns["hole_diameter_mm"].unique()
    every = drillable(assessment.plan.values, sizes_mm, patterns["holes_per_delay"].unique(), shown)
    every = every.sample(min(len(every), 3000), random_state=seed)
    every = shown.table(every.join(as_rock_factor(rock_factor).sizes(every)))
    axes = {"x": f"charge_per_delay_{mass}", "y": f"fragment_size_{length}"}
    fig, ax = plt.subplots(figsize=(7.2, 3.4))
    sns.scatterplot(every, **axes, color="0.8", s=8, linewidth=0, label="Drillable", ax=ax)
    sns.scatterplot(shown.table(patterns), **axes, s=20, label="On the front", ax=ax)
    ax.set(xlabel=f"Charge per delay ({mass})", ylabel=f"Median fragment size ({length})")

# %% [markdown]
# Most drillable patterns break a limit, leave the site's records, or are beaten by another. Along
# the front, finer rock costs more. Pick a pattern, and then tighten the limit to see what it costs.

# %% The front, and one pattern on it
pattern_explorer(given["plan"], given["receivers"], **site, **choices) if len(patterns) else None

# %% [markdown]
# Each row of the front is a whole plan, which `assess` takes as it is.

# %%
designed = None
if len(patterns):
    picked = chosen_pattern(patterns, pattern)
    designed = assess(picked, given["receivers"], **site)
designed

# %% [markdown]
# ## When a plan fails
#
# Suppose production asks for a fifth more charge per delay than the site has ever fired. Nothing in
# the records can vouch for that, so the plan cannot comply, whatever the model predicts. `assess`
# then proposes the nearest pattern that can be drilled and complies. A plan that gives only a
# charge gets a smaller charge.

# %%
pushed = None
if assessment:
    bolder = assessment.plan.values.drop(["total_charge_kg", "holes_per_delay"], errors="ignore")
    bolder["charge_per_delay_kg"] = round(1.2 * vibration.ranges["charge_per_delay_kg"][1])
    pushed = assess(replace(assessment.plan, values=bolder), given["receivers"], **site)
pushed

# %% [markdown]
# ## What to hand in
#
# The report on the planned shot holds the inputs, the origin and dates of the data, the held-out
# coverage, the standards and every verdict, in one printable file. Where the plan has a position,
# the zones open in CAD and, given its coordinate system, in a GIS or Google Earth. A pattern that
# complies also gets a one-page sheet for the shotfirer.

# %% tags=["hide-input"]
kinds = {
    "report.html": "The planned shot's report",
    "sheet.html": "Its loading sheet",
    "verdicts.csv": "Its verdicts",
    "map.png": "Its map",
    "zones.dxf": "Its zones, for CAD",
    "zones.geojson": "Its zones, for a GIS",
    "zones.kml": "Its zones, for Google Earth",
    "patterns.csv": "The patterns on the front",
    "pattern_report.html": "The chosen pattern's report",
    "pattern_sheet.html": "Its loading sheet",
}


def offer(files):
    for name, content in files.items():
        path = page.output_path(name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        page.download(path, kinds[name])


offer(output_files(assessment) if assessment else {})
if designed:
    offer({"patterns.csv": csv_file(in_units(patterns, shown))})
    offer({f"pattern_{n}": text for n, text in output_files(designed).items() if ".html" in n})

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
causes = charges["governed_by"].value_counts()
findings = [
    f"- In {causes.iloc[0]} of the charge table's {len(charges)} rows, the charge is set by the "
    f"{page.literal(causes.index[0])}."
]
if past is not None:
    counts = past["verdict"].value_counts()
    findings.append(
        f"- Of {len(past):,} past readings, {counts.get('exceeds', 0):,} exceeded the vibration "
        f"limit and {counts.get('cannot tell', 0):,} could not be judged."
    )
shot = {}
if assessment:
    findings.append(
        f"- The planned shot's verdict is *{assessment.verdict}*, and the bolder one's is "
        f"*{pushed.verdict}*."
    )
    shot = {
        "verdict": assessment.verdict,
        "verdicts": assessment.table(),
        "zones": assessment.zones,
    }
    shot |= {
        "bolder_verdict": pushed.verdict,
        "redesign": pushed.remedy and pushed.remedy.sentences,
    }
if designed:
    findings.append(
        f"- The front has {len(patterns)} patterns. Number {picked.name + 1} is "
        f"{in_a_phrase(picked, shown)}."
    )
    shot |= {"patterns": in_units(patterns, shown), "pattern": picked.name + 1}
page.say("\n".join(findings))
scores = held_out.reset_index("hazard").melt(
    ["hazard", "model", "split"], ["rmse_log", "coverage", "pinball"], "metric"
)
origin = {"rows": len(records.table), "synthetic": synthetic, "source": records.source}
origin["set_aside"] = [{"row": row, "reason": why} for row, why in records.set_aside.items()]
page.record(
    origin | {"reading": records.report(leftovers=False)}, scores, charge_table=charges, **shot
)

# %% [markdown]
# The five papers stop at a prediction and its score. [The first](01_flyrock_cv.ipynb) also draws
# zones at the mean throw, the longest throw and twice the longest; we keep the last of these as a
# floor under the clearance. A bound's coverage is measured on past blasts and is not guaranteed, so
# keep monitoring, and fit again as records come in.
#
# ## On your own site
#
# [The manual](../book/blast_design.md) describes each command.
#
# ```text
# blastkit fit readings.csv --hazard ppv --crs EPSG:32723 --out site.json
# blastkit charge site.json --limit 5mm/s --distance 300 --distance 600
# blastkit assess plan.csv --receivers receivers.csv --model site.json \
#     --standard din4150 --out report
# blastkit design plan.csv --receivers receivers.csv --model site.json \
#     --standard din4150 --hole-diameter 89mm --hole-diameter 102mm --out pattern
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
# <details><summary>Solution</summary>
#
# Vibration goes as $Q^{b/2} = Q^{0.8}$, so the charge falls to $0.5^{1/0.8} = 0.42$ of what it was.
# Halving the charge is not enough.
#
# </details>
#
# **2.** One hole in a pattern ends up with 2.4 m of stemming in place of 3.0 m. What happens to
# Richards and Moore's clearance for cratering?
#
# <details><summary>Solution</summary>
#
# It grows by $(3.0 / 2.4)^{2.6} = 1.79$. A plan must therefore state its worst hole, not its
# average one.
#
# </details>
#
# **3.** Call `charge_table(vibration, limits["ppv"], distances, station=vibration.stations[0])`.
# Why can the answer differ from the one for a new location, and why is it not the default?
#
# <details><summary>Solution</summary>
#
# Part of the scatter belongs to the ground under each station. At a recorded station that part is
# known, so the bound is narrower, though it may be centred higher. It holds only on that spot, and
# for shots about as far away as those it recorded. A
# house down the road stands on ground that nobody has measured.
#
# </details>
