# ---
# jupyter:
#   blastkit:
#     profiles:
#       quick: {repeats: 1, evaluations: 2, max_trees: 20, explained_rows: 10}
#       paper: {repeats: 10, evaluations: 200, max_trees: 500}
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: blastkit
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Compare models on your own blasts
#
# Which model predicts your blasts best, and is its lead real? The usual study tunes several models,
# scores them on one split of about a hundred blasts, and names a winner. Another split often names
# another.

# %% [markdown]
# This chapter is a whole study, for any numeric target. By the end you will have a comparison that
# a referee can check, a paragraph that describes it, and a saved model for new blasts. The
# [manual](../book/comparing.md) lists the outputs and limits.

# %% tags=["parameters"]
data_file = None  # your CSV or Excel file; None uses real blasts, with fragment size as the target
sheet = None
columns = {}  # for example {"burden_m": "B"}
units = {}  # for example {"burden_m": "ft"}
ignore = []  # headers that hold no measurement
encoding = None
target = None  # text: the header of the column to predict
inputs = None  # headers, with commas between; by default, those known before the shot
group = None  # text: the header of what must stay in one fold; by default, study or blast
scale = "auto"  # or "linear" or "log"; auto takes logs of a positive target that spans tenfold
system = None  # text: "metric" or "us"; by default, results are in the file's own units
new_data = None  # text: a second file to predict, and to score if it has the target
seed = 0
n_folds = 5
repeats = 5
evaluations = 50  # settings that each learner tries in each training fold
optimizer = "random"  # or "sboa", "sthvo", "pso", "hpo", "optuna", or one of NiaPy's classes
keep_share = 0.15  # of those settings, the share that go on after the first inner fold
max_trees = 200
explained_rows = 60
dask_address = None  # text: the scheduler of a Dask cluster, to run the folds there

# %%
import shlex
import warnings
from ast import literal_eval
from contextlib import suppress

