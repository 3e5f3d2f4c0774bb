# ---
# jupyter:
#   blastkit:
#     profiles:
#       quick:
#         population: 8
#         iterations: 6
#         forest_trees: 20
#         svr_points: 2
#         surface_points: 6
#         search_rows: 250
#       paper:
#         search_rows: null
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: blastkit
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Ground vibration: learning from the nearest blasts
#
# How hard will the ground shake at a given distance? The classical answer is a power law. Another
# is to find the most similar past readings and average them. Which should an engineer trust, and
# where?
#
# This chapter follows *A Novel Hybrid Model for Predicting Blast-Induced Ground Vibration
# Based on k-Nearest Neighbors and Particle Swarm Optimization*. By the end you will be able to tune
# a kernel-weighted KNN model with a particle swarm, compare it with the site law, and see where it
# must not be used.

# %% tags=["parameters"]
data_file = None  # your CSV or Excel file; None uses the synthetic stand-in
sheet = None
columns = {}  # for example {"distance_m": "Range"}
units = {}  # for example {"ppv_mm_s": "in/s"}
target = None  # by default, peak particle velocity
inputs = None  # by default, every known input in the file
group = None  # by default, the blast
seed = 0
search_rows = 600  # a larger table is sampled for the searches; None uses all of it
test_share = 0.18  # 28 of 152 blasts, as in the paper
population = 50
iterations = 500
forest_trees = 2000
svr_points = 10  # along each side of the SVR grid
surface_points = 15  # values of d in the error surface

# %% tags=["hide-input"]
import warnings

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from blastkit import PSO, KernelKNNRegressor, SwarmSearchCV, load_study
from blastkit.data.published import published_scores
from blastkit.data.stand_ins import stand_in_path
from blastkit.explorers import (
    partial_dependence_explorer,
    search_replay,
    shap_explorer,
    what_if_explorer,
)
from blastkit.laws.scaling import square_root_scaled
from blastkit.metrics import score_models, score_table
from blastkit.models.attenuation import AttenuationLaw, NoAttenuationWarning
from blastkit.page import Page
from blastkit.plots import data, fit, search
from blastkit.search import Interval, best_unfitted, convergence, evaluations_table
from blastkit.validation import group_folds

# %% [markdown]
# ## The readings
#
# Peak particle velocity (PPV) is the highest speed that the ground reaches as the wave passes. The
# paper's 152 blasts are unpublished. Unless you give a file, we use a synthetic stand-in with the
# published quartiles. Which model wins on it says nothing about a real site.

# %%
path = data_file or stand_in_path("ppv_knn")
reading = {"sheet": sheet, "columns": columns, "units": units}
study = load_study(path, "ppv", target=target, inputs=inputs, group=group, **reading)
page = Page(study.synthetic)
page.data(study)

# %%
law_inputs = ["charge_per_delay_kg", "distance_m"]
study = study.with_inputs(list(dict.fromkeys(law_inputs + study.inputs)))  # the law needs both
readings = study.table[[*study.inputs, study.target]]
quartiles = readings.describe().T.drop(columns=["count", "std"])
quartiles.columns = ["Mean", "Lowest", "Lower quartile", "Median", "Upper quartile", "Highest"]
page.table(quartiles, "Note the shortest distance: the records say nothing about anything closer.")

# %%
page.figure(data.histograms(readings, "Readings"), "Where bars are low, neighbours are far apart.")

# %% [markdown]
# Several seismographs may record one shot. If its readings fell on both sides of a split, the score
# would reward memory, so the test rows and all ten folds hold whole blasts.

# %%
train, test = study.split(test_share, seed)
tuning = train.sample(search_rows, seed)
folds = group_folds(tuning.groups, 10, seed)
how = {"cv": folds, "scoring": "neg_root_mean_squared_error", "refit": False, "random_state": seed}
page.say(f"We train on {len(train)} readings in {len(folds)} folds, and test on {len(test)}.")
page.sampled(tuning, train)

# %% [markdown]
# ## The site law
#
# The US Bureau of Mines (USBM) law ties PPV to distance $R$ and charge per delay $Q$ through two
# site constants. In logarithms it is a straight line, which statsmodels fits.
#
# $$\text{PPV} = K \left(\frac{R}{\sqrt{Q}}\right)^{-b}$$

