# ---
# jupyter:
#   blastkit:
#     profiles:
#       quick:
#         population: 4
#         iterations: 2
#         grid_trees: [10]
#         max_trees: 60
#         repeats: 1
#         nested_evaluations: 4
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

# %% [markdown]
# This chapter follows [*A Rigorous Evaluation of Metaheuristically Optimized Machine Learning
# Models for Blast-Induced Flyrock Prediction*](../book/bibliography.md#rigorous). By the end you
# will be able to choose a [cross-validation](../book/glossary.md#cross-validation) strategy, tune
# three models with two swarm optimizers, check whether any of them beats a straight line, and use
# the winner to redesign a blast. The [primer](../book/primer.md) explains the blasting terms.
#
# The parameters hold everything you can change. The paper does not give its test share, grids,
# bounds or search size, so those values are ours.

# %% tags=["parameters"]
data_file = None  # your CSV or Excel file; None uses the bundled table
sheet = None
columns = {}  # for example {"flyrock_m": "Throw"}
units = {}  # for example {"flyrock_m": "ft"}
ignore = []  # headers of columns that hold no measurement
encoding = None  # of a CSV file, if not UTF-8; for example "cp1254"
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
repeats = 3  # of the five-fold comparison
nested_evaluations = 30  # for each search inside that comparison
explained_rows = 120
limit_m = None  # for the redesign; by default, the upper quartile of the training rows

# %%
from time import perf_counter

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
import shap
import statsmodels.api as sm
from scipy.stats import loguniform
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.feature_selection import SelectFromModel
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from blastkit import SwarmSearchCV, load_study, page
from blastkit.comparison import compare_models
from blastkit.data.splits import group_folds
from blastkit.data.stand_ins import stand_in_path
from blastkit.design.redesign import redesign
from blastkit.explain import RecordedInputs
from blastkit.explorers import partial_dependence_explorer, shap_explorer, what_if_explorer
from blastkit.kept_model import KeptModel
from blastkit.laws.flyrock import record_zones_m
from blastkit.metrics import r2_interval, score_models, score_table
from blastkit.plots import evaluation
from blastkit.plots.comparison import against_best
from blastkit.vocabulary.formatting import figures
from blastkit.vocabulary.quantities import in_words

page.setup()

# %% [markdown]
# ## The blasts

# %%
path = data_file or stand_in_path("flyrock_cv")
reading = {"sheet": sheet, "columns": columns, "units": units}
reading |= {"ignore": ignore, "encoding": encoding}
study = load_study(path, "flyrock", target=target, inputs=inputs, group=group, **reading)
unit = study.unit or "units"
page.data(study)

# %% tags=["hide-input"]
if data_file is None:
    page.say(
        "The paper's 111 blasts are unpublished, so this table was generated with the same ranges, "
        "means, spreads and main correlations. It teaches the method, and says nothing about any "
        "real quarry.",
        synthetic=False,
    )

# %% Summary of the blasts
blasts = study.table[[*study.inputs, study.target]]
statistics = blasts.agg(["mean", "std", "min", "max", "skew"]).T
statistics.set_axis(["Mean", "SD", "Lowest", "Highest", "Skewness"], axis="columns")

# %% [markdown]
# The models below know nothing outside these ranges.

# %% Correlations
evaluation.correlations(blasts)

# %% [markdown]
# Read the bottom row first: it gives Pearson's $r$ between each input and the target. Inputs that
# are strongly linked to each other will share the credit in every analysis below.
#
# We put the test blasts away now. They take no part in choosing inputs, folds, settings or the
# winner.

# %%
train, test = study.split(test_share, seed)
tuning = train.sample(search_rows, seed)
n_jobs = -1 if len(tuning) > 200 else None  # on fewer rows, starting workers costs more
race = {"keep_share": 0.1, "first_fold_rows": 200} if len(tuning) > 200 else {}

