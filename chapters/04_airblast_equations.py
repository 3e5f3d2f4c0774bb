# ---
# jupyter:
#   blastkit:
#     profiles:
#       quick: {forest_candidates: 2, forest_trees: 10, pysr_iterations: 3, operon_iterations: 15}
#       paper: {pysr_iterations: 5000, pysr_population_size: 500, pysr_populations: 31,
#         operon_iterations: 1000, timeout_s: null}
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: blastkit
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Airblast: an equation for your site
#
# The same shot can pass unnoticed on Monday and rattle windows on Friday, because the wind has
# turned. How loud will the next blast be at a given house, in a given weather, and can the answer
# be a formula that an engineer can read, check and put in a spreadsheet?
#
# This chapter follows the paper *Explainable AI Models for Blast-Induced Air Overpressure
# Prediction Incorporating Meteorological Effects*. It compares the USBM law, a product of powers
# (MNLR) and *symbolic regression*, which searches for the form of an equation as well as for its
# constants. You will run two search engines, throw out the equations that misbehave, choose among
# the rest, and leave with one as LaTeX, Python and a spreadsheet.

# %% tags=["parameters"]
data_file = None  # your CSV or Excel file; None uses the synthetic stand-in
sheet = None
columns = {}
units = {}
target = None  # the header of the airblast column, if it is not recognised
inputs = None  # offer exactly these to the equations, besides scaled distance
group = None
seed = 0
forest_candidates = 12
forest_trees = 100
engines = "PySR,Operon"
pysr_iterations = 100  # the paper ran 5,000
pysr_population_size = 33  # the paper had 500
pysr_populations = 15
operon_iterations = 100
timeout_s = 3600.0  # for each search
tailwind = True  # offer the wind along the path as an input
screen = True  # reject equations with poles, or that grow louder with distance
pysr_complexity = None  # take this equation from the hall of fame; None chooses on validation rows
operon_complexity = None

# %% tags=["hide-input"]
import warnings

import numpy as np
import pandas as pd
from IPython.display import Code, Math, display
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold, RandomizedSearchCV, cross_val_score

from blastkit.data.row_split import split_to_share
from blastkit.data.stand_ins import airblast as stand_in
from blastkit.data.stand_ins import stand_in_path
from blastkit.data.study import load_study
from blastkit.errors import InputError
from blastkit.explorers import (
    equation_explorer,
    partial_dependence_explorer,
    shap_explorer,
    wind_explorer,
)
from blastkit.files import DATA_DIR, write_whole
from blastkit.laws.airblast import PUBLISHED
from blastkit.metrics import r2_interval, score_models, score_table
from blastkit.models import airblast_cases as cases
from blastkit.models.airblast_features import (
    SCALED_DISTANCE,
    circular,
    feature_table,
    screened_inputs,
    source_columns,
)
from blastkit.models.attenuation import AttenuationLaw, NoAttenuationWarning
from blastkit.models.mnlr import MNLRegressor, anova_table
from blastkit.models.symbolic import EngineError, SymbolicRegressor, export
from blastkit.models.symbolic.variables import legend
from blastkit.page import Page
from blastkit.plots.data import histograms
from blastkit.plots.equations import pareto_fronts, wind_rose
from blastkit.plots.fit import measured_against_predicted
from blastkit.plots.importance import importance_bars
from blastkit.quantities import default_inputs, describe
from blastkit.validation import group_folds

warnings.simplefilter("ignore", NoAttenuationWarning)  # the page says it in words
wanted = {name.strip().lower() for name in engines.split(",")}
if not wanted <= {"pysr", "operon"}:
    raise InputError(f"engines takes PySR, Operon or PySR,Operon; got {engines!r}.")
if target not in (None, "aop_db"):
    columns = columns | {"aop_db": target}  # the laws need a level, so the reader converts it


def in_tenths(table):
    return table.map("{:,.1f}".format, na_action="ignore").fillna("–")


