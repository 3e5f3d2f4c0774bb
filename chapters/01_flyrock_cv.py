# ---
# jupyter:
#   blastkit:
#     profiles:
#       quick:
#         population: 4
#         iterations: 2
#         grid_trees: [10]
#         max_trees: 60
#         explained_rows: 15
#         search_rows: 250
#       paper:
#         search_rows: null
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: blastkit
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Flyrock: choosing folds, then tuning
#
# How far will the next blast throw rock, and what should change if that is too far? A quarry has
# perhaps a hundred blasts to learn from. With so few, the way we *test* a model moves its score
# as much as the way we tune it.
#
# This chapter follows *A Rigorous Evaluation of Metaheuristically Optimized Machine
# Learning Models for Blast-Induced Flyrock Prediction*. By the end you will be able to choose a
# cross-validation strategy, tune three models with two swarm optimizers, say how sure their
# scores are, and use the best of them to redesign a blast.
#
# The cell below holds everything you can change. The paper does not give its test share, grids,
# bounds or search size, so those values are ours.

# %% tags=["parameters"]
data_file = None  # your CSV or Excel file; None uses the synthetic stand-in
sheet = None
columns = {}  # for example {"flyrock_m": "Throw"}
units = {}  # for example {"flyrock_m": "ft"}
target = None  # by default, flyrock distance
inputs = None  # by default, every known input in the file
group = None  # by default, the blast
seed = 0
search_rows = 600  # a larger table is sampled for the searches; None uses all of it
test_share = 0.2
keep_inputs = 5
grid_trees = [100, 200]
max_trees = 500
population = 20
iterations = 30
explained_rows = 120
limit_m = None  # for the redesign; by default, the upper quartile of the training throws

# %% tags=["hide-input"]
from time import perf_counter

import numpy as np
import pandas as pd
from scipy.stats import loguniform
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from blastkit import SwarmSearchCV, load_study
from blastkit.data.stand_ins import stand_in_path
from blastkit.design.redesign import redesign
from blastkit.explain import sample_rows, shap_values
from blastkit.explorers import partial_dependence_explorer, shap_explorer, what_if_explorer
from blastkit.laws.flyrock import record_zones_m
from blastkit.metrics import r2_interval, score_models, score_table
from blastkit.page import Page
from blastkit.plots import data, explain, fit, importance, search
from blastkit.quantities import in_words
from blastkit.search import best_unfitted, convergence, fold_scores, settings_text
from blastkit.validation import group_folds, selection_score

# %% [markdown]
# ## The blasts
#
# The paper's 111 blasts are unpublished. Unless you give a file, we use a synthetic stand-in with
# the same ranges, means, spreads and main correlations. It teaches the method, and says nothing
# about any real quarry.

# %%
path = data_file or stand_in_path("flyrock_cv")
reading = {"sheet": sheet, "columns": columns, "units": units}
study = load_study(path, "flyrock", target=target, inputs=inputs, group=group, **reading)
page = Page(study.synthetic)
page.data(study)

# %%
blasts = study.table[[*study.inputs, study.target]]
statistics = blasts.agg(["mean", "std", "min", "max", "skew"]).T
statistics.columns = ["Mean", "SD", "Lowest", "Highest", "Skewness"]
page.table(statistics, "The range of each input is also the range in which the models can be used.")

# %%
r = blasts.corr()[study.target].drop(study.target)
page.figure(
    data.correlation_matrix(blasts),
    f"Read the bottom row first: {in_words([r.abs().idxmax()])} has the strongest linear link with "
    f"the target (r = {r[r.abs().idxmax()]:.2f}). Inputs that are strongly linked to each other "
    "will share the credit in every analysis below.",
)

# %% [markdown]
# We put the test blasts away now. They take no part in choosing inputs, folds, settings or the
# final model.

# %%
train, test = study.split(test_share, seed)
page.say(f"We train on {len(train)} rows and test on {len(test)}.")
tuning = train.sample(search_rows, seed)
page.sampled(tuning, train)

