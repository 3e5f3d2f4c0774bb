# ---
# jupyter:
#   blastkit:
#     profiles:
#       quick:
#         iterations: 1
#         epochs: 5
#         max_steps_per_epoch: 30
#         max_trees: 20
#         repeats: 1
#         nested_evaluations: 2
#         noise_trials: 4
#         search_rows: 100
#       paper:
#         max_steps_per_epoch: null
#         search_rows: null
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: blastkit
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Demolition: what is left of a column
#
# A charge inside a reinforced concrete (RC) column strips the concrete and bows the bars. Whether
# the column then gives way depends on how far the bars are bent and over what height they are
# bare. Can a few dozen cases teach a model to predict both?

# %% [markdown]
# This chapter follows [*ANN and RF Optimized by Hunter–Prey Algorithm for Predicting Post-Blast RC
# Column Morphology*](../book/bibliography.md#rccolumns2025) (2025). By the end you will be able to
# tune a neural network and a forest for several outputs, and to enlarge a small table with noisy
# copies without fooling yourself. [Chapter 1](01_flyrock_cv.ipynb) introduces the cross-validation
# and the swarm searches that we use here.

# %% tags=["parameters"]
data_file = None  # your CSV or Excel file; None uses the bundled table
sheet = None
columns = {}  # for example {"deflection_mm": "D"}
units = {}  # for example {"deflection_mm": "m"}
ignore = []  # headers of columns that hold no measurement
encoding = None  # of a CSV file, if not UTF-8; for example "cp1254"
target = None  # by default, deflection and exposed height, or whichever the file has
inputs = None  # by default, every known input in the file
group = None  # by default, the study that a test comes from
seed = 0
search_rows = 600  # a larger table is sampled for the searches; None uses all of it
test_share = 0.3
copies = 5
population = 5
iterations = 40
epochs = 40
max_steps_per_epoch = 160  # larger tables get batches above 1; None keeps the paper's 1
max_trees = 300
repeats = 3  # of the five-fold comparison
nested_evaluations = 10  # for each search inside that comparison
noise_trials = 30

# %%
from dataclasses import replace
from math import ceil

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
import shap
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import PartialDependenceDisplay
from sklearn.linear_model import LinearRegression
from sklearn.metrics import PredictionErrorDisplay, r2_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import GroupShuffleSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, minmax_scale

from blastkit import SwarmSearchCV, load_study, page
from blastkit.comparison import compare_models
from blastkit.data.published import published_scores
from blastkit.data.splits import group_folds, hold_out
from blastkit.data.stand_ins import stand_in_path
from blastkit.explain import RecordedInputs
from blastkit.explorers import partial_dependence_explorer, shap_explorer, what_if_explorer
from blastkit.kept_model import KeptModel
from blastkit.metrics import rank_table, score_models, score_table
from blastkit.models.layered_network import LayeredNetwork
from blastkit.plots.comparison import against_best
from blastkit.search import held_out_predictions
from blastkit.vocabulary.quantities import describe, in_words

page.setup()

# %% [markdown]
# ## The columns

# %%
path = data_file or stand_in_path("rc_columns")
reading = {"sheet": sheet, "columns": columns, "units": units}
reading |= {"ignore": ignore, "encoding": encoding}
study = load_study(path, "column", target=target, inputs=inputs, group=group, **reading)
page.data(study)

# %% tags=["hide-input"]
if data_file is None:
    page.say(
        "The paper simulated 45 designs of one size of column, under one charge. It prints the "
        "designs but not the results, so this table has those real designs, with outputs generated "
        "to follow the trends that it describes.",
        synthetic=False,
    )

# %% [markdown]
# ## Noisy copies
#
# To have more rows, the paper copies each case with normal noise of under 1%. We keep the case
# itself as the first copy, and give every copy its case's group.