# %% [markdown]
# ## The readings
#
# The paper has 558 readings of 158 blasts in an excavation in Istanbul, taken at 32 stations. They
# are not published, so the default table is a synthetic one of the same shape. Its levels come
# from attenuation, the wind along the path, temperature and stemming, plus scatter between blasts
# and between readings. Total charge plays no part. Knowing that, we can ask whether a search finds
# the truth.

# %%
study = load_study(
    data_file or stand_in_path("airblast"),
    "airblast",
    sheet=sheet,
    columns=columns,
    units=units,
    inputs=inputs,
    group=group,
    usual_inputs=[*default_inputs("airblast"), "charge_length_m"],
)
page = Page(study.synthetic)
page.data(study)

# %% [markdown]
# Airblast scales with the cube root of the charge per delay, which this paper writes $W$, so
# distance $R$ enters as the scaled distance $\mathrm{SD} = R / W^{1/3}$.
#
# The paper keeps 58 readings for the final test, and divides the other 500 into 400 to search on
# and 100 to choose on. It draws single readings. One blast's readings share its weather and its
# luck with the stemming, so we draw whole blasts, in the same proportions.

# %%
study = study.with_inputs(source_columns([SCALED_DISTANCE, *study.inputs]))
train, test = split_to_share(study, 58 / 558, seed)
searched, validation = split_to_share(train, 100 / 500, seed)

# %% tags=["hide-input"]
parts = {"Searched": searched, "Validation": validation, "Test": test}
sizes = {name: (len(part), len(set(part.groups))) for name, part in parts.items()}
page.table(
    pd.DataFrame(sizes, index=["Readings", "Blasts"]).T,
    "No blast is in two parts. The test readings play no part until the models are scored.",
)

# %% [markdown]
# ## Which inputs to offer
#
# Every useless input slows a search down. Like the paper, we rank the inputs with a random forest,
# tuned by random search over ten folds. The paper does not give its ranges; these are ours.

# %%
candidates = feature_table(train.X, [SCALED_DISTANCE, *train.inputs])
forest = RandomForestRegressor(forest_trees, max_samples=min(1.0, 1000 / len(train)))
ranges = {
    "max_depth": range(4, 21),
    "min_samples_leaf": range(1, 6),
    "max_features": [0.3, 0.6, 1.0],
}

# %%
screening = RandomizedSearchCV(
    forest.set_params(random_state=seed),
    ranges,
    n_iter=forest_candidates,
    cv=group_folds(train.groups, 10, seed),
    scoring="neg_root_mean_squared_error",
    random_state=seed,
).fit(candidates, train.y)
importance = pd.Series(screening.best_estimator_.feature_importances_, candidates.columns)

# %%
page.figure(
    importance_bars(importance.to_frame("Share of the forest's reduction in squared error")),
    "The forest's ranking. Even an input with no effect gets a share, by fitting noise.",
)

# %% [markdown]
# The same forest shows what the paper's split by reading is worth: score it again on folds that
# ignore the blasts.

# %%
row_folds = KFold(10, shuffle=True, random_state=seed)
by_row_db = -cross_val_score(
    screening.best_estimator_, candidates, train.y, cv=row_folds, scoring=screening.scoring
).mean()

# %%
page.say(
    f"The forest's RMSE is {-screening.best_score_:.2f} dB on blasts that it has not seen, and "
    f"{by_row_db:.2f} dB when the folds are drawn by reading, as in the paper."
)

# %% [markdown]
# The paper keeps seven inputs, on physical grounds as much as on rank: scaled distance, stemming
# ratio, bearing, wind direction, wind speed, temperature and, as a trap for the search, total
# charge. We keep those that the table has, and any other that earns 5% in the forest.
#
# An angle enters as its sine and cosine, so that 359° lies next to 1°. We also offer something the
# paper does not: the wind along the path. With the wind coming *from* $\theta$ at speed $v$, and
# the receiver on a bearing $\alpha$ from the blast, the tailwind is
#
# $$u = -v \cos(\theta - \alpha).$$