# %% [markdown]
# ## Which inputs matter?
#
# Correlation sees only straight lines, so the paper asks a random forest in two ways. *Impurity
# importance* is each input's share of the forest's splitting. *Permutation importance* is how much
# the error grows when an input is shuffled. We measure the second on held-out folds of the training
# rows, because a forest can recall its own rows from pure noise.

# %%
forest = RandomForestRegressor(max(grid_trees), random_state=seed)
rmse = "neg_root_mean_squared_error"
rises = []
for fitted, held in group_folds(tuning.groups, 3, seed):
    forest.fit(tuning.X.iloc[fitted], tuning.y.iloc[fitted])
    rows = tuning.X.iloc[held], tuning.y.iloc[held]
    rises.append(permutation_importance(forest, *rows, scoring=rmse, random_state=seed))

# %%
ranking = pd.DataFrame(index=train.inputs)
ranking["Impurity importance"] = forest.fit(tuning.X, tuning.y).feature_importances_
ranking[f"Rise in RMSE when shuffled ({study.unit})"] = np.mean(
    [rise.importances_mean for rise in rises], axis=0
)
page.figure(importance.importance_bars(ranking), "An input that is low on both can be left out.")

# %%
kept = ranking.rank().mean(axis=1).nlargest(keep_inputs).index.tolist()
train, tuning, test = (rows.with_inputs(kept) for rows in (train, tuning, test))
page.say(f"By their average rank on the two measures, we keep {in_words(kept)}.")

# %% [markdown]
# ## Six ways to cross-validate
#
# There are three models: a random forest (RF), extra trees (ET), whose split points are random,
# and support vector regression (SVR). Only SVR cares about scale. Its scaler sits in a pipeline,
# so it is fitted afresh inside each fold.

# %%
estimators = {
    "RF": RandomForestRegressor(),
    "ET": ExtraTreesRegressor(),
    "SVR": make_pipeline(StandardScaler(), SVR()),
}
forest_grid = {
    "n_estimators": grid_trees,
    "max_depth": [5, 10, 20],
    "min_samples_split": [2, 5],
    "min_samples_leaf": [1, 2],
    "max_features": ["log2", None],
}
svr_grid = {"svr__C": [1, 10, 100], "svr__gamma": [0.01, 0.1]}
grids = {"RF": forest_grid, "ET": forest_grid, "SVR": svr_grid}

# %% [markdown]
# Each strategy scores every point of a model's grid. The paper then rewards a high mean $R^2$ and
# penalises its spread between folds, both averaged over the grid:
#
# $$\text{selection score} = \overline{R^2} - \overline{\mathrm{SD}}_\text{fold}$$

# %%
strategies = {f"{k}-fold": group_folds(tuning.groups, k, seed) for k in (3, 5, 7, 10)}
strategies |= {f"{k}-fold, 5 repeats": group_folds(tuning.groups, k, seed, 5) for k in (3, 5)}
arrays = tuning.X.to_numpy(), tuning.y.to_numpy()  # scikit-learn checks these faster than tables
comparison = {}
for name, estimator in estimators.items():
    for strategy, folds in strategies.items():
        grid = SwarmSearchCV(estimator, grids[name], optimizer="grid", cv=folds, scoring="r2")
        grid.set_params(refit=False, random_state=seed).fit(*arrays)
        comparison[name, strategy] = selection_score(fold_scores(grid))

# %%
comparison = pd.DataFrame(comparison).T
chosen = {name: comparison.loc[name, "Selection score"].idxmax() for name in estimators}
page.table(comparison, "Each model goes on with the strategy that has its highest selection score.")

# %% tags=["hide-input"]
spread = comparison["Mean fold SD"].groupby(level=1).mean()
page.say(
    "The choices are " + "; ".join(f"{how} for {name}" for name, how in chosen.items()) + ". "
    f"The spread between folds averages {spread['3-fold']:.3f} with three folds and "
    f"{spread['10-fold']:.3f} with ten."
)