# %%
def with_copies(X, y, groups, times):
    positions = np.tile(np.arange(len(X)), times)
    random = np.random.default_rng(seed)

    def noisy(table):
        repeated = table.iloc[positions].reset_index(drop=True)
        noise = random.normal(0, 0.01 / 3, repeated.shape).clip(-0.01, 0.01)
        noise[: len(table)] = 0
        return repeated * (1 + noise)

    return noisy(X), noisy(y), groups[positions]


# %% [markdown]
# A copy is a near twin of its case. So we split first, by case, and copy only the training side.

# %%
train, test = study.split(test_share, seed)
tuning = train.sample(search_rows, seed)
n_jobs = -1 if len(tuning) > 200 else None  # on fewer rows, starting workers costs more
X_copied, y_copied, _ = with_copies(train.X, train.y, train.groups, copies)

# %%
page.sampled(tuning, train)
page.say(f"We test on {len(test)} rows, and train on {len(train)}, or {len(X_copied)} with copies.")

# %% Histograms of the training rows with their copies
copied = pd.concat([X_copied, y_copied], axis="columns")
fig, axes = plt.subplots(ceil(copied.shape[1] / 3), 3, figsize=(7.2, 2 * ceil(copied.shape[1] / 3)))
for ax, name in zip(axes.flat, copied, strict=False):
    sns.histplot(copied[name], bins=15, ax=ax).set(ylabel="Rows")
for ax in axes.flat[copied.shape[1] :]:
    ax.remove()

# %% [markdown]
# Noise this small fills no gap between the designs.
#
# ## Two models and a hunt
#
# Every input and output is scaled to run from 0 to 1, using the training rows alone, so that no
# output outweighs another:
#
# $$x_\text{scaled} = \frac{x - x_\text{min}}{x_\text{max} - x_\text{min}}$$
#
# The artificial neural network (ANN) has four hidden layers whose widths are tuned. It learns from
# one row at a time, or from small batches on a large table, and is judged on one validation split.
# The random forest (RF) has four tuned settings, and is cheap enough to judge on five folds. The
# bounds are ours.

# %%
spaces = {
    "ANN": {f"model__layer_{number}": range(4, 65) for number in (1, 2, 3, 4)},
    "RF": {
        "model__n_estimators": range(10, max_trees + 1),
        "model__max_depth": range(2, 21),
        "model__min_samples_split": range(2, 11),
        "model__min_samples_leaf": range(1, 6),
    },
}


def learner_and_folds(kind, groups):
    if kind == "RF":
        return RandomForestRegressor(random_state=seed), group_folds(groups, 5, seed)
    batch_size = ceil(len(groups) / (max_steps_per_epoch or len(groups)))
    network = LayeredNetwork(epochs=epochs, batch_size=batch_size, random_state=seed)
    return network, GroupShuffleSplit(1, test_size=0.3, random_state=seed)


# %% [markdown]
# In [hunter–prey optimization](../book/bibliography.md#naruei2022) (HPO), most members are prey.
# They scatter around the best position seen, in a circle that tightens as $C$ falls from 1 to 0.02.
# $Z$ and $R$ are random:
#
# $$x' = x_\text{best} + C\,Z\cos(2\pi R)\,(x_\text{best} - x)$$
#
# One member in ten hunts instead, moving toward a straggler and the middle of the group.
#
# We wrap the whole recipe (copy, scale, search, refit) as one scikit-learn estimator. Whatever rows
# it is given to learn from, it can then copy no others.