# %%
kept = [SCALED_DISTANCE, *train.inputs] if inputs else screened_inputs(importance, min_share=0.05)
kept = [name for name in kept if name not in source_columns([SCALED_DISTANCE])]
train, searched, validation, test = (
    part.with_inputs(source_columns(kept)) for part in (train, searched, validation, test)
)
has_wind = cases.has_wind(train.X)
features = circular(kept) + (["tailwind_m_s"] if tailwind and has_wind else [])

# %%
page.figure(
    histograms(feature_table(train.table, [*kept, "aop_db"]), "Readings"),
    "The inputs that were kept, and the level. An equation is evidence only where there are bars.",
)

# %% [markdown]
# ## The USBM law
#
# The industry's reference is a power law for the peak pressure in pascals, fitted as a straight
# line in logarithms, and then turned into a level:
#
# $$P = k \, \mathrm{SD}^{-b}, \qquad \mathrm{AOp} = 20 \log_{10} \frac{P}{20\ \mu\mathrm{Pa}}.$$

# %%
usbm = AttenuationLaw("usbm", hazard="airblast").fit(train.X, train.y)

# %% tags=["hide-input"]
page.say(
    f"Here k = {usbm.k_:,.1f} Pa and b = {usbm.exponent_:.3f}, so doubling the distance changes "
    f"the level by {-20 * np.log10(2) * usbm.exponent_:+.1f} dB."
)
if usbm.exponent_ <= 0:
    page.say("**These readings do not fall with distance.** Check the distance and charge columns.")

# %% [markdown]
# ## A product of powers
#
# The paper's MNLR multiplies a power of each input, $k \prod_i x_i^{a_i}$. A power has no value in
# frost, in calm air or at an angle of 0°, and real records have all three. We keep the powers for
# inputs $x$ that are positive by nature, and give the others, $z$, an exponential:
#
# $$\mathrm{AOp} = k \prod_i x_i^{a_i} \prod_j e^{c_j z_j}.$$
#
# The fit minimises the squared error in decibels, by Levenberg and Marquardt's method.

# %%
mnlr = MNLRegressor(features).fit(train.X, train.y, groups=train.groups)
coefficients = mnlr.coefficients()

# %% tags=["hide-input"]
worded = coefficients.map(lambda value: f"{value:.1f}" if abs(value) > 10 else f"{value:.4f}")
worded["95% interval"] = worded.pop("Lower") + " to " + worded.pop("Upper")
roles = {
    name: f"{'a' if name in mnlr.powers_ else 'c'}: {describe(name).words}" for name in features
}
page.table(
    worded.rename(index=roles),
    "The fitted k, a and c. The usual standard error treats every reading as fresh evidence; "
    "the error by blast does not, and the interval uses the wider of the two.",
)
if mnlr.aliased_:
    left_out = ", ".join(describe(name).words for name in mnlr.aliased_)
    page.say(f"There are too few blasts to tell these from the other inputs: {left_out}.")

# %% tags=["hide-input"]
anova = mnlr.anova()
anova["Mean square"] = in_tenths(anova["Mean square"])
anova["p"] = anova["p"].dropna().map(lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}")
page.table(anova, "Analysis of variance. Only the test against the mean says anything.")

printed = anova_table(5220.612, 7331600.650, 499 * 5.111**2, n_rows=500, n_parameters=8)["F"]
page.say(
    f"By the paper's own sums of squares, its F of “86.306” is {printed.iloc[0]:,.0f}. "
    "That tests whether the levels differ from 0 dB. Against their mean, with the spread in its "
    f"Table 2, F is {printed.iloc[1]:.0f}, which still supports the paper's conclusion.",
    synthetic=False,
)

# %% [markdown]
# ## Searching for an equation
#
# Symbolic regression breeds formulas. It starts from random ones, mutates and crosses those that
# fit best, and keeps a *hall of fame*: the best equation of each size.
#
# **PySR** is the paper's engine, and gets the paper's settings: the four operations, powers with a
# single number or variable on each side, square, cube, square root, absolute value and logarithm,
# at most 40 nodes and 10 levels. **Operon** is a C++ engine that tunes the constants of every
# candidate. It has no cube and no rule for powers. Both search on the level less its mean, and we
# also offer each equation with its terms reweighted by least squares, and with fewer terms.