import joblib
import numpy as np
import pandas as pd
import seaborn as sns
import shap
from IPython.display import display
from scipy.stats import loguniform
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import (
    AdaBoostRegressor,
    ExtraTreesRegressor,
    RandomForestRegressor,
    VotingRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from blastkit import InputError, KernelKNNRegressor, SwarmSearchCV, load_study, page
from blastkit.comparison import compare_models, corrected_t_test, fit_nested, methods
from blastkit.comparison.laws import law_models
from blastkit.data.splits import group_folds
from blastkit.data.writer import csv_file
from blastkit.errors import ADVICE, advice
from blastkit.explain import ShapleyExplainer, sample_rows
from blastkit.explorers import partial_dependence_explorer, shap_explorer
from blastkit.kept_model import KeptModel
from blastkit.kept_model.reading import read_new_rows
from blastkit.metrics import metric_label, score_models, score_table
from blastkit.models.attenuation import NoAttenuationWarning
from blastkit.models.gaussian_process import GaussianProcess
from blastkit.models.layered_network import LayeredNetwork
from blastkit.models.logs import PositiveLogs
from blastkit.plots import evaluation
from blastkit.plots.comparison import against_best
from blastkit.plumbing.files import DATA_DIR
from blastkit.search import Interval
from blastkit.search.tuning import find_optimizer
from blastkit.vocabulary.formatting import figures, row_list
from blastkit.vocabulary.quantities import in_words, with_unit

warnings.simplefilter("ignore", NoAttenuationWarning)  # such a law's score shows it
page.setup()

# %% [markdown]
# ## The blasts
#
# Unless you give a file, we predict the mean fragment size of real blasts at ten sites, from
# [Hudaverdi et al. (2010)](../book/bibliography.md#hudaverdi2010).

# %%
path = data_file or DATA_DIR / "fragmentation.csv"
subject = None if data_file or target else "fragmentation"
reading = {"sheet": sheet, "columns": columns, "units": units}
reading |= {"ignore": ignore, "encoding": encoding}
loaded = load_study(path, subject, target=target, inputs=inputs, group=group, gaps=True, **reading)
page.data(loaded)

# %% [markdown]
# We check the chapter's limits before any work is done.

# %%
if len(loaded.targets) > 1:
    raise InputError(f"This chapter takes one target. Name it with {advice(target='HEADER')}.")
if len(loaded) > 5000 or len(loaded.inputs) > 100:
    size = f"{len(loaded):,} and {len(loaded.inputs)}"
    raise InputError(f"This chapter takes up to 5,000 rows and 100 inputs, and there are {size}.")
if not (n_folds >= 2 and repeats >= 1 and evaluations >= 1 and 0 < keep_share <= 1):
    raise InputError("Use 2 or more folds, a repeat, an evaluation and a keep_share in (0, 1].")
if optimizer == "grid":
    raise InputError(f"Some ranges here are continuous. Use {advice(optimizer='random')}.")
if optimizer != "optuna":
    find_optimizer(optimizer)  # refuses an unknown name now

# %% [markdown]
# ## An audit before any model
#
# Three faults make a score look better than it is. The first is an **input that is measured after
# the shot**. No test can find one, since a good input also predicts well. So a column is an input
# only if its header is known to be settled beforehand, or if you name it.
#
# The second is a **copied row**: if one copy is in training and the other is tested, recall passes
# for skill. We join rows that agree in every input and in the target into one group.

# %%
twins = loaded.table.groupby([*loaded.inputs, loaded.target], dropna=False).ngroup()
copies = twins.index[twins.duplicated(keep=False)]
study = loaded.joined(twins).in_units(system)
table, X, y, groups, unit = study.table, study.X, study.y, study.groups, study.unit
n_groups, logs = groups.max() + 1, study.wants_logs(scale)
new = read_new_rows(new_data, study) if new_data else None

# %% tags=["hide-input"]
if n_groups < max(n_folds, 5):
    raise InputError(f"There are {n_groups} groups of rows, and {max(n_folds, 5)} are needed.")
page.say(f"Rows with an exact copy: {row_list(copies) if len(copies) else 'none'}.")

# %% [markdown]
# The third is a **group that is split across folds**. A test blast whose site or day is also in
# training is easier than one from a new site. That is fair if the model is meant for the same
# sites. If it is not, name the column in `group`.

# %% Labels that the folds can split
split_groups = {}
for name, labels in table.select_dtypes(exclude="number").items():
    if 1 < labels.nunique() < labels.count():
        spread = pd.Series(groups, table.index).groupby(labels).nunique()
        split_groups[name] = {"Groups": len(spread), "In several folds": (spread > 1).sum()}
if split_groups:
    display(pd.DataFrame(split_groups).T.rename_axis("Column"))

# %% [markdown]
# ## The data at a glance

# %% Descriptive statistics
blasts = table[[*study.inputs, study.target]].select_dtypes("number")
statistics = blasts.agg(["mean", "std", "min", "median", "max", "skew"]).T
statistics.columns = ["Mean", "SD", "Lowest", "Median", "Highest", "Skewness"]
statistics.assign(Gaps=blasts.isna().sum())

# %% Correlations
if blasts.shape[1] > 1:
    display(evaluation.correlations(blasts))

# %% [markdown]
# Where the target spans more than tenfold, its few largest values would decide every test. We then
# fit and test its logarithm, so that a miss by a factor of two counts the same everywhere.

# %% tags=["hide-input"]
page.say(
    f"The {page.literal(with_unit('target', unit))} runs from {figures(y.min(), 3)} to "
    f"{figures(y.max(), 3)}, and we work on {'logs' if logs else 'the values themselves'}."
)

# %% [markdown]
# ## The models
#
# A learner is a pipeline: the encoder, then a search for its settings. The whole pipeline is fitted
# afresh in each training fold, so the rows that score it never help to fill, scale or tune it. This
# is *nested* cross-validation. The encoder fills gaps with the median, takes logs along with the
# target, standardises numbers, and turns each category into a column of zeros and ones.


# %%
def prepared(learner, logs):
    numbers = list(X.select_dtypes("number"))
    fill = SimpleImputer(strategy="median", keep_empty_features=True)
    scaled = make_pipeline(fill, PositiveLogs() if logs else "passthrough", StandardScaler())
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    steps = (scaled, numbers), (one_hot, [name for name in X if name not in numbers])
    model = make_pipeline(make_column_transformer(*(step for step in steps if step[1])), learner)
    return on_logs(model) if logs else model


def on_logs(model):
    return TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp)