# %%
class Hunted(RegressorMixin, BaseEstimator):
    def __init__(self, kind, times, space, n_iter, n_jobs=None):
        self.kind, self.times, self.space = kind, times, space
        self.n_iter, self.n_jobs = n_iter, n_jobs

    def fit(self, X, y, groups):
        X, y, groups = with_copies(X, y, groups, self.times)
        learner, folds = learner_and_folds(self.kind, groups)
        pipeline = Pipeline([("scale", MinMaxScaler()), ("model", learner)])
        self.search_ = SwarmSearchCV(pipeline, self.space, optimizer="hpo", cv=folds, refit=False)
        self.search_.set_params(scoring="neg_mean_squared_error", random_state=seed)
        self.search_.set_params(population=population, n_iter=self.n_iter, n_jobs=self.n_jobs)
        self.search_.fit(X, minmax_scale(y), groups=groups)
        pipeline = clone(pipeline).set_params(**self.search_.best_params_)
        self.model_ = TransformedTargetRegressor(pipeline, transformer=MinMaxScaler()).fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


# %% [markdown]
# The number in a model's name says how many times each case appears.

# %% Best settings
recipes = {f"HPO-{kind}-{times}": (kind, times) for kind in spaces for times in (1, copies)}
hunts = {}
for name, (kind, times) in recipes.items():
    hunt = Hunted(kind, times, spaces[kind], n_iter=population * (iterations + 1), n_jobs=n_jobs)
    hunts[name] = hunt.fit(tuning.X, tuning.y, tuning.groups)
settings = pd.DataFrame({name: hunt.search_.best_params_ for name, hunt in hunts.items()})
settings.rename(index=lambda name: name.removeprefix("model__"))

# %% Convergence of the hunts
fig, axes = plt.subplots(1, 2, figsize=(7.2, 2.8))
for name, hunt in hunts.items():
    steps = pd.DataFrame(hunt.search_.cv_results_)
    best_so_far = -steps.groupby("iteration")["mean_test_score"].max().cummax()
    ax = axes[list(spaces).index(hunt.kind)]
    best_so_far.plot(ax=ax, style="-" if hunt.times == 1 else "--", label=name, legend=True)
    ax.set(xlabel="Iteration", ylabel="Best validation MSE (scaled)")

# %% [markdown]
# The panels use different validation rows, so compare curves only within one.
#
# ## The test, on one split
#
# We fit each model's best settings to all the training rows, and add two baselines: the training
# mean and least squares. Like the paper, we score on the scaled outputs and average over them.


# %%
def fit_and_score(name, model, seen, unseen):
    fitted = clone(model).fit(*seen)
    low, span = seen[1].min(), seen[1].max() - seen[1].min()
    splits = {"train": seen, "test": unseen}
    scaled = {split: (X, (y - low) / span) for split, (X, y) in splits.items()}
    return fitted, score_models({name: fitted.regressor_}, scaled, ["MSE", "MAE", "R2"])


# %% Training scores
unfitted = {name: (hunt.model_, hunt.times) for name, hunt in hunts.items()}
for name, baseline in {"Linear": LinearRegression(), "Mean": DummyRegressor()}.items():
    unfitted[name] = TransformedTargetRegressor(baseline, transformer=MinMaxScaler()), 1
models, parts = {}, {}
for name, (model, times) in unfitted.items():
    seen = with_copies(train.X, train.y, train.groups, times)[:2]
    models[name], parts[name] = fit_and_score(name, model, seen, (test.X, test.y))
scores = pd.concat(parts.values())
score_table(scores, "train")

# %% [markdown]
# Training scores show how well a model remembers. The test cases are new to every model, in any
# form.

# %% Test scores
score_table(scores, "test")

# %% Training and test errors
ax = sns.barplot(
    scores.query("metric == 'MSE' and model != 'Mean'"), x="value", y="model", hue="split"
)
ax.set(xlabel="MSE (scaled)", ylabel="")
ax.legend(title="")

# %% [markdown]
# A model that has memorised its cases errs far less on them than on new ones.
#
# The paper sums ranks over all six scores, with 4 points for the best in a column. Half of them are
# training scores, so the total rewards memory as well as skill.

# %% Rank points
ranks = rank_table(scores[scores["model"].isin(list(hunts))])
ranks

# %% [markdown]
# Here is the same ranking of the paper's own scores.