# %% tags=["hide-input"]
page.sampled(tuning, train)
page.say(f"We train on {len(train)} rows and test on {len(test)}.")
if race:
    page.say(
        f"To save time, the swarms try each candidate on one fold of {race['first_fold_rows']} "
        f"training rows at most, and only the best {race['keep_share']:.0%} on the other folds."
    )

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
for seen, unseen in group_folds(tuning.groups, 3, seed):
    fitted = clone(forest).fit(tuning.X.iloc[seen], tuning.y.iloc[seen])
    held_out = tuning.X.iloc[unseen], tuning.y.iloc[unseen]
    rises.append(permutation_importance(fitted, *held_out, scoring=rmse, random_state=seed))

# %% Importance of the inputs
measures = {
    "Impurity importance": clone(forest).fit(tuning.X, tuning.y).feature_importances_,
    f"Rise in RMSE when shuffled ({unit})": np.mean([x.importances_mean for x in rises], axis=0),
}
importance = pd.DataFrame(measures, index=train.inputs)
ranked = importance.rank().mean(axis=1).sort_values(ascending=False, kind="stable").index
fig, axes = plt.subplots(1, 2, sharey=True, figsize=(7.2, 1 + 0.3 * len(ranked)))
for ax, measure in zip(axes, importance, strict=True):
    sns.barplot(importance[measure][ranked], orient="h", ax=ax)

# %% [markdown]
# An input that is low on both measures can be left out.

# %%
kept = ranked[:keep_inputs].tolist()
X_train, X_test = train.X[kept], test.X[kept]
X_tune, y_tune = tuning.X[kept].to_numpy(), tuning.y.to_numpy()

# %%
page.say(f"By their average rank, we keep {page.literal(in_words(kept))}.")

# %% [markdown]
# ## Six ways to cross-validate
#
# There are three models: a random forest (RF), extra trees (ET), whose split points are random,
# and [support vector regression](../book/glossary.md#svr) (SVR). Only SVR cares about scale. Its
# scaler sits in a pipeline, so it is fitted afresh inside each fold.