# %% [markdown]
# That spread needs care. A small fold gives a noisy $R^2$ however steady the model is, so the score
# tends to favour few folds. It says more about the size of a fold than about the model.
#
# ## Tuning with swarms
#
# A swarm optimizer moves a population of candidate settings toward a lower cross-validated RMSE,
# and keeps a move only if it helps. The *secretary bird* algorithm (SBOA) first steps along the
# difference between two random members, then circles the best member, then leaps around it. The
# *spider-tailed horned viper* (STHVO) steps toward any member that is no worse, then tries a
# random step that shrinks with the iteration $t$:
#
# $$x' = x + \left(1 - 2\sin\frac{\pi r}{2}\right)\frac{\text{upper} - \text{lower}}{t},
# \qquad r \sim U(0, 1)$$
#
# Our bounds contain every optimum that the paper reports. With five inputs, `sqrt` and `log2` both
# offer two of them at each split, so they are one setting.

# %%
forest_space = {
    "n_estimators": range(50, max_trees + 1),
    "max_depth": range(2, 21),
    "min_samples_split": range(2, 11),
    "min_samples_leaf": range(1, 6),
    "max_features": ["sqrt", "log2", None],
}
svr_space = {
    "svr__C": loguniform(0.1, 1000),
    "svr__epsilon": loguniform(0.01, 2),
    "svr__gamma": loguniform(0.001, 1),
}
spaces = {"RF": forest_space, "ET": forest_space, "SVR": svr_space}

# %% [markdown]
# As a yardstick, Bayesian optimization (Optuna) tunes ET with the same number of evaluations.

# %%
runs = {f"{m}-{o}": (m, o.lower()) for m in ("ET", "RF", "SVR") for o in ("SBOA", "STHVO")}
runs["ET-Bayesian"] = ("ET", "optuna")
budget = {"population": population, "n_iter": population * (1 + 2 * iterations)}
searches, seconds = {}, {}
for run, (name, optimizer) in runs.items():
    tuner = SwarmSearchCV(estimators[name], spaces[name], optimizer=optimizer, **budget)
    tuner.set_params(cv=strategies[chosen[name]], scoring=rmse, refit=False, random_state=seed)
    started = perf_counter()
    searches[run], seconds[run] = tuner.fit(*arrays), perf_counter() - started

# %% tags=["hide-input"]
tuned = pd.DataFrame(
    {
        "Best settings": {run: settings_text(s.best_params_) for run, s in searches.items()},
        f"CV RMSE ({study.unit})": {run: -s.best_score_ for run, s in searches.items()},
        "Time (s)": pd.Series(seconds).round(1),
    }
)
page.table(
    tuned,
    f"Each search made {budget['n_iter']:,} evaluations. The forests grow their trees once and "
    "share them between candidates; the paper's forest searches took 337 to 797 s.",
)

# %% tags=["hide-input"]
progress = {
    name: {run: -convergence(s) for run, s in searches.items() if "-S" in run and name in run}
    for name in estimators
}
page.figure(
    search.curves(progress, "Iteration", f"Best CV RMSE ({study.unit})"),
    "Convergence. Check the vertical scale: it shows how much the search gained over its first, "
    "random population.",
)

# %% [markdown]
# ## Choosing one model
#
# The searches may use different folds, so their scores need not compare. The paper picks its winner
# by test score, which makes that score a little optimistic. We pick by error on one common set of
# training folds, and keep those held-out errors for later.

# %%
models = {run: best_unfitted(s).fit(train.X, train.y) for run, s in searches.items()}
common_folds = group_folds(tuning.groups, 5, seed + 1)
errors = {
    run: tuning.y - cross_val_predict(model, *arrays, cv=common_folds)
    for run, model in models.items()
}
best = min(errors, key=lambda run: np.mean(errors[run] ** 2))
page.say(f"We go on with **{best}**.")

# %% [markdown]
# ## The test
#
# RMSE and MAE are typical misses in the target's unit, and MAPE in percent. VAF is $R^2$ without
# the penalty for a constant bias. NSE is $R^2$ under another name; we show it because the paper
# does.