# %% Rank points of the paper's own scores
page.this_cell(synthetic=False)
rank_table(published_scores("rc_columns"))

# %% [markdown]
# These are the totals in its Table 3.
#
# An average can hide that one output is predicted much better than another, so we look at each in
# its own unit.

# %% The test cases one by one
predicted = {name: models[name].predict(test.X).reshape(len(test), -1) for name in hunts}
panels = {"nrows": len(study.targets), "sharey": "row", "squeeze": False}
panels["figsize"] = 7.2, 2.4 * len(study.targets)
fig, axes = plt.subplots(ncols=2, **panels)
for at, output in enumerate(study.targets):
    order = np.argsort(test.table[output].to_numpy())
    for ax, times in zip(axes[at], (1, copies), strict=True):
        ax.plot(test.table[output].to_numpy()[order], color="black", lw=1, label="Measured")
        for kind, marker in zip(spaces, "ox", strict=True):
            ax.plot(predicted[f"HPO-{kind}-{times}"][order, at], marker, ms=4, label=kind)
        ax.set(title=f"Each case × {times}", xlabel="Test cases, lowest first", xticks=[])
    axes[at, 0].set_ylabel(output)
axes[0, 0].legend()

# %% [markdown]
# The models on the right learned from copies. Check the two ends, where cases are few.

# %% Measured against predicted, on the test cases
fig, axes = plt.subplots(ncols=len(hunts), sharex="row", **panels)
look = {"kind": "actual_vs_predicted", "subsample": None, "scatter_kwargs": {"s": 12}}
for at, output in enumerate(study.targets):
    for ax, name in zip(axes[at], hunts, strict=True):
        both = test.table[output], predicted[name][:, at]
        PredictionErrorDisplay.from_predictions(*both, ax=ax, **look)
        ax.set(title=f"{name}\nR² = {r2_score(*both):z.2f}", xlabel="Predicted", ylabel="")
        ax.set(adjustable="box", xscale="linear", yscale="linear")  # square panels, round ticks
    axes[at, 0].set_ylabel(output)

# %% [markdown]
# The measurement is on the vertical axis, so a point above the dashed line was underpredicted.
#
# ## Do the copies help on other splits?
#
# With so few test cases, the gaps above may be luck. So we repeat the whole recipe on many folds of
# the table, with a short search and smaller forests inside each.

# %% Held-out errors over repeated folds
few_trees = {"model__n_estimators": [min(50, max_trees)]}
short_spaces = spaces | {"RF": spaces["RF"] | few_trees}
contenders = {
    name: Hunted(kind, times, short_spaces[kind], nested_evaluations)
    for name, (kind, times) in recipes.items()
}
compared = study.sample(search_rows, seed)
page.sampled(compared, study)
repeated = group_folds(compared.groups, 5, seed, repeats)
rows = compared.X, compared.y, compared.groups
comparison = compare_models(contenders, *rows, cv=repeated, seed=seed, n_jobs=n_jobs)
best = comparison.best
comparison.table(study.unit)

# %% [markdown]
# With several outputs, errors are in standard deviations (SD) of each. The last two columns come
# from [a corrected t-test](../book/glossary.md#corrected-t-test).

# %% Each model against the best
against_best(comparison, study.unit)

# %% [markdown]
# A bar is the 95% interval of a model's gap to the best.
#
# ## The paper's order: copy, then split
#
# The paper makes its copies first and then splits the rows at random, so nearly every test row has
# twins in training. That is [leakage](../book/glossary.md#leakage). **This section shows that
# protocol, and its scores are not to be relied on.**
#
# To measure this leak alone, both orders here draw single cases, even if the table names groups
# such as studies. Holding out whole groups, as above, is a harder test than either.