def standardised(model):
    return TransformedTargetRegressor(model, transformer=StandardScaler())


# %% [markdown]
# Every search has the same number of evaluations. Most candidates are plainly poor after one inner
# fold, so only the best go on to the other two.


# %%
def tuned(model, space, optimizer=optimizer):
    search = SwarmSearchCV(model, space, optimizer=optimizer, n_iter=evaluations, population=6)
    search.set_params(keep_share=keep_share, first_fold_rows=300)
    return search.set_params(cv=3, scoring="neg_mean_squared_error", verbose=0)


# %%
rounds = {"n_estimators": range(10, max_trees + 1)}
forest = rounds | {"max_depth": range(2, 21), "min_samples_split": range(2, 11)}
forest["max_features"] = ["sqrt", None]
tree = {"max_depth": range(2, 11), "min_samples_leaf": range(1, 11)}
boosting = rounds | {"max_depth": [2, 4], "learning_rate": [0.05, 0.2]}
adaboost = rounds | {"estimator__max_depth": [3, 6], "learning_rate": [0.5, 1]}
svr = {"C": loguniform(0.1, 100), "gamma": loguniform(0.003, 1), "epsilon": loguniform(0.01, 0.5)}
knn = {"n_neighbors": range(1, 21), "p": Interval(0.5, 3)}
network = {f"layer_{number}": range(4, 33) for number in (1, 2, 3, 4)}

# %% [markdown]
# Two baselines show what the rest are worth: *Mean* predicts the average of the training rows, and
# *Linear* is least squares. The Gaussian process tunes itself, by marginal likelihood. The others
# are the random forest (RF), extra trees (ET) and support vector regression (SVR) of
# [chapter 1](01_flyrock_cv.ipynb), the decision tree (DT) and boosted trees of
# [chapter 2](02_flyrock_trees.ipynb), the nearest neighbours (KNN) of [chapter 3](03_ppv_knn.ipynb)
# and the neural network (ANN) of [chapter 5](05_rc_columns.ipynb). ET-GP averages untuned extra
# trees and a Gaussian process with a length scale for each input, on logs if the target allows.
#
# **To add your own model or optimizer, add a line here.** With NiaPy installed, try
# `"GWO-SVR": standardised(tuned(SVR(), svr, "GreyWolfOptimizer"))`.

# %%
learners = {
    "Gaussian process": GaussianProcess(per_input=False),
    "ET-GP": VotingRegressor([("et", ExtraTreesRegressor(max_trees)), ("gp", GaussianProcess())]),
    "RF": tuned(RandomForestRegressor(), forest),
    "ET": tuned(ExtraTreesRegressor(), forest),
    "DT": tuned(DecisionTreeRegressor(), tree),
    "XGBoost": tuned(XGBRegressor(n_jobs=1), boosting),
    "AdaBoost": tuned(AdaBoostRegressor(DecisionTreeRegressor()), adaboost),
    "KNN": tuned(KernelKNNRegressor(), knn),
    "SVR": standardised(tuned(SVR(), svr)),
    "ANN": standardised(tuned(LayeredNetwork(), network)),
}

# %% [markdown]
# Where the target is vibration, airblast or flyrock, the [site model](../book/site_models.md) takes
# part too, with each classical law that these inputs allow. Like the rest it sees only the inputs,
# so it cannot use the stations' names, as it does in [chapter 7](07_field_trials.ipynb).

# %%
models = {"Mean": on_logs(DummyRegressor()) if logs else DummyRegressor()}
for name, learner in ({"Linear": LinearRegression()} | learners).items():
    models[name] = prepared(learner, logs or (name == "ET-GP" and y.min() > 0))