# %% tags=["hide-input"]
with warnings.catch_warnings(action="ignore", category=NoAttenuationWarning):  # said below instead
    law = AttenuationLaw("usbm").fit(train.X, train.y)
low, high = law.results_.conf_int().loc["exponent"]
page.say(
    f"K = {law.k_:.4g} {study.unit} and b = {law.exponent_:.2f} "
    f"(95% interval {low:.2f} to {high:.2f})."
)
if low <= 0:
    page.say(
        "**Warning: these readings do not clearly fall with distance.** Check the distance and "
        "charge columns. No model below can guide a blast."
    )

# %% [markdown]
# The paper prints the constants 0.051 and −2.596. We try both signs of that exponent, at its median
# charge of 4,135 kg.

# %%
distances_m = pd.Index([308, 513, 799], name="distance_m")
scaled = square_root_scaled(distances_m.to_series(), 4135)
printed = {
    f"PPV with exponent {power:+} (mm/s)": 0.051 * scaled**power for power in (2.596, -2.596)
}
page.table(
    pd.DataFrame(printed),
    "One sign gives the published range of PPV, but rising with distance. The other gives almost "
    "nothing. Neither can be used, so we fit our own constants.",
    synthetic=False,
)

# %% [markdown]
# ## Nearest neighbours
#
# KNN divides each input by its standard deviation, and measures how unlike two blasts are with the
# Minkowski exponent $d$ (`p` in the code):
#
# $$D(x, x') = \Big(\sum_j |x_j - x'_j|^{\,d}\Big)^{1/d}$$
#
# The prediction is a weighted mean of the $k$ nearest readings. With $s$ as a neighbour's distance
# over that of the $(k+1)$th, its weight is $(1-s^2)^2$ for the quartic kernel (Q), $(1-s^2)^3$ for
# the triweight (T), or $\cos(\pi s/2)$ for the cosine (C).
#
# What should the search minimise? Not the error on the training rows:

# %%
memoriser = KernelKNNRegressor(n_neighbors=1).fit(train.X, train.y)
recall = root_mean_squared_error(train.y, memoriser.predict(train.X))
page.say(
    f"With k = 1 the training RMSE is {recall:.2f} {study.unit}, because each reading is its own "
    "nearest neighbour. So the fitness has to be cross-validated."
)

# %% [markdown]
# ## A particle swarm over k and d
#
# Each particle has a position $x = (k, d)$ and a velocity $v$. It is pulled toward its own best
# position and the swarm's, by random shares $r_1$ and $r_2$:
#
# $$v \leftarrow w\,v + \varphi_1 r_1 (x_\text{own best} - x) + \varphi_2 r_2 (x_\text{best} - x),
# \qquad x \leftarrow x + v$$
#
# The swarm's settings are the paper's. The bounds on $k$ and $d$ are ours.

# %%
pso = PSO(inertia=0.9, cognitive=1.5, social=1.5, max_velocity=2)
most_neighbours = min(40, min(len(rows) for rows, _ in folds) - 1)
space = {"n_neighbors": range(1, most_neighbours + 1), "p": Interval(0.1, 3)}
size = {"population": population, "iterations": iterations}
swarms = {
    kernel: SwarmSearchCV(KernelKNNRegressor(kernel=kernel), space, optimizer=pso, **size, **how)
    for kernel in ("quartic", "triweight", "cosine")
}
found = pd.DataFrame({k: s.fit(tuning.X, tuning.y).best_params_ for k, s in swarms.items()}).T

# %% tags=["hide-input"]
found["error"] = [-swarm.best_score_ for swarm in swarms.values()]
page.table(
    found.rename(index=str.title).set_axis(["k", "d", f"CV RMSE ({study.unit})"], axis=1),
    f"The best of {population * (iterations + 1):,} evaluations for each kernel. On its own data, "
    "the paper found k from 10 to 20, and d near 0.5.",
)

# %% tags=["hide-input"]
progress = {kernel.title(): -convergence(swarm) for kernel, swarm in swarms.items()}
windows = {"The start": {k: c.loc[:20] for k, c in progress.items()}, "The whole search": progress}
settled = max((curve > 1.001 * curve.min()).sum() for curve in progress.values())
page.figure(
    search.curves(windows, "Iteration", f"Best CV RMSE ({study.unit})", sharey=True),
    f"Convergence. By iteration {settled}, every swarm was within 0.1% of its final error.",
)