# %%
budgets = {
    "PySR": {
        "iterations": pysr_iterations,
        "population_size": pysr_population_size,
        "populations": pysr_populations,
    },
    "Operon": {"iterations": operon_iterations},
}

# %%
searches, not_run = {}, {}
for engine, budget in budgets.items():
    if engine.lower() not in wanted:
        not_run[engine] = "It is not among the `engines` of this run."
        continue
    search = SymbolicRegressor(
        engine, features=features, screen=screen, timeout_s=timeout_s, random_state=seed, **budget
    )
    try:
        search.fit(searched.X, searched.y, validation=(validation.X, validation.y))
    except EngineError as error:
        not_run[engine] = str(error)
    else:
        searches[engine] = search

# %% tags=["hide-input"]
for engine, search in searches.items():
    used = search.budget()
    populations = f"{used['populations']} populations" if engine == "PySR" else "one population"
    page.say(
        f"**{engine}** {search.release_} ran {used['iterations']:,} iterations on {populations} of "
        f"{used['population_size']} equations, in {search.search_time_s_:,.0f} s with its start.",
        synthetic=False,
    )
for engine, reason in not_run.items():
    page.say(f"**{engine} did not run**, and has no results below. {reason}", synthetic=False)

# %% [markdown]
# The paper's 5,000 iterations on populations of 500 take many hours; the `paper` profile runs them.
#
# ## Choosing from the hall of fame
#
# A search sees only the rows that it is given. Between them its equation may divide by zero, and
# beyond them it may turn upward. So by default an equation is rejected unless interval arithmetic
# proves that it is finite, never louder farther away and never quieter with more tailwind, over
# the *checked ranges*: half to twice the recorded values, 10 °C beyond the recorded temperatures,
# calm air and every wind direction.
#
# The paper chooses by eye. We take the smallest equation whose error on the validation rows is
# within 2% of the best. To overrule that, set `pysr_complexity` or `operon_complexity`.

# %%
overrides = {"PySR": pysr_complexity, "Operon": operon_complexity}
fronts = {engine: search.choose(overrides[engine]).front_ for engine, search in searches.items()}

# %% tags=["hide-input"]
if fronts:
    offered = next(iter(searches.values())).equation_.variables
    page.table(legend(offered), "The symbols on offer, and the ranges over which they are checked.")
    page.figure(
        pareto_fronts(fronts, "dB"),
        "Error on the searched rows can only fall with size. Look for where the validation error "
        "stops following it.",
    )

# %% tags=["hide-input"]
if fronts:
    hall = pd.concat(fronts, names=["engine"]).reset_index(level=0)
    shown = hall[np.isfinite(hall["validation_rmse"])]
    shown = shown.assign(
        rmse=shown["validation_rmse"],
        latex=[equation.latex() for equation in shown["equation"]],
        predicted=[equation.predict(validation.X) for equation in shown["equation"]],
    )
    page.explorer(
        equation_explorer(shown, validation.y),
        "Walk from the smallest equation to the largest, and watch which input enters next.",
    )
    rejected = hall["rejected"] != ""
    page.say(
        f"Screening rejected {rejected.sum()} of these {len(hall)} equations."
        if screen
        else "**Screening is off**: any of these may have a pole or grow louder with distance."
    )

# %% [markdown]
# ## The equations, term by term
#
# A term's *swing* is how far it moves the prediction across the middle 90% of the training
# readings. It compares inputs in decibels, whatever their own units.

# %% tags=["hide-input"]
for engine, search in searches.items():
    origin = "reweighted" if search.front_.query("chosen")["refitted"].item() else "as found"
    page.say(f"**{engine}**, complexity {search.equation_.complexity}, {origin}, in dB:")
    display(Math(export.to_latex(search.equation_)))
    terms = search.equation_.contributions(train.X)
    swing = terms.quantile(0.95) - terms.quantile(0.05)
    page.table(
        pd.DataFrame({"Mean (dB)": terms.mean(), "Swing (dB)": swing})
        .pipe(in_tenths)
        .rename_axis("Term"),
        f"The terms of {engine}'s equation.",
    )