models |= law_models(study)

# %% [markdown]
# ## The comparison
#
# Every model gets the same folds. They run side by side, on this computer's cores or on a cluster.

# %%
if dask_address:
    from distributed import Client

    cluster = Client(dask_address)
    joblib.parallel_config(backend="dask")
folds = group_folds(groups, n_folds, seed, repeats)
how = {"seed": seed, "n_jobs": -1, "logs": logs}
comparison = compare_models(models, X, y, groups, cv=folds, training_scores=True, **how)
best, error = comparison.best, comparison.error_label(unit)

# %% Held-out scores
comparison.table(unit)

# %% [markdown]
# RMSE and MAE are typical misses, in the target's unit. An RMSE of logs of 0.3 is a typical miss of
# about 35%. The last two columns come from a test of the first.
#
# The folds share most of their training rows, so their scores are not independent, and an ordinary
# t-test would find leads that are not there.
# [Nadeau and Bengio](../book/bibliography.md#nadeau2003) widen the standard error to allow for
# that. For differences in RMSE with mean $\bar d$ and variance $s^2$ over $J$ folds:
#
# $$t = \frac{\bar d}{\sqrt{\left(\frac{1}{J} + \frac{n_\text{test}}{n_\text{train}}\right) s^2}}$$
#
# More repeats shrink only the first term: no amount of shuffling makes up for few blasts. And with
# many rivals, one is likely to stand out by chance, so
# [Holm's adjustment](../book/bibliography.md#holm1979) raises each p-value.

# %% Models that cannot be told from the best
against_best(comparison, unit)

# %% [markdown]
# Each bar is the 95% interval of a model's gap to the best, before Holm's adjustment, so a bar can
# miss the line and still count as a tie.

# %% Tests against the baselines and the best
tests = comparison.tests()
p_values = tests.pivot(index="model", columns="against", values="p_holm")
ordered = p_values.reindex(index=comparison.fold_rmse.columns, columns=tests["against"].unique())
ordered.add_prefix("Adjusted p against ").rename_axis(index="Model", columns=None)

# %% [markdown]
# A p-value below 0.05 counts as a difference. One above it does not show that two models are equal,
# only that these blasts cannot separate them.

# %% [markdown]
# ## Training beside test scores
#
# A model that scores far better on its training rows has memorised them.
# [VAF](../book/glossary.md#vaf) forgives a constant bias, MAPE is the mean miss in percent, and a20
# is the share of measurements within 20% of their prediction. Here each fold is scored alone, so R²
# differs from the pooled one above. Training scores come from the first repeat.

# %% Training and test scores, mean over the folds
metrics = ["RMSE", "R2", "VAF", "MAPE", "a20"]
fold_scores = comparison.by_fold(["log_RMSE", *metrics] if logs else metrics)
headed = fold_scores.assign(metric=[metric_label(name, unit) for name in fold_scores["metric"]])
by_split = headed.pivot_table(["value", "sd"], ["model", "split"], "metric", sort=False)
by_split["value"].rename_axis(index=["Model", "Rows"], columns=None)

# %% Training and test scores, SD between the folds
by_split["sd"].rename_axis(index=["Model", "Rows"], columns=None)

# %% Measured against predicted, for the three best models
first = comparison.predictions.query("repeat == 0")
both = [comparison.training.query("fold == 0").assign(split="train"), first.assign(split="test")]
leaders = pd.concat(both).set_index("model").loc[comparison.fold_rmse.columns[:3]]
evaluation.measured_against_predicted(leaders.reset_index(), unit, logs)

# %% [markdown]
# Each test row is predicted by a model that never saw it. Above the line, more was measured than
# predicted. The scores use raw predictions, even negative ones. The saved model raises those to
# zero, if no measurement is negative.