# %% Test R² under the two orders, on one split
X_all, y_all, case = with_copies(study.X, study.y, np.arange(len(study)), copies)
kept_whole = {"Split first": case, "Copy first (the paper's order)": np.arange(len(case))}
forest_name, network_name = f"HPO-RF-{copies}", f"HPO-ANN-{copies}"
orders = {}
for way, together in kept_whole.items():
    sides = [(X_all.iloc[side], y_all.iloc[side]) for side in hold_out(together, test_share, seed)]
    refitted = (fit_and_score(name, models[name], *sides) for name in (network_name, forest_name))
    orders[way] = pd.concat(table for _, table in refitted)
pd.DataFrame({way: score_table(table, "test")["R²"] for way, table in orders.items()})

# %% [markdown]
# That is one split again, so we repeat both orders many times with a plain forest. To see what the
# leak is worth by itself, we also replace the target with pure noise. No model can predict that, so
# a sound test must on average give an $R^2$ of zero or less.
#
# `held_out_predictions` fits on one side of a split and predicts the other, as scikit-learn would,
# but [sooner](../book/tuning.md).


# %%
def both_orders(y, trial):
    X, y, case = with_copies(compared.X, y, np.arange(len(compared)), copies)
    splits = [hold_out(together, test_share, trial) for together in (case, np.arange(len(X)))]
    forest = RandomForestRegressor(min(50, max_trees))
    guesses = held_out_predictions(forest, X, y, splits, seed=trial)
    return [
        r2_score(y.iloc[unseen], guess) for (_, unseen), guess in zip(splits, guesses, strict=True)
    ]


# %% Test R² under the two orders, over many splits
noise = pd.DataFrame(np.random.default_rng(seed).uniform(1, 2, (len(compared), noise_trials)))
first_output = compared.table[study.target]
real_r2 = pd.DataFrame([both_orders(first_output, n) for n in noise], columns=list(orders))
noise_r2 = pd.DataFrame([both_orders(noise[n], n) for n in noise], columns=list(orders))
fig, axes = plt.subplots(1, 2, sharey=True, figsize=(7.2, 2.2))
sns.boxplot(real_r2, orient="h", color="lightblue", ax=axes[0]).set(
    title=describe(study.target).words, xlabel="Test R²"
)
sns.boxplot(noise_r2, orient="h", color="lightblue", ax=axes[1]).set(
    title="Synthetic noise", xlabel="Test R²"
)

# %%
page.say(
    f"Over {noise_trials} splits, the median test R² for {page.literal(in_words([study.target]))} "
    f"is {real_r2.median().iloc[0]:z.2f} when we split first, and {real_r2.median().iloc[1]:z.2f} "
    f"when we copy first. For pure noise it is {noise_r2.median().iloc[0]:z.2f} and "
    f"{noise_r2.median().iloc[1]:z.2f}."
)

# %% [markdown]
# ## Which inputs matter?
#
# The paper ranks inputs by *cosine amplitude*, the cosine of the angle between an input column and
# an output column:
#
# $$r = \frac{\sum_k x_k y_k}{\sqrt{\sum_k x_k^2 \, \sum_k y_k^2}}$$
#
# As a control we add an output that never changes, on which no input can have any effect.

# %% Cosine amplitude
outputs = study.table[study.targets].rename(columns=lambda name: describe(name).words)
outputs["A constant"] = 1.0
amplitude = pd.DataFrame(cosine_similarity(study.X.T, outputs.T), study.inputs, outputs.columns)
amplitude

# %% [markdown]
# Where the last column looks like the others, the measure is telling us how little an input varies,
# not how much it matters. [SHAP values](../book/glossary.md#shap-value) ask the model instead. Like
# the paper, we ask the forest that was trained with copies, here about its first output.