# %% [markdown]
# With delays between the holes, total charge should not matter once the charge per delay is known.
# The paper leaves it in to see which method notices. The table shows what each method did with it,
# and with the other inputs.

# %% tags=["hide-input"]
is_clear = coefficients["Lower"] * coefficients["Upper"] > 0
uses = {"MNLR": list(coefficients.index[is_clear])}
uses |= {engine: search.equation_.columns for engine, search in searches.items()}
if data_file is None:
    uses["The stand-in's truth"] = [SCALED_DISTANCE, *stand_in.EFFECT_DB]
usage = pd.DataFrame({name: pd.Index(features).isin(used) for name, used in uses.items()}, features)
page.table(
    usage.map(lambda used: "yes" if used else "no"),
    "The inputs in each equation. For MNLR, those whose interval excludes zero.",
)

# %% tags=["hide-input"]
dropped_total_charge = None
if "total_charge_kg" in features:
    dropped_total_charge = (~usage.loc["total_charge_kg", ["MNLR", *searches]]).to_dict()
    verdicts = [
        f"The forest gave total charge {importance['total_charge_kg']:.1%} of its importance.",
        f"MNLR {'cannot' if dropped_total_charge['MNLR'] else 'can'} tell its effect from zero.",
        *(f"{name} {'dropped' if dropped_total_charge[name] else 'kept'} it." for name in searches),
    ]
    page.say(" ".join(verdicts))
else:
    page.say("Total charge is not among this run's inputs, so there is none to drop.")

# %% [markdown]
# ## The test
#
# Now, and only now, the test blasts. There are few of them, so each R² comes with an interval from
# resampling whole blasts.

# %% tags=["hide-input"]
usable = {}
for engine, search in searches.items():
    if np.isfinite(search.equation_.predict_or_nan(test.X)).all():
        usable[engine] = search
    else:
        page.say(
            f"**{engine}'s equation has no value at some test readings**, and goes no further."
        )

# %%
models = {"USBM": usbm, "MNLR": mnlr, **usable}
splits = {"train": (train.X, train.y), "test": (test.X, test.y)}
scores = score_models(models, splits, ["R2", "RMSE", "MAE"])

# %% tags=["hide-input"]
tested = score_table(scores, "test", "dB")
ranges_r2 = [
    r2_interval(test.y, m.predict(test.X), test.groups, seed=seed) for m in models.values()
]
if len(set(test.groups)) >= 5:  # with fewer blasts, resampling them says nothing
    tested["R², 95% interval"] = [f"{low:.2f} to {high:.2f}" for low, high in ranges_r2]
page.table(tested, f"Scores on {len(test)} readings of {sizes['Test'][1]} blasts held out.")
page.figure(
    measured_against_predicted(models, splits, "aop_db"),
    "Points below the line were louder than predicted. Look at the loudest readings.",
)

# %% [markdown]
# For scale, these are the paper's scores. They come from other data, split by reading, so they
# cannot be ranked against ours.

# %%
page.table(
    pd.DataFrame(
        [[0.665, 3.940, 3.013], [0.698, 3.741, 2.716], [0.771, 3.259, 2.496]],
        index=["USBM", "MNLR", "PySR"],
        columns="Paper's " + tested.columns[:3],
    ),
    "The paper's Table 7, from its 58 test readings in Istanbul.",
    synthetic=False,
)

# %% [markdown]
# ## Does each input act as it should?
#
# A score does not show whether an equation makes sense. The paper's parametric table does: start
# from a typical shot, and change one input at a time.

# %%
page.table(
    cases.predict_cases(models, cases.parametric_cases(train.X)).pipe(in_tenths),
    "Predicted level (dB). The reference has every input at its median and any wind toward the "
    "receiver; the other rows move one input to its 5th or 95th percentile.",
)