# %% Held-out residuals
shown = np.log if logs else np.positive
predicted = shown(first.pivot(index="row", columns="model", values="predicted"))
measured = shown(y.reset_index(drop=True))
residuals = predicted[comparison.fold_rmse.columns].rsub(measured, axis="index")
ax = sns.boxplot(residuals, orient="h", color="lightblue", fliersize=2)
ax.axvline(0, color="black", linestyle="--", linewidth=1)
ax.set(xlabel=with_unit("Measured − predicted", "logs" if logs else unit), ylabel="")

# %% [markdown]
# A [Taylor diagram](../book/bibliography.md#taylor2001) draws the spread of a model's predictions
# as a radius, and their correlation with the measurements as an angle. Nearer the star is better.

# %% Taylor diagram
evaluation.taylor_diagram(measured, predicted.drop(columns="Mean"), "logs" if logs else unit)

# %% [markdown]
# ## What a single split would have claimed
#
# Each of our folds is the single split of a usual study. So we can see what such studies would have
# reported, had each drawn another of them.

# %% Test scores on single splits
variance = shown(comparison.predictions.set_index(["repeat", "fold"])["measured"])
variance = variance.groupby(["repeat", "fold"]).var(ddof=0)
fold_r2 = 1 - (comparison.fold_rmse**2).div(variance.where(variance > 0), axis=0)
r2_label = metric_label("log_R2" if logs else "R2")
ax = sns.stripplot(fold_r2.clip(lower=-1), orient="h", color="C0", size=4, alpha=0.6, jitter=False)
ax.set(xlabel=f"Test {r2_label} on one split, with any below −1 drawn at −1", ylabel="")

# %% How often each model would have won
wins = comparison.fold_rmse.idxmin(axis=1).value_counts(normalize=True)
claims = fold_r2.agg(["min", "median", "max"]).T.add_prefix("r2_")
claims["won_pct"] = 100 * wins.reindex(claims.index, fill_value=0)
headings = [f"{word} {r2_label}" for word in ("Lowest", "Median", "Highest")]
claims.set_axis([*headings, "Splits won (%)"], axis=1).rename_axis("Model").round(3)

# %% [markdown]
# Each model that wins any split could have been the winner of a paper.
#
# Even the lowest mean error is partly luck, since we chose it from many. To see how much, we
# [choose again](../book/bibliography.md#tsamardinos2018) on resamples of the held-out predictions,
# and score each choice on the blasts that its resample missed.

# %% tags=["hide-input"]
lowest = comparison.fold_rmse[best].mean()
flattery = (
    f"Allowing for its having been chosen, expect its {page.literal(error)} to be about "
    f"{figures(lowest * (1 + comparison.optimism), 3)}, which is {comparison.optimism:.1%} higher."
)
page.say(f"{page.literal(best)} scores {figures(lowest, 3)}. {flattery}")

# %% [markdown]
# ## A new site
#
# If the blasts come from several sites, the scores above are for another blast at one of them. To
# ask about a new site, we hold out whole sites.

# %% Errors with whole sites held out
sites = table.get("site", pd.Series("", table.index)).fillna("")
by_site = None
if sites.nunique() >= 5 and split_groups.get("site", {}).get("In several folds"):
    site_folds = group_folds(sites, n_folds, seed, min(repeats, 2))
    by_site = compare_models(models, X, y, sites, cv=site_folds, **how)
    errors = {"Sites seen in training": comparison.fold_rmse, "New sites": by_site.fold_rmse}
    means = pd.DataFrame({held: rmse.mean() for held, rmse in errors.items()})
    long = means.loc[comparison.fold_rmse.columns].melt(ignore_index=False).reset_index()
    ax = sns.barplot(long, x="value", y="model", hue="variable")
    ax.set(xlabel=f"Held-out {error}", ylabel="")
    sns.move_legend(ax, "lower center", bbox_to_anchor=(0.5, 1), ncols=2, title=None)

# %% tags=["hide-input"]
if by_site:
    page.say(page.literal(by_site.verdict(unit)))
    if fixed := [n for n in X if n != "site" and X[n].groupby(sites).nunique().max() == 1]:
        page.say(
            f"No site has more than one {page.literal(in_words(fixed))}, so a model can use that "
            "to recognise a site that it has seen. The SHAP values below then credit it with "
            "everything else that differs between sites."
        )