# %%
splits = {"train": (train.X, train.y), "test": (test.X, test.y)}
scores = score_models(models, splits, ["R2", "RMSE", "MAE", "MAPE", "VAF", "NSE"])
page.table(
    score_table(scores, "test", study.unit),
    "Test scores. On its own data, the paper reports R² of 0.93 for ET-SBOA and 0.89 for "
    "ET-Bayesian.",
)

# %%
page.figure(
    fit.score_bars(scores.query("metric in ['R2', 'RMSE', 'MAPE']"), study.unit),
    "Training beside test scores. A forest nearly recalls its training rows, so judge by the test.",
)

# %%
hybrids = {run: model for run, model in models.items() if run != "ET-Bayesian"}
page.figure(
    fit.measured_against_predicted(hybrids, splits, study.target),
    "A point under the dashed line is a blast that threw farther than predicted.",
)

# %% [markdown]
# A test set this small gives a rough score. Resampling its blasts with replacement shows how
# rough.

# %%
test_r2 = score_table(scores, "test")[["R²"]]
test_r2[["Low", "High"]] = [
    r2_interval(test.y, model.predict(test.X), test.groups, seed=seed) for model in models.values()
]
page.figure(
    fit.intervals(test_r2, "Test R² with its 95% bootstrap interval"),
    f"The models' scores span {np.ptp(test_r2['R²']):.2f}, and a typical interval is "
    f"{(test_r2['High'] - test_r2['Low']).median():.2f} wide.",
)

# %% [markdown]
# A score hides the direction of the misses, and for flyrock only one direction hurts anyone.

# %%
page.figure(
    fit.residuals(models, test.X, test.y, study.unit),
    "Test residuals. The right-hand side is the dangerous one: rock flew farther than predicted.",
)

# %% [markdown]
# A Taylor diagram shows at once how well a model follows the ups and downs, and how large it makes
# them.

# %%
page.figure(
    fit.taylor_diagram(models, test.X, test.y, study.unit),
    "Taylor diagram of the test rows. Nearer the star is better, and the dotted arcs give the "
    "centred RMS error. A model nearer the origin than the star understates the extremes.",
)

# %% [markdown]
# ## What drives a prediction?
#
# A SHAP value is one input's share of the gap between a blast's prediction and the average one.
# It describes the model, which knows only what went together in the records. It does not prove a
# cause.

# %%
explanation = shap_values(models[best], sample_rows(train.X, explained_rows), train.X)
influence = pd.Series(np.abs(explanation.values).mean(axis=0), kept).sort_values(ascending=False)
page.figure(
    explain.shap_summary(explanation, study.unit),
    f"Each dot is a training blast, explained by {best}. Where yellow dots lie to the right, more "
    "of that input goes with a longer throw.",
)

# %%
top = influence.index.tolist()
pairs = [(name, top[(place + 1) % len(top)]) for place, name in enumerate(top[:2])]
page.figure(
    explain.shap_dependence(explanation, pairs, study.unit),
    "The leading inputs, each coloured by the next. Colours that change from top to bottom at one "
    "value suggest an interaction; colours that change from left to right are only correlation.",
)

# %%
family_best = [
    min((r for r in runs if runs[r][0] == m), key=lambda r: np.mean(errors[r] ** 2))
    for m in estimators
]
shown = {run: models[run] for run in dict.fromkeys([best, *family_best])}
page.explorer(shap_explorer(shown, train.X, study.targets), "Choose a model and a blast.")

# %%
page.explorer(
    partial_dependence_explorer(shown, train.X, study.targets),
    "The average prediction as one input moves. Trust it only where the rug shows data.",
)

# %% [markdown]
# ## Predict, compare, redesign
#
# The paper compares a prediction with a limit and changes the design until it passes. We add two
# safeguards. About half of all blasts throw farther than predicted, so we add a margin that covered
# 95% of the held-out training errors. And inputs move only in the physically safer direction (more
# burden or stemming, less explosive), whatever the model would reward.

# %%
margin = errors[best].quantile(0.95, interpolation="higher")
limit = train.y.quantile(0.75) if limit_m is None else limit_m
with_margin = pd.Series(models[best].predict(test.X) + margin, test.X.index)
page.say(
    f"The margin is {margin:.0f} {study.unit}. With it, {(test.y <= with_margin).sum()} of the "
    f"{len(test)} test rows are covered. The limit for this example is {limit:.0f} {study.unit}."
)