# %% [markdown]
# Its stability table puts every input at its extremes. We add the weather that the paper's records
# happened to lack, and MNLR in the paper's own form wherever the readings allow it to be fitted.
# Read the first row closely: few readings are taken near a blast, so an equation can score well
# and still be far quieter there than the USBM law.

# %% tags=["hide-input"]
compared = dict(models)
try:
    compared["MNLR, paper's form"] = MNLRegressor(kept, form="paper").fit(train.X, train.y)
except InputError as error:
    page.say(f"MNLR in the paper's form cannot be fitted to these readings. {error}")
page.table(
    cases.predict_cases(compared, cases.stability_cases(train.X)).pipe(in_tenths),
    "Predicted level (dB) at the edges. A dash means that the equation has no value there.",
)

# %% [markdown]
# ## The wind
#
# Wind is faster aloft than at the ground, so it bends sound down on the downwind side and up on the
# upwind side. An equation should be loudest when the wind blows toward the receiver.

# %% tags=["hide-input"]
wind_effects_db = None
if has_wind:
    predictors = {name: s.equation_.predict_or_nan for name, s in usable.items()}
    predictors["MNLR"] = mnlr.predict
    truth = {"The stand-in's truth": stand_in.true_level_db} if data_file is None else {}
    strong_m_s = train.X["wind_speed_m_s"].quantile(0.95)
    effects = pd.DataFrame(
        {
            name: cases.wind_effect(f, train.table, strong_m_s)
            for name, f in (predictors | truth).items()
        }
    )
    wind_effects_db = (effects.loc[0] - effects.loc[180]).to_dict()
    page.figure(
        wind_rose(effects),
        f"Change in level with the direction in which a wind of {strong_m_s:.1f} m/s blows. "
        "A curve that bulges upward is louder downwind.",
    )
    gaps = ", ".join(f"{name} {wind_effects_db[name]:+.1f} dB" for name in predictors)
    page.say(f"Turning that wind from a headwind to a tailwind changes the level by: {gaps}.")
    if wind_effects_db["MNLR"] < 0:
        page.say(
            "**These readings are quieter downwind.** Is the direction where the wind comes *from*?"
        )
    page.explorer(wind_explorer(predictors, train.X), "Turn the wind, and follow the loud side.")
else:
    page.say(
        "This table lacks wind speed, wind direction or the bearing from blast to receiver, so "
        "there is no wind effect to show. Record all three, and the equations can use them.",
        synthetic=False,
    )

# %% [markdown]
# ## One reading at a time
#
# SHAP values share one prediction out among the recorded inputs, and partial dependence follows
# one input across its range. For a formula, both can be checked against the terms above.

# %% tags=["hide-input"]
explained = {**usable, "MNLR": mnlr, "USBM": usbm}
page.explorer(
    shap_explorer(explained, train.X, ["aop_db"]), "Pick a reading, and see what made it."
)
page.explorer(
    partial_dependence_explorer(explained, train.X, ["aop_db"]),
    "Where the single curves are not parallel, an input's effect depends on another input.",
)

# %% [markdown]
# ## The paper's own equations
#
# The paper prints three equations for its site. The first is in pascals, the others in decibels;
# $h$ is the stemming ratio, $Q_t$ the total charge and $T$ the temperature.
#
# $$P = 286.53 \, \mathrm{SD}^{-0.693}$$
#
# $$\mathrm{AOp} = 137.888 \, \mathrm{SD}^{-0.049} h^{-0.016} Q_t^{0.001} \alpha^{0.002}
# \beta^{0.005} v^{0.004} T^{-0.002}$$
#
# $$\mathrm{AOp} = 143.188 - \frac{0.418}{\sin \beta} - 6.085 \ln \mathrm{SD}
# - 0.281^{\sin \alpha} \left( \cos \alpha + \frac{h^v}{0.957^T} - 0.838 \right)$$
#
# It does not say whether the wind angle $\beta$ is where the wind comes from or goes to. Its
# Table 8 is loudest at $\alpha = \beta$, so we take the second: $\beta = \theta + 180^\circ$. Its
# Tables 8 and 9 let us check our copies of the equations.