elif loaded.group == "site":
    page.say("The comparison above already holds out whole sites.")
else:
    page.say("This needs a `site` column with at least five sites, which these rows do not have.")

# %% [markdown]
# ## Settings, constants and run times
#
# We now tune each model once more, on all the rows.

# %% Ranges searched and settings chosen
fitted = {name: fit_nested(models[name], X, y, groups, seed) for name in comparison.fold_rmse}
methods.settings_table(fitted)

# %% Convergence of the searches
progress = {}
for name, model in fitted.items():
    for search in methods.searches(model, "best_params_"):
        so_far = pd.Series(search.cv_results_["mean_test_score"]).cummax().ffill()
        progress[name] = 100 * abs(so_far / so_far.max() - 1).rename(lambda at: at + 1)
if progress:
    ax = sns.lineplot(pd.DataFrame(progress), drawstyle="steps-post")
    ax.set(xlabel="Evaluation", ylabel="Best inner error, over its final value (%)")
    sns.move_legend(ax, "center left", bbox_to_anchor=(1, 0.5))

# %% [markdown]
# A curve that still falls near the right edge asks for more evaluations.

# %% Constants of the laws
constants = {
    name: part.constants_
    for name, model in fitted.items()
    for part in methods.parts(model)
    if hasattr(part, "constants_")
}
if constants:
    display(pd.DataFrame(constants).T.rename_axis("Law"))
    page.say(
        "These hold for metres, kilograms, and mm/s or pascals. A flyrock law takes the "
        "explosive's density as 1 g/cm³, unless it is an input."
    )

# %% Run times
comparison.seconds[list(fitted)].rename_axis("Model").rename("CPU seconds in a fold")

# %% [markdown]
# ## The model that we keep
#
# We keep the model with the lowest error. Its bounds come from its held-out errors above.

# %%
kept = KeptModel(fitted[best], best, seed).fit(study, comparison.errors(best), logs=logs)
winner = kept.estimator
try:
    kept.save(page.output_path("model.json"))
    page.download(page.output_path("model.json"), f"{best}, with its training rows")
except InputError as refusal:  # a model of your own may hold parts that the file cannot
    page.say(page.literal(f"{best} was not saved. {refusal} Use new_data to predict with it."))

# %% What the kept model gives for the first rows
titles = {name: with_unit(name.title(), unit) for name in ("prediction", "lower", "upper")}
kept.predict(X.head()).rename_axis("Row").rename(columns=titles | {"in_range": "In range"})

# %% [markdown]
# Each bound is one-sided: about 95% of new blasts at the recorded sites lie below the upper, and
# 95% above the lower. A new row is *in range* if its combination of inputs is among the records.
#
# ## A second file
#
# With `new_data`, every model predicts that file's rows. Those that have a measurement are an
# external test, in which nothing is tuned or chosen.

# %% Scores on the new data
scores, files = comparison.scores([*metrics, "MAE"]), {}
if new:
    forecast, able = pd.DataFrame(index=new.table.index), {}
    try:
        forecast = kept.with_units(kept.predict(new, explain=True))
        page.say(f"Rows in the kept model's range: {forecast['in_range'].sum():,}.")
    except InputError as refusal:  # a law cannot take a gap, and that must not cost the study
        page.say(page.literal(f"There are no bounds. {refusal}"))
    for name, model in fitted.items():
        with suppress(InputError):
            forecast[f"predicted by {name}"] = model.predict(new.table[study.inputs])
            able[name] = model
    files["new_predictions.csv"] = new.table.assign(**forecast)
    external = new.table.reindex(columns=[*X, y.name]).dropna(subset=y.name)
    if len(external) > 1:
        split = {"new": (external[study.inputs], external[y.name])}
        scores = pd.concat([scores, score_models(able, split, scores["metric"].unique())])
        display(score_table(scores, "new", unit))