# %%
estimators = {
    "RF": RandomForestRegressor(random_state=seed),
    "ET": ExtraTreesRegressor(random_state=seed),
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
#
# `SwarmSearchCV` is used like scikit-learn's `GridSearchCV`. It is
# [faster](../book/tuning.md), because candidates share their trees. `group_folds` is a shuffled
# `GroupKFold`, which keeps each blast in one fold.


# %%
def selection_score(cv_results):
    mean, spread = np.mean(cv_results["mean_test_score"]), np.mean(cv_results["std_test_score"])
    return {"Mean R²": mean, "Mean fold SD": spread, "Selection score": mean - spread}


strategies = {f"{k}-fold": group_folds(tuning.groups, k, seed) for k in (3, 5, 7, 10)}
strategies |= {f"{k}-fold, 5 repeats": group_folds(tuning.groups, k, seed, 5) for k in (3, 5)}

# %% Selection scores
grid_scores = {}
for name, estimator in estimators.items():
    for strategy, folds in strategies.items():
        grid = SwarmSearchCV(estimator, grids[name], optimizer="grid", cv=folds, scoring="r2")
        grid.set_params(refit=False, n_jobs=n_jobs).fit(X_tune, y_tune)
        grid_scores[name, strategy] = selection_score(grid.cv_results_)
selection = pd.DataFrame(grid_scores).T
selection

# %%
chosen = {name: selection.loc[name, "Selection score"].idxmax() for name in estimators}

# %% tags=["hide-input"]
fold_sd = selection["Mean fold SD"].groupby(level=1).mean()
page.say(
    "Each model goes on with the strategy that scores highest: "
    + "; ".join(f"{how} for {name}" for name, how in chosen.items())
    + f". The spread between folds averages {figures(fold_sd['3-fold'], 2)} with three folds and "
    f"{figures(fold_sd['10-fold'], 2)} with {len(strategies['10-fold'])}."
)

# %% [markdown]
# That spread needs care. A small fold gives a noisy $R^2$ however steady the model is, so the score
# tends to favour few folds. It says more about the size of a fold than about the model.
#
# ## Tuning with swarms
#
# A [swarm optimizer](../book/glossary.md#swarm-optimizer) moves a population of candidate settings
# toward a lower cross-validated RMSE. The [*secretary bird*
# algorithm](../book/bibliography.md#fu2024) (SBOA) first steps along the difference between two
# random members, then circles the best member, then leaps around it. The [*spider-tailed horned
# viper*](../book/bibliography.md#hamadneh) (STHVO) steps toward any member that is no worse, then
# tries a random step that shrinks with the iteration $t$:
#
# $$x' = x + \left(1 - 2\sin\frac{\pi r}{2}\right)\frac{\text{upper} - \text{lower}}{t},
# \qquad r \sim U(0, 1)$$
#
# Both keep a move only if it helps. With `max_trees` at 500, our bounds contain every optimum that
# the paper reports.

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
budget = {"population": population, "n_iter": population * (1 + 2 * iterations), "n_jobs": n_jobs}
searches, seconds = {}, {}
for run, (name, optimizer) in runs.items():
    search = SwarmSearchCV(estimators[name], spaces[name], optimizer=optimizer, **budget, **race)
    search.set_params(cv=strategies[chosen[name]], scoring=rmse, refit=False, random_state=seed)
    started = perf_counter()
    searches[run] = search.fit(X_tune, y_tune)
    seconds[run] = perf_counter() - started

# %% Best settings and run times
settings = pd.DataFrame({run: search.best_params_ for run, search in searches.items()})
settings.loc[f"CV RMSE ({unit})"] = [-search.best_score_ for search in searches.values()]
settings.loc["Time (s)"] = seconds
settings.rename(index=lambda name: name.removeprefix("svr__"))

# %% [markdown]
# A dash marks a setting that a model lacks; for `max_features`, it means that each split may look
# at every input. The CV RMSE flatters every search, since it is the lowest of many noisy scores.
#
# The paper's Table 4 gives 337 and 572 s for ET-SBOA and ET-STHVO, 797 and 393 s for RF, and 10 and
# 17 s for SVR. Its computer and its search size are not ours, so read only the order of magnitude.

# %% Convergence of the swarms
fig, axes = plt.subplots(1, 3, figsize=(7.2, 2.8))
for ax, name in zip(axes, estimators, strict=True):
    for optimizer, dashes in (("SBOA", "-"), ("STHVO", "--")):
        steps = pd.DataFrame(searches[f"{name}-{optimizer}"].cv_results_)
        best_so_far = -steps.groupby("iteration")["mean_test_score"].max().cummax().ffill()
        best_so_far.plot(ax=ax, style=dashes, label=optimizer, title=name, xlabel="Iteration")
axes[0].set_ylabel(f"Best CV RMSE ({unit})")
axes[0].legend()

# %% [markdown]
# Check the vertical scales: they show how much each search gained over its first, random
# population. [Chapter 6](06_optimizers.ipynb) asks whether the choice of optimizer matters.
#
# ## Choosing the winner
#
# The paper names the model with the best test score. But one split is luck as much as skill, and
# tuned models may do no better than simple ones. So we compare the three learners with two
# baselines, the training **Mean** and **Linear** least squares, on repeated folds of the training
# rows.
#
# The cross-validation is [nested](../book/glossary.md#nested-cross-validation): inside each fold, a
# forest picks the inputs and a short search picks the settings, so that no choice has seen the rows
# that score it.

# %%
small_forests = forest_space | {"n_estimators": [min(grid_trees)], "min_samples_leaf": [1, 3]}
short = {"population": 6, "n_iter": nested_evaluations, "cv": 3, "scoring": rmse, **race}
learners = {
    "RF": SwarmSearchCV(estimators["RF"], small_forests, **short),
    "ET": SwarmSearchCV(estimators["ET"], small_forests, **short),
    "SVR": SwarmSearchCV(estimators["SVR"], svr_space, **short),
    "Linear": LinearRegression(),
}
select = SelectFromModel(RandomForestRegressor(20), max_features=len(kept), threshold=-np.inf)
contenders = {name: make_pipeline(select, learner) for name, learner in learners.items()}

# %% Held-out errors on which the winner was chosen
repeated = group_folds(tuning.groups, 5, seed, repeats)
rows = tuning.X.to_numpy(), tuning.y.to_numpy(), tuning.groups
comparison = compare_models(contenders, *rows, cv=repeated, seed=seed, n_jobs=n_jobs)
comparison.table(unit)

# %% [markdown]
# The folds overlap, so an ordinary t-test would find differences that are not there. The last two
# columns use [Nadeau and Bengio's correction](../book/bibliography.md#nadeau2003).

# %% Each model against the best
against_best(comparison, unit)

# %% [markdown]
# A bar is the 95% interval of a model's gap to the best. We go on with the lowest error. If that is
# a tuned learner, we take the better of its long searches above.

# %%
tuned = {run: clone(s.estimator).set_params(**s.best_params_) for run, s in searches.items()}
baselines = {"Linear": LinearRegression(), "Mean": DummyRegressor()}
models = {name: model.fit(X_train, train.y) for name, model in (tuned | baselines).items()}
cv_score = pd.Series({run: search.best_score_ for run, search in searches.items()})
best_run = cv_score.groupby(lambda run: runs[run][0]).idxmax()
best = best_run.get(comparison.best, comparison.best)

# %%
page.say(f"{comparison.verdict(unit)} We go on with **{best}**.")

# %% [markdown]
# ## The test
#
# Now the test rows get their one look. RMSE and MAE are typical misses in the target's unit, and
# MAPE in percent. [VAF](../book/glossary.md#vaf) is $R^2$ without the penalty for a constant bias.
# NSE is $R^2$ under another name; we show it because the paper does.

# %% Test scores
splits = {"train": (X_train, train.y), "test": (X_test, test.y)}
scores = score_models(models, splits, ["R2", "RMSE", "MAE", "MAPE", "VAF", "NSE"])
score_table(scores, "test", unit)

# %% [markdown]
# On its own data, the paper reports a test $R^2$ of 0.93 for ET-SBOA and 0.89 for ET-Bayesian. It
# has no linear model.

# %% Training and test errors
ax = sns.barplot(scores.query("metric == 'RMSE'"), x="value", y="model", hue="split")
ax.set(xlabel=f"RMSE ({unit})", ylabel="")
ax.legend(title="")

# %% [markdown]
# A forest can nearly recall its training rows, so its training error says little.

# %% Measured against predicted, for the six hybrids
hybrids = [f"{name}-{optimizer}" for optimizer in ("SBOA", "STHVO") for name in estimators]
panels = [
    pd.DataFrame({"model": run, "split": split, "measured": y, "predicted": models[run].predict(X)})
    for run in hybrids
    for split, (X, y) in splits.items()
]
evaluation.measured_against_predicted(pd.concat(panels, ignore_index=True), unit)

# %% [markdown]
# Compare the paper's Figure 10. A point above the dashed line was underpredicted.
#
# A small test set gives a rough score. Resampling its blasts with replacement shows how rough.

# %% Test R² with bootstrap intervals
predicted = pd.DataFrame({name: m.predict(X_test) for name, m in models.items()}, test.y.index)
test_r2 = score_table(scores, "test")[["R²"]].drop("Mean")
test_r2[["Low", "High"]] = [
    r2_interval(test.y, predicted[name], test.groups, seed=seed) for name in test_r2.index
]
fig, ax = plt.subplots(figsize=(7.2, 3))
ax.hlines(test_r2.index, test_r2["Low"], test_r2["High"])
ax.plot(test_r2["R²"], test_r2.index, "ko")
ax.invert_yaxis()
ax.set(xlabel="Test R² with its 95% bootstrap interval")

# %%
page.say(
    f"The scores span {figures(np.ptp(test_r2['R²']), 2)}, and a typical interval is "
    f"{figures((test_r2['High'] - test_r2['Low']).median(), 2)} wide."
)

# %% [markdown]
# A score hides the direction of the misses, and for a hazard only one direction hurts anyone.

# %% Test residuals
residuals = predicted.rsub(test.y, axis="index")
ax = sns.boxplot(residuals.drop(columns="Mean"), orient="h", color="lightblue")
ax.axvline(0, color="black", linestyle="--", linewidth=1)
ax.set(xlabel=f"Measured − predicted ({unit})")

# %% [markdown]
# To the right of the line, the measurement was higher than the prediction.
#
# A [Taylor diagram](../book/bibliography.md#taylor2001) draws the spread of a model's predictions
# as a radius, and their correlation with the measurements as an angle. The distance to the
# measurements' own point is then the RMSE, less any constant bias.

# %% Taylor diagram
evaluation.taylor_diagram(test.y, predicted.drop(columns="Mean"), unit)

# %% [markdown]
# Nearer the star is better, and the dotted arcs give that distance. A model that lies nearer the
# origin than the star understates the extremes.
#
# ## What drives a prediction?
#
# A linear model explains itself. Each coefficient is the change in the target for one more unit of
# an input, with the others held still.

# %% Coefficients of the linear model
ols = sm.OLS(train.y, sm.add_constant(X_train, has_constant="add")).fit()
coefficients = pd.concat([ols.params, ols.conf_int()], axis=1).drop("const")
coefficients.set_axis([f"Coefficient ({unit} per unit)", "95% from", "to"], axis="columns")

# %% [markdown]
# Where an interval holds zero, the records do not settle even the direction of that input's effect.
#
# A forest needs help. A [SHAP value](../book/glossary.md#shap-value) is one input's share of the
# gap between a blast's prediction and the average one. Like the paper, we explain extra trees.

# %% SHAP values of the extra trees
explained = shap.sample(X_train, explained_rows, random_state=seed)
explanation = shap.TreeExplainer(models[best_run["ET"]])(explained)
fig, ax = plt.subplots(figsize=(7.2, 1.2 + 0.4 * len(kept)))
np.random.seed(seed)  # shap jitters the dots
shap.plots.beeswarm(explanation, ax=ax, plot_size=None, show=False)
ax.set(xlabel=f"SHAP value ({unit})")

# %% [markdown]
# Each dot is a training row. Where the high values lie to the right, more of that input goes with a
# higher prediction. That describes the model, which knows only what went together in the records.
# It does not prove a cause.

# %% SHAP dependence on the leading inputs
leading = np.array(kept)[np.argsort(-explanation.abs.mean(0).values)].tolist()
fig, axes = plt.subplots(1, min(2, len(kept)), figsize=(7.2, 3), squeeze=False)
np.random.seed(seed)
for ax, name, other in zip(axes.flat, leading, [*leading[1:], None], strict=False):
    shap.dependence_plot(
        name, explanation.values, explained, interaction_index=other, ax=ax, show=False
    )
    ax.set(ylabel=f"SHAP value ({unit})")

# %% [markdown]
# Each leading input is coloured by the next. Colours that change from top to bottom at one value
# suggest an interaction; colours that change from left to right are only correlation.
#
# Now choose a model and a blast yourself. The winner comes first.

# %% SHAP explorer
shown = {name: models[name] for name in (best, best_run["ET"], best_run["SVR"])}
shap_explorer(shown, X_train, study.targets)

# %% [markdown]
# [Partial dependence](../book/glossary.md#partial-dependence) is the average prediction as one
# input moves. Trust it only where there are records.

# %% Partial dependence explorer
partial_dependence_explorer(shown, X_train, study.targets, groups=train.groups)

# %% [markdown]
# ## Keep the winner
#
# With the testing done, we fit the winner to every row, and save it. Its bounds come from a fresh
# nested cross-validation, which now includes the test rows.

# %%
sample = study.sample(search_rows, seed)
winner = {comparison.best: contenders.get(comparison.best, DummyRegressor())}
sample_rows = sample.X.to_numpy(), sample.y.to_numpy(), sample.groups
final = compare_models(winner, *sample_rows, cv=group_folds(sample.groups, 5, seed), seed=seed)

# %%
keeper = KeptModel(models[best], best, seed)
keeper.fit(study.with_inputs(kept), final.errors(comparison.best), sample=sample)
keeper.save(page.output_path("model.json"))
page.download(page.output_path("model.json"), "The kept model, which holds the training rows")

# %% [markdown]
# ## From a prediction to a design
#
# The paper compares a prediction with a limit, and changes the design until it passes. But about
# half of all blasts exceed their prediction, so we first add a margin. It is the kept model's: its
# `upper` lies above about 95% of new blasts, and is the bound that `blastkit predict` gives.
#
# A redesign has two more safeguards. Inputs move only in the direction that physics calls safer for
# flyrock (more burden or stemming, less explosive), whatever the model would reward. And the new
# inputs must be a *combination* that the records cover.

# %%
is_flyrock = study.target == "flyrock_m"
limit = train.y.quantile(0.75) if limit_m is None else limit_m
records = study.X[kept]
reach = pd.Series(keeper.upper(records), records.index).sort_values()
margins = reach - keeper.estimator.predict(records.loc[reach.index])

# %% [markdown]
# The smallest change tends to end at the very edge of the records. To keep clear of that edge, a
# proposal must still be among them when any input is off by a twentieth of its range.

# %%
recorded = RecordedInputs(records, study.groups)
low, high = records.min(), records.max()
slips = np.vstack([np.diag(high - low), -np.diag(high - low), np.zeros(len(kept))]) / 20


def well_recorded(plans):
    slipped = ((plans[kept] + slip).clip(low, high, axis="columns") for slip in slips)
    return np.all([recorded.contains(rows) for rows in slipped], axis=0)


# %% [markdown]
# As the plan, we take the middle one of the recorded blasts that exceed the limit with the margin.
# If no change within the records can mend that one, we try milder failures.

# %%
failing = reach.index[reach > limit] if reach.max() > limit else reach.index[-1:]
for share in (0.5, 0.25, 0.1):
    plan, outcome = records.loc[failing[int(share * len(failing))]], None
    if is_flyrock:
        outcome = redesign(keeper.upper, plan, limit, records, recorded=well_recorded)
    if not outcome or outcome.found:
        break

# %% tags=["hide-input"]
advice = f"There is no redesign, because the target is {page.literal(in_words(study.targets))}."
if outcome:
    advice = (
        f"With a margin of {figures(margins[plan.name], 3)} m, the blast in row {plan.name} "
        f"reaches {figures(outcome.before, 3)} m, against a limit of {figures(limit, 3)} m. "
        f"{outcome.summary}"
    )
page.say(advice)

# %% [markdown]
# Approach any large change in steps, and check the fragmentation too.

# %% tags=["hide-input"]
if is_flyrock:
    page.say(
        "The paper ends with three risk zones, drawn from the records alone. They describe the "
        "past, and are no clearance for a planned shot. Here "
        f"{(study.y > study.y.mean()).mean():.0%} of the blasts threw rock beyond zone 1."
    )

# %% The paper's three risk zones
zones_m = record_zones_m(study.y) if is_flyrock else pd.Series()
if is_flyrock:
    fig, ax = plt.subplots()
    for (name, radius_m), colour in zip(zones_m.items(), ("C1", "C4", "wheat"), strict=True):
        ring = plt.Circle((0, 0), radius_m, color=colour, zorder=-radius_m)
        ax.add_patch(ring).set_label(f"{name}, {radius_m:.0f} m")
    ax.plot(0, 0, "k*", label="Blast")
    ax.set(aspect="equal", xlabel="East of the blast (m)", ylabel="North of the blast (m)")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))