# %% [markdown]
# With only two settings, we can map the whole ground that the swarm walked.

# %%
grid = space | {"p": np.linspace(0.1, 3, surface_points).round(2).tolist()}
surfaces = {}
for kernel in swarms:
    mapped = SwarmSearchCV(KernelKNNRegressor(kernel=kernel), grid, optimizer="grid", **how)
    rows = evaluations_table(mapped.fit(tuning.X, tuning.y))
    surfaces[kernel] = -rows.pivot(index="n_neighbors", columns="p", values="score")

# %%
stars = {kernel: tuple(found.loc[kernel, ["n_neighbors", "p"]]) for kernel in swarms}
page.figure(
    search.error_surfaces(surfaces, stars, study.unit),
    "Darker is better, and the star is the swarm's answer. In a wide dark valley, the exact k and "
    "d hardly matter.",
)

# %%
paths = {kernel: evaluations_table(swarm) for kernel, swarm in swarms.items()}
page.explorer(search_replay(surfaces, paths, study.unit), "Step through the iterations.")

# %% [markdown]
# ## Two benchmarks
#
# The paper also grid-searches a random forest (RF) and support vector regression (SVR) on the same
# ten folds. The forest's one setting is how many inputs each split may look at, which cannot exceed
# the number of inputs. SVR's σ is scikit-learn's `gamma`; its ranges suit a standardised target.

# %%
forest_grid = {"max_features": range(1, len(train.inputs) + 1)}
forest = SwarmSearchCV(RandomForestRegressor(forest_trees), forest_grid, optimizer="grid", **how)
svr = TransformedTargetRegressor(
    make_pipeline(StandardScaler(), SVR()), transformer=StandardScaler()
)
svr_grid = {
    "regressor__svr__gamma": np.linspace(0.1, 1, svr_points).round(2),
    "regressor__svr__C": np.linspace(50, 100, svr_points).round(1),
}
machine = SwarmSearchCV(svr, svr_grid, optimizer="grid", **how)
tuned = {"RF": forest.fit(tuning.X, tuning.y), "SVR": machine.fit(tuning.X, tuning.y)}