# %% SHAP values of the forest
cases = shap.sample(train.X, 60, random_state=seed).astype(float)
scaler, trees = models[forest_name].regressor_
explanation = shap.TreeExplainer(trees, feature_names=study.inputs)(scaler.transform(cases))
first = explanation[..., 0] if len(study.targets) > 1 else explanation
fig, ax = plt.subplots(figsize=(7.2, 1.2 + 0.4 * len(study.inputs)))
np.random.seed(seed)  # shap jitters the dots
shap.plots.beeswarm(first, len(study.inputs), ax=ax, plot_size=None, show=False)
ax.set(xlabel=f"SHAP value for {in_words([study.target])}, as a share of its range")

# %% [markdown]
# Each dot is a training case. Where the high values lie to the right, more of that input goes with
# a higher prediction.
#
# [Partial dependence](../book/glossary.md#partial-dependence) sets one input to a value in every
# case, and averages the predictions. We draw it for the leading inputs.

# %% Partial dependence
leading = cases.columns[np.argsort(-first.abs.mean(0).values)][:4].tolist()
sampling = {"grid_resolution": 8, "percentiles": (0, 1)}
fig, axes = plt.subplots(ncols=len(leading), **panels)
for at, output in enumerate(study.targets):
    PartialDependenceDisplay.from_estimator(
        models[forest_name], cases, leading, target=at, ax=axes[at], **sampling
    )
    for ax, name in zip(axes[at], leading, strict=True):
        ax.set(xlabel=describe(name).label.replace(" (", "\n("), ylabel="")
    axes[at, 0].set_ylabel(output)

# %% [markdown]
# A flat line means no effect in the model. But those averages include columns that were never built
# or simulated. In the paper's design, yield strength and shear steel are never raised together. A
# map over two inputs shows such gaps.

# %% Partial dependence on two inputs
paper_pair = ["bar_yield_mpa", "stirrup_ratio_pct"]
pair = paper_pair if set(paper_pair) <= set(study.inputs) else leading[:2]
if len(pair) == 2:
    surface = PartialDependenceDisplay.from_estimator(
        models[forest_name], cases, [tuple(pair)], target=0, contour_kw={"alpha": 0.5}, **sampling
    )
    nodes = pd.MultiIndex.from_product(surface.pd_results[0].grid_values, names=pair).to_frame()
    unseen = nodes[~RecordedInputs(train.X, train.groups).contains(nodes, pair)]
    ax = surface.axes_[0, 0]
    ax.plot(*cases[pair].T.to_numpy(), "wo", mec="black", clip_on=False, zorder=5)
    ax.plot(*unseen.T.to_numpy(), "X", color="C1", mec="black", ms=9, clip_on=False, zorder=5)
    ax.set_title(study.target)

# %% [markdown]
# Circles are training cases. At each cross, no case is near and the model is guessing.
#
# ## Explore the models
#
# The model with the lowest held-out error comes first. Switch between them, and see where they
# disagree.

# %% Partial dependence explorer
shown = {name: models[name] for name in (best, forest_name, network_name)}
partial_dependence_explorer(shown, train.X, study.targets, groups=train.groups)

# %% [markdown]
# See what moved one case's prediction.

# %% SHAP explorer
shap_explorer(shown, train.X, study.targets)

# %% [markdown]
# ## Keep the winner
#
# We refit the model with the lowest held-out error to every case, with copies if it learns from
# them, and save it. Those errors give its bounds.

# %%
X_kept, y_kept, source = with_copies(study.X, study.y, np.arange(len(study)), unfitted[best][1])
table = study.table.iloc[source].reset_index(drop=True).assign(**X_kept, **pd.DataFrame(y_kept))
grown = replace(study, table=table)
originals = grown.rows(study.table.index.get_indexer(compared.table.index))

# %%
keeper = KeptModel(models[best], best, seed).fit(grown, comparison.errors(best), sample=originals)
keeper.save(page.output_path("model.json"))
page.download(page.output_path("model.json"), "The kept model, which holds the training rows")

# %% [markdown]
# ## What we found