# %%
if new:
    both_files = pd.concat([table[[*X, y.name]].drop_duplicates(), external.drop_duplicates()])
    page.say(
        f"{page.literal(new.source)} has {len(forecast):,} rows. With a measurement: "
        f"{len(external):,}. Copies of training rows, which test nothing: "
        f"{both_files.duplicated().sum():,}."
    )
    if unable := [name for name in fitted if name not in able]:
        page.say(page.literal(f"These need an input that some rows lack: {', '.join(unable)}."))

# %% [markdown]
# ## Would more blasts help?
#
# We fit the kept model, with its settings fixed, to a growing share of each fold's training groups.
# Each fold draws its own order of groups, or one lucky draw would shape the whole curve.

# %% Learning curve
some = folds[: 25 if len(study) < 500 else n_folds]
random = np.random.default_rng(seed)
places = [random.permutation(n_groups)[groups[train]] for train, _ in some]
curve = {}
for share in (0.25, 0.5, 0.75, 1):
    fewer = [
        (train[place <= np.quantile(np.unique(place), share)], test)
        for (train, test), place in zip(some, places, strict=True)
    ]
    pair = {"Mean": models["Mean"], "Linear": None, best: winner}
    size = round(np.mean([len(train) for train, _ in fewer]))
    curve[share, size] = compare_models(pair, X, y, groups, cv=fewer, **how).fold_rmse
curve = pd.concat(curve, names=["share", "rows"])
points = curve.melt(ignore_index=False).dropna().reset_index()
ax = sns.lineplot(points, x="rows", y="value", hue="model", marker="o", errorbar="sd")
ax.set(xlabel="Training rows", ylabel=f"Held-out {error}")
ax.legend(title=None)

# %% What the second half of the rows gains
halves = curve[best].droplevel("rows")
gain = corrected_t_test(halves[0.5] - halves[1], comparison.test_to_train, n_groups)
gain[["difference", "low", "high"]].set_axis(["Fall", "95% from", "to"]).to_frame(error).T

# %% [markdown]
# The bands are one standard deviation between folds. If the interval of the fall lies above zero,
# more blasts are likely to help. If the curve is flat, better inputs will help more.
#
# ## What drives a prediction?
#
# A SHAP value is one input's share of the gap between a blast's prediction and the average one. It
# describes the model, which knows only what went together in the records. It does not prove a
# cause, and if the model is not shown to beat the mean, it may describe noise.

# %% SHAP values of the kept model
explained = sample_rows(X, explained_rows)
values = ShapleyExplainer(winner, X, max_predictions_per_row=500)(explained)[:, :, 0]
explanation = shap.Explanation(values, data=explained.to_numpy(), feature_names=study.inputs)
np.random.seed(seed)  # shap jitters the dots
ax = shap.plots.beeswarm(explanation, show=False, plot_size=(7.2, 3.8))
ax.set_xlabel(with_unit(f"SHAP value of {best}", unit))

# %% [markdown]
# Each dot is a row. Where the high values lie to the right, they raise the target.
# [Partial dependence](../book/glossary.md#partial-dependence) is the average prediction as one
# input moves. Trust it only above the ticks that mark the records.

# %% Partial dependence on the leading inputs
leading = X.columns[np.argsort(-abs(values).mean(axis=0))[:4]]
evaluation.dependence_panels(winner, X, leading, study.target)

# %% SHAP explorer
if best != "Mean":
    display(shap_explorer({best: winner}, X, study.targets))

# %% Partial dependence explorer
if best != "Mean":
    display(partial_dependence_explorer({best: winner}, X, study.targets, groups=groups))

# %% [markdown]
# ## What we found

# %% tags=["answer"]
r2 = scores.query("split == 'cv' and model == @best").set_index("metric")["value"]
page.say(
    f"- {page.literal(comparison.verdict(unit))}\n"
    f"- The held-out R² of {page.literal(best)} is {r2['R2']:z.2f}. {flattery}"
)
if r2["R2"] > 0.99:
    page.say("**So high an R² is suspect.** Check that no inputs combine to give the target.")