# %% tags=["hide-input"]
by_inputs = -evaluations_table(forest).set_index("max_features")["score"]
page.table(
    by_inputs.rename_axis("Inputs offered at each split").to_frame(f"CV RMSE ({study.unit})"),
    f"The forest's grid, with {forest_trees:,} trees.",
)
by_cost = -evaluations_table(machine).pivot(index="gamma", columns="C", values="score")
costs = {f"C = {cost:g}": by_cost[cost] for cost in by_cost.columns[:: max(1, svr_points // 3)]}
page.figure(
    search.curves({"": costs}, "Kernel parameter, σ", f"CV RMSE ({study.unit})"),
    "The SVR grid. A best value at the edge of a range suggests looking beyond it.",
)

# %% [markdown]
# ## The test
#
# Two different numbers go by the name $R^2$. The usual one compares the errors with the variance of
# the measurements. The squared correlation forgives any bias or wrong slope, so it is never lower.

# %%
tuned |= {f"PSO-KNN-{kernel[0].upper()}": swarm for kernel, swarm in swarms.items()}
models = {"USBM": law} | {name: best_unfitted(s).fit(train.X, train.y) for name, s in tuned.items()}
splits = {"train": (train.X, train.y), "test": (test.X, test.y)}
scores = score_models(models, splits, ["RMSE", "R2", "r2_correlation", "MAE"])
page.table(score_table(scores, "train", study.unit), "Training scores.")
page.table(score_table(scores, "test", study.unit), "Test scores: the ones to believe.")

# %% [markdown]
# Which does the paper report? For the usual $R^2$, $\text{RMSE}^2 / (1 - R^2)$ is the variance of
# the test set, and must be the same for every model.

# %%
paper = score_table(published_scores("ppv_knn"), "test")
paper["Implied variance"] = paper["RMSE"] ** 2 / (1 - paper["R²"])
page.table(
    paper,
    "The paper's test scores on its own data, in mm/s. The implied variances differ, so its R² is "
    "probably the squared correlation.",
    synthetic=False,
)

# %% [markdown]
# A model can score well and still miss the few high readings that decide whether a limit is met.

# %%
page.figure(
    fit.measured_against_predicted(models, splits, study.target),
    "A point under the dashed line shook harder than predicted. Look at the top right.",
)

# %%
page.figure(
    fit.row_by_row(models, test.X, test.y, study.target),
    "The test readings one by one, with each model's prediction.",
)

# %% [markdown]
# ## Closer than any record
#
# A weighted mean can never exceed the largest reading behind it, and neither can a forest. Limits
# are broken close to the shot, where records are thinnest.

# %%
best_knn = max((n for n in tuned if "KNN" in n), key=lambda name: tuned[name].best_score_)
shown = {name: models[name] for name in (best_knn, "USBM", "RF", "SVR")}
page.figure(
    fit.response_curves(shown, train.X, train.y, "distance_m", study.target),
    "Predictions against distance, with the other inputs at their medians. In the grey on the "
    "left, only the law has a physical reason to keep rising.",
)

# %% [markdown]
# ## Explore the models
#
# Compare how each model shares out a prediction, and how it answers a change of charge or distance.

# %%
page.explorer(shap_explorer(shown, train.X, study.targets), "What moved each prediction.")

# %%
page.explorer(
    partial_dependence_explorer(shown, train.X, study.targets),
    "More charge should never mean less vibration. See which models agree.",
)

# %%
page.explorer(
    what_if_explorer(shown, train.X, study.targets, limit=float(train.y.quantile(0.75))),
    "Move a blast's inputs. The example limit is the upper quartile of the training readings.",
)

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
rmse = scores.query("split == 'test' and metric == 'RMSE'").set_index("model")["value"]
near = train.X.median().to_frame().T.assign(distance_m=train.X["distance_m"].min() / 2)
at_half = {name: float(model.predict(near)[0]) for name, model in shown.items()}
page.say(
    f"- Cross-validation chose {best_knn} among the kernels. Its test RMSE is "
    f"{rmse[best_knn]:.2f} {study.unit}, and the law's is {rmse['USBM']:.2f} {study.unit}.\n"
    f"- The three kernels' cross-validated errors differ by {np.ptp(found['error']):.3f} "
    f"{study.unit}.\n"
    f"- At half the shortest recorded distance, the law predicts {at_half['USBM']:.0f} "
    f"{study.unit} and KNN {at_half[best_knn]:.0f} {study.unit}."
)
page.record(
    study,
    scores,
    law={"k": law.k_, "exponent": law.exponent_, "attenuates": low > 0},
    best_knn=best_knn,
    best_settings={name: result.best_params_ for name, result in tuned.items()},
    engines={name: result.engine_ for name, result in tuned.items()},
    at_half_the_shortest_distance=at_half,
)

# %% [markdown]
# All of these predict a typical reading, which about half of all blasts exceed. For a bound that a
# charge can be designed to, use `blastkit fit`.
#
# ## Where we depart from the paper
#
# - The swarm's fitness is cross-validated, and splits keep each blast whole.
# - We fit the site law afresh, and report both kinds of $R^2$.
# - The forest's grid stops at the number of inputs; the paper's runs to 50.
#
# ## Run it on your own readings
#
# Your file needs distance, charge per delay and PPV, each with its unit, and a blast ID if a shot
# has several readings.
#
# ```bash
# blastkit run ppv_knn --data shots.xlsx --out ppv-study
# ```
#
# ## Exercises
#
# **1.** Compare each swarm's best error with the lowest point of its surface. How many evaluations
# did each take?
#
# ```{admonition} Solution
# :class: dropdown
# Compare `found["error"]` with `surfaces["triweight"].min().min()`. The grid takes about a
# fortieth of the evaluations. With two settings, a swarm has little to add.
# ```
#
# **2.** Would KNN do better on the logarithm of PPV, close to the shot?
#
# ```{admonition} Solution
# :class: dropdown
# No. A mean of logarithms still lies within the recorded range. To extrapolate, a model needs a
# trend: let the law carry it, and let KNN learn only the law's errors.
# ```