# %% tags=["answer"]
page.say(
    f"- **Which model predicts best?** {comparison.verdict(study.unit)}\n"
    f"- **Can the paper's test be trusted?** It makes noisy copies of the cases, and then splits "
    f"them. That gives a median R² of {noise_r2.median().iloc[1]:z.2f} for pure noise, where "
    f"splitting first gives {noise_r2.median().iloc[0]:z.2f}."
)

# %% [markdown] tags=["answer"]
# Change a column's design; the explorer warns when no case is like it. ANN is a neural network,
# RF a random forest and HPO their tuner. A model whose name ends in 1 learned from no copies. SD
# means that errors are in standard deviations of each output.

# %% What-if explorer tags=["answer"]
what_if_explorer(shown, train.X, study.targets, groups=train.groups)

# %% tags=["hide-input"]
twins = {f"HPO-{kind}-{copies}": f"HPO-{kind}-1" for kind in spaces if copies > 1}
effects = " ".join(comparison.versus(*names, study.unit) for names in twins.items())
page.say(
    f"- Do the copies help? {effects or 'This run made none.'}\n"
    f"- Cosine amplitude puts {page.literal(in_words([amplitude.iloc[:, 0].idxmax()]))} first, and "
    f"against a constant, {page.literal(in_words([amplitude['A constant'].idxmax()]))}. The "
    f"forest's SHAP values put {page.literal(in_words(leading[:1]))} first."
)
page.record(
    study,
    pd.concat([scores, comparison.scores()]),
    tests=comparison.tests("Mean", "Linear", "HPO-RF-1", "HPO-ANN-1", best),
    best_model=best,
    tied=comparison.tied,
    scores_copying_before_the_split=orders["Copy first (the paper's order)"],
    median_r2=dict(zip(["split_first", "copy_first"], real_r2.median(), strict=True)),
    rank_totals=ranks["Total"].to_dict(),
    noise_median_r2=dict(zip(["split_first", "copy_first"], noise_r2.median(), strict=True)),
    cosine_amplitude=amplitude.to_dict(),
    engines={name: hunt.search_.engine_ for name, hunt in hunts.items()},
)

# %% [markdown]
# A model knows only the sizes of column and the charges that its cases cover.
#
# ## Where we depart from the paper
#
# - We split by case before copying or scaling, and copies stay with their case in every fold.
# - Models are compared on repeated, nested folds beside two baselines, and not by rank points.
# - The paper's hunters chase the member farthest from the population's mean. Ours chase the $k$th
#   nearest to it, with $k = CN$ rounded and at least 1, for $N$ members. That is the farthest at
#   first, and a nearer one as $C$ falls.
# - The paper's formula for MAE is a relative error, but its table looks like the ordinary one,
#   which we report.
# - The network's rows are shuffled once, not in every epoch.
#
# ## Run it on your own tests
#
# [Your file](../book/own_data.md) needs deflection, exposed height or both, and at least one
# property of the column. If a column headed *Study* or *Reference* says where each test comes from,
# whole studies are held out.
#
# ```bash
# blastkit run rc_columns --data columns.xlsx --out column-study
# ```
#
# ## Exercises
#
# **1.** With five copies of each case and 70% of the rows in training, what is the chance that a
# test row has no twin there?
#
# <details><summary>Solution</summary>
#
# All four of its twins must be test rows too: about $0.3^4$, or under 1%.
#
# </details>
#
# **2.** Copies add no information, yet they can change a model for better or worse. Name one way
# for the network and one for the forest.
#
# <details><summary>Solution</summary>
#
# The network takes a step for each row, so five copies for 40 epochs are much like 200 epochs
# without them. To test that, run the chapter with `epochs` set to 200 and look at HPO-ANN-1. In the
# forest, five twins can fill a leaf by themselves, and nearly every tree draws one of them. So
# `min_samples_leaf` and the bootstrap no longer smooth the predictions as much.
#
# </details>
#
# Next, [chapter 6](06_optimizers.ipynb) races HPO against the other optimizers.