# %% [markdown]
# As the plan, we take the test blast that is predicted to throw farthest.

# %%
plan = test.X.loc[with_margin.idxmax()]
outcome = redesign(lambda plans: models[best].predict(plans) + margin, plan, limit, train.X)
page.say(f"With its margin, the plan reaches {outcome.before:.0f} {study.unit}. {outcome.summary}")

# %% [markdown]
# Each proposed value lies within the records, but their combination may never have been fired. A
# large change is a reason to approach it in steps, and to check the fragmentation too.

# %%
page.explorer(
    what_if_explorer(shown, train.X, study.targets, limit=float(limit)),
    "Move a blast's inputs yourself. These predictions carry no margin.",
)

# %% [markdown]
# ## Three risk zones
#
# The paper's zones use the records alone: the mean throw, the longest, and twice the longest. They
# describe the past. To clear people from a planned shot, use the blast design chapter, which also
# applies the flyrock laws.

# %%
zones = record_zones_m(study.y)
page.figure(
    data.zone_rings(zones),
    f"{(study.y > zones.iloc[0]).mean():.0%} of the recorded blasts threw rock beyond zone 1.",
)

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
on_test = scores.query("split == 'test'").pivot(index="model", columns="metric", values="value")
r2, low, high = test_r2.loc[best]
page.say(
    f"- {best} was chosen on the training rows. On the test rows its RMSE is "
    f"{on_test.loc[best, 'RMSE']:.1f} {study.unit} and its R² {r2:.2f} ({low:.2f} to {high:.2f}).\n"
    f"- That interval holds the scores of {test_r2['R²'].between(low, high).sum()} of the "
    f"{len(models)} models.\n"
    f"- Its predictions move most with {in_words(top[:2])}."
)
page.record(
    study,
    scores,
    selected_inputs=kept,
    strategies=chosen,
    best_model=best,
    best_settings={run: s.best_params_ for run, s in searches.items()},
    engines={run: s.engine_ for run, s in searches.items()},
    r2_intervals=test_r2.reset_index(),
    margin=margin,
    redesign={"limit": limit, "found": outcome.found, "summary": outcome.summary},
    zones_m=zones.to_dict(),
)

# %% [markdown]
# ## Where we depart from the paper
#
# - The final model is chosen on training folds, and scaling is fitted inside each fold.
# - Permutation importance is measured on held-out folds.
# - The redesign adds a margin, and moves inputs only toward safety and within the records.
# - SBOA's escape step uses normal draws, as the paper says. The algorithm's reference
#   implementation uses uniform ones.
#
# ## Run it on your own blasts
#
# Your file needs the flyrock distance and at least one design input, each with its unit.
#
# ```bash
# blastkit check blasts.xlsx --hazard flyrock
# blastkit run flyrock_cv --data blasts.xlsx -p limit_m 150 --out flyrock-study
# ```
#
# ## Exercises
#
# **1.** Run the chapter with `seed` set to 1, 2 and 3. Does the same model win?
#
# ```{admonition} Solution
# :class: dropdown
# Seldom. The seed changes the split, and the intervals above are usually wider than the gaps
# between the models. A ranking from one small split is weak evidence.
# ```
#
# **2.** Suppose a model's errors are the same in every fold. Why does its fold $R^2$ still vary?
#
# ```{admonition} Solution
# :class: dropdown
# $R^2 = 1 - \text{MSE} / \text{variance}$, and the variance is that of the fold's own throws. With
# nine blasts in a fold, that variance changes a great deal from fold to fold.
# ```
#
# **3.** On some sites, blasts with more stemming threw *farther*. How can that be, and what would
# a redesign without our safeguard advise?
#
# ```{admonition} Solution
# :class: dropdown
# Larger holes get both more stemming and more explosive. A model may credit the stemming, and an
# unguarded search would then advise less of it, which is dangerous.
# ```