# %% [markdown]
# To clear people from a real shot, use [chapter 8](08_blast_design.ipynb), which also applies the
# flyrock laws.

# %% [markdown]
# ## What we found

# %% tags=["answer"]
on_test = scores.query("split == 'test'").pivot(index="model", columns="metric", values="value")
page.say(
    f"- **How well can we predict?** We chose the {best} model on the training rows. On the test "
    f"rows its RMSE is {figures(on_test.loc[best, 'RMSE'], 3)} {unit} and its R² "
    f"{on_test.loc[best, 'R2']:z.2f}.\n"
    f"- **What should change?** {advice}"
)

# %% [markdown] tags=["answer"]
# Move that blast's inputs yourself. The explorer draws the prediction alone, so we have lowered its
# limit by the margin.

# %% What-if explorer tags=["answer"]
allowed = float(limit - np.interp(limit, reach, margins)) if outcome else None
start = {"groups": study.groups, "rows": [plan.name]}
what_if_explorer({best: keeper.estimator}, records, study.targets, allowed, **start)

# %% tags=["hide-input"]
top_learner = next(name for name in comparison.fold_rmse if name in estimators)
page.say(
    f"- {comparison.verdict(unit)}\n"
    f"- Of the tuned learners, {top_learner} has the lowest error. "
    f"{comparison.versus(top_learner, 'Linear', unit)}\n"
    f"- The extra trees' predictions move most with {page.literal(in_words(leading[:2]))}."
)
page.record(
    study,
    pd.concat([scores, comparison.scores()]),
    tests=comparison.tests(),
    selected_inputs=kept,
    strategies=chosen,
    best_model=best,
    tied=comparison.tied,
    best_settings={run: s.best_params_ for run, s in searches.items()},
    engines={run: s.engine_ for run, s in searches.items()},
    r2_intervals=test_r2.reset_index(),
    margin=margins[plan.name],
    redesign={
        "limit": limit,
        "found": bool(outcome and outcome.found),
        "summary": outcome.summary if outcome else advice,
        "planned": plan.to_dict(),
        "proposed": outcome.plan.to_dict() if outcome and outcome.found else None,
    },
    zones_m=zones_m.to_dict(),
)