if study.unconfirmed:
    named = page.literal(in_words(study.unconfirmed))
    page.say(f"**All this assumes that {named} can be known before the shot.**")
for note in study.notes:
    if found := ADVICE.search(note):
        option = f"-p inputs {shlex.quote(literal_eval(found[2]))}"
        page.say(f"{page.literal(note[: found.start()])} `{option}`")

# %% tags=["hide-input"]
if best not in ("Mean", "Linear"):
    page.say(page.literal(comparison.versus(best, "Linear", unit)))
if by_site and best in by_site.fold_rmse and best != "Mean":
    page.say(page.literal(f"At a new site, {by_site.versus(best, 'Mean', unit)}"))

# %% [markdown]
# ## For your paper
#
# This paragraph is read off the models that ran, so it includes any that you added. Add how the
# blasts were measured. `blastkit run` writes the sources that its LaTeX form cites, such as that of
# [nested cross-validation](../book/bibliography.md#cawley2010), to `references.bib`.

# %%
paragraph = methods.methods_paragraph(study, models, comparison, seed)
if "new" in set(scores["split"]):
    paragraph += f" Refitted to all rows, the models were scored on {len(external):,} further rows."
page.say(page.literal(methods.as_text(paragraph)))
page.output_path("methods.tex").write_bytes(methods.as_latex(paragraph))
page.download(page.output_path("methods.tex"), "The paragraph in LaTeX")

# %% [markdown]
# With every prediction in a file, a referee can work out each score again.

# %%
held_out = comparison.predictions.drop(columns="upper", errors="ignore")
held_out = held_out.assign(row=table.index[held_out["row"]], unit=unit)
for file_name, rows in ({"predictions.csv": held_out} | files).items():
    marked = rows.assign(synthetic="yes") if study.synthetic else rows
    page.output_path(file_name).write_bytes(csv_file(marked))
    page.download(page.output_path(file_name), "Predictions, row by row")

# %%
page.record(
    loaded.joined(twins),
    scores,
    inputs=loaded.inputs,
    scale="log" if logs else "linear",
    unit=unit,
    tests=tests,
    best_model=best,
    optimism=comparison.optimism,
    tied=comparison.tied,
    refusals=comparison.refusals,
    fold_scores=fold_scores,
    constants=constants,
    single_splits=claims.reset_index(),
    whole_sites=by_site.scores().assign(split="whole sites") if by_site else None,
    learning_curve=points.groupby(["model", "rows"], as_index=False).agg(rmse=("value", "mean")),
    audit={"copied_rows": list(copies), "suspect_inputs": study.unconfirmed}
    | {"split_groups": split_groups},
    methods=methods.as_text(paragraph),
    settings={"n_folds": n_folds, "repeats": repeats, "evaluations": evaluations, "seed": seed},
)

# %% [markdown]
# ## On your own file
#
# ```bash
# blastkit run compare --data blasts.xlsx -p target "Backbreak (m)" --out study
# blastkit predict study/model.json planned.csv
# ```
#
# The folder holds every figure and table in the formats that journals take. `model.json` holds your
# training rows, so share it as you would share them.
#
# ## Exercises
#
# **1.** Raise `repeats` from 5 to 50. By how much do the intervals shrink?
#
# <details><summary>Solution</summary>
#
# By about a tenth. With five folds, the bracket in the test falls only from $1/25 + 1/4$ toward
# $1/4$, and the t quantile a little. Narrower intervals need more blasts.
#
# </details>
#
# **2.** Shuffle the target's column in a copy of your file, and run the chapter on that. What does
# a single split still claim?
#
# <details><summary>Solution</summary>
#
# On some splits a learner still has a test R² above zero and "wins", though there is nothing to
# learn. The corrected test should find that no model beats the mean.
#
# </details>
#
# **3.** Several models cannot be told from the best. Which would you use?
#
# <details><summary>Solution</summary>
#
# The simplest that you can explain and defend, which is often the linear one. The lowest of several
# close scores is partly luck, so expect the winner to do a little worse on new blasts than here.
#
# </details>