# %%
checks = pd.read_csv(DATA_DIR / "airblast_published_cases.csv", index_col="case", encoding="utf-8")
computed = cases.predict_cases(PUBLISHED, checks)

# %% tags=["hide-input"]
side_by_side = pd.concat({"Printed": checks[list(PUBLISHED)], "Computed": computed}, axis=1)
page.table(
    side_by_side.map("{:.3f}".format).rename_axis(None),
    "The 16 cases of the paper's Tables 8 and 9 (dB).",
    synthetic=False,
)
gaps_db = (computed - checks[list(PUBLISHED)]).abs().max()
largest = ", ".join(f"{gap_db:.4f} dB for {name}" for name, gap_db in gaps_db.items())
page.say(
    f"The largest differences are {largest}. The printed constants are rounded.",
    synthetic=False,
)

# %% [markdown]
# The authors note that the third equation has poles at $\beta$ = 0° and 180°. Their winds were
# recorded in eight sectors, which never came within 22.5° of those, so the search was never
# punished for them. Our copy refuses such winds. The second equation has gaps of its own.

# %% tags=["hide-input"]
reference = checks.loc["Reference"]
weather = {f"β = {angle}°": {"wind_toward_deg": angle} for angle in (359, 0, 1, 180)}
weather |= {"Calm air": {"wind_speed_m_s": 0}, "Frost, −5 °C": {"temperature_c": -5}}
awkward = pd.DataFrame(
    [{**reference, **change} for change in weather.values()], index=list(weather)
)
page.table(
    cases.predict_cases(PUBLISHED, awkward).pipe(in_tenths),
    "The paper's reference shot in other weather (dB). A dash is a refusal. Note MNLR's jump as "
    "the wind moves from 359° to 1°.",
    synthetic=False,
)

# %% [markdown]
# ## Take your equation with you
#
# Each chosen equation is written as LaTeX, as a Python function and as a spreadsheet. The last two
# take the recorded columns, and give no number outside the checked ranges.
#
# An equation predicts the *typical* level, so about half of all readings will be louder. Do not
# compare it with a limit as it stands: `blastkit fit` and `blastkit charge` work with an upper
# bound.

# %% tags=["hide-input"]
test_rmse_db = tested["RMSE (dB)"]
exported = {engine: s.equation_ for engine, s in usable.items() if s.equation_.has_distance}
for engine, equation in exported.items():
    note = (
        f"Found by {engine} on {'SYNTHETIC data' if study.synthetic else repr(study.source)}. "
        f"Test RMSE {test_rmse_db[engine]:.1f} dB; the USBM law has {test_rmse_db['USBM']:.1f} dB. "
        f"About half of all readings are louder than predicted. {'' if screen else 'NOT SCREENED.'}"
    )
    files = export.export_files(equation, cases.reference_shot(train.X), note)
    for suffix, content in files.items():
        write_whole(f"airblast_{engine.lower()}{suffix}", content)

# %% tags=["hide-input"]
for engine in (engine for engine in usable if engine not in exported):
    page.say(f"{engine}'s equation ignores distance, so it is unsafe to use and is not exported.")
validation_rmse_db = {e: fronts[e].query("chosen")["validation_rmse"].item() for e in exported}
preferred = min(exported, key=validation_rmse_db.get, default=None)
if preferred:
    needed = export.spreadsheet_columns(exported[preferred])
    cells = ", ".join(f"`{name}` in {chr(ord('A') + at)}2" for at, name in enumerate(needed))
    page.say(
        f"The files are {' and '.join(f'`airblast_{e.lower()}`' for e in exported)}, ending in "
        f"`.tex`, `.py` and `.xlsx`. The lowest validation error is {preferred}'s. "
        f"Here is its equation as a formula of {cells}:"
    )
    display(Code(export.to_spreadsheet_formula(exported[preferred]), language="text"))

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
findings = [f"The USBM law misses the test readings by {test_rmse_db['USBM']:.2f} dB (RMSE)."]
for name, rmse_db in test_rmse_db.drop("USBM").items():
    verdict = "better" if rmse_db < test_rmse_db["USBM"] else "**no better**"
    findings.append(f"{name} does {verdict}, at {rmse_db:.2f} dB.")