# %% [markdown]
# ## Where we depart from the paper
#
# - The winner is chosen on repeated, nested folds of the training rows, beside two baselines. The
#   searches inside those folds are short, use SBOA, and rank inputs by impurity alone.
# - Scaling is fitted inside each fold, and permutation importance is measured on held-out folds.
# - Above 200 training rows, most of a swarm's candidates are dropped after their first fold.
# - The redesign adds a margin, moves inputs only toward safety, and stays among the records.
# - SBOA's Lévy step has a factor of 0.5, as in the algorithm's reference implementation. The
#   paper's equation 7 has none. Its escape step uses normal draws, as the paper says; the reference
#   implementation uses uniform ones.
# - The paper does not define $I$ in STHVO's equation 15. We draw it as 1 or 2 at random.
#
# ## Run it on your own blasts
#
# [Your file](../book/own_data.md) needs the flyrock distance and at least one design input, each
# with its unit.
#
# ```bash
# blastkit check blasts.xlsx --hazard flyrock
# blastkit run flyrock_cv --data blasts.xlsx -p limit_m 150 --out flyrock-study
# blastkit predict flyrock-study/model.json blasts.xlsx
# ```
#
# ## Exercises
#
# **1.** Run the chapter with `seed` set to 1, 2 and 3. Which changes more often: the model with the
# best test score, or the list in `comparison.tied`?
#
# <details><summary>Solution</summary>
#
# Expect the best test score to change hands whenever the bootstrap intervals are wider than the
# gaps between the models. The list of ties rests on many folds, and says "cannot tell" where one
# split would name a winner.
#
# </details>
#
# **2.** Suppose a model's errors are the same in every fold. Why does its fold $R^2$ still vary?
#
# <details><summary>Solution</summary>
#
# $R^2 = 1 - \text{MSE} / \text{variance}$, and the variance is that of the fold's own measurements.
# With few blasts in a fold, that variance changes a great deal from fold to fold.
#
# </details>
#
# **3.** On some sites, blasts with more stemming had *more* flyrock. How can that be, and what
# would a redesign without our safeguard advise?
#
# <details><summary>Solution</summary>
#
# Larger holes get both more stemming and more explosive. A model may credit the stemming, and an
# unguarded search would then advise less of it, which is dangerous.
#
# </details>
#
# Next, [chapter 2](02_flyrock_trees.ipynb) opens up the tree models.