if data_file is None:
    floor_db = np.sqrt(np.mean((stand_in.true_level_db(test.table) - test.y) ** 2))
    findings.append(f"The stand-in's true relation itself scores {floor_db:.2f} dB: that is noise.")
findings.append(
    f"The test has {sizes['Test'][1]} blasts, so a small gap may not survive another `seed`."
)
page.say(" ".join(findings))

# %% tags=["remove-input"]
outcomes = {engine: {"ran": False, "reason": reason} for engine, reason in not_run.items()}
for engine, search in searches.items():
    outcomes[engine] = {
        "ran": True,
        "release": search.release_,
        "budget": search.budget(),
        "equation": str(search.equation_),
        "complexity": search.equation_.complexity,
        "symbols": {str(v.symbol): v.column for v in search.equation_.used},
        "front": search.front_.astype({"equation": str}).to_dict("records"),
    }
page.record(
    study,
    scores,
    split={name.lower(): {"rows": n, "blasts": blasts} for name, (n, blasts) in sizes.items()},
    features=features,
    engines=outcomes,
    preferred_engine=preferred,
    dropped_total_charge=dropped_total_charge,
    downwind_less_upwind_db=wind_effects_db,
)

# %% [markdown]
# ## Where we depart from the paper
#
# - We split by blast, because a blast's readings are not independent.
# - MNLR takes temperature, wind and angles through exponentials, sines and cosines, because powers
#   fail in frost, in calm air and at 0°.
# - The wind along the path is an input of its own.
# - Outside the `paper` profile the searches last minutes, not hours. That leaves rough constants,
#   so their equations are also offered reweighted and pruned.
# - Equations are screened for poles, and chosen by a rule instead of by eye.
# - Operon runs beside PySR, as a second opinion.
#
# ## On your own readings
#
# You need a row per reading with the charge per delay, the distance and the level, and a column
# that names the blast. Weather, bearing and stemming are used where you have them.
#
# ```bash
# blastkit run airblast_equations --data readings.xlsx --out airblast
# blastkit run airblast_equations --data readings.xlsx -p engines Operon --out airblast
# ```
#
# The first use of PySR downloads and compiles Julia, which takes some minutes. The second command
# does without it.
#
# ## Exercises
#
# **1.** Set `tailwind = False`, which leaves the searches with the paper's inputs. How large must
# an equation be to say the same thing? Do the searches find it?
#
# ```{admonition} Solution
# :class: dropdown
#
# $u = -v (\cos\theta \cos\alpha + \sin\theta \sin\alpha)$ takes nine nodes where $u$ took one, and
# no part of it explains much alone. Compare the wind plot before and after. Knowing some physics
# can be worth more than a longer search.
# ```
#
# **2.** In the paper's third equation, how much does the wind term change between $\beta$ = 179°
# and 181°?
#
# ```{admonition} Solution
# :class: dropdown
#
# $-0.418 / \sin 179^\circ = -24.0$ dB and $-0.418 / \sin 181^\circ = +24.0$ dB. Two degrees of
# wind move the prediction by 48 dB, a factor of 250 in pressure. No test score could show this,
# because no reading was taken there.
# ```
#
# **3.** An equation has the term $-6 \ln \mathrm{SD}$. How much quieter is a shot with half the
# charge per delay, and how does that compare with waiting for a tailwind to drop?
#
# ```{admonition} Solution
# :class: dropdown
#
# Halving $W$ multiplies SD by $2^{1/3}$, which takes off $6 \ln 2 / 3 = 1.4$ dB. With a term
# $0.8\,u$, a tailwind that drops by 2 m/s takes off 1.6 dB. Charge is a weak lever.
# ```
