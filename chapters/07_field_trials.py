# ---
# jupyter:
#   blastkit:
#     profiles:
#       quick: {repeats: 1, folds_used: 1, trees: 10, evaluations: 2}
#       paper: {repeats: 10, other_repeats: 3, evaluations: 100}
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: blastkit
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Field trials: the methods on real blasts
#
# A model is needed for the next blast, at a house where nobody has measured, or closer to the shot
# than any record. Do the papers' models hold up there? And how high could a reading be?
#
# This chapter runs the same trials on real measurements for the papers' learners, two baselines,
# the classical laws and blastkit's [site model](../book/site_models.md). By the end you will be
# able to choose the split that matches your question, test a model in the near field, and check
# whether a 95% bound covers 95%. The trials are also an open benchmark: one added line scores a
# model of your own on the same folds.

# %% tags=["parameters"]
data_file = None  # your CSV or Excel file; None uses the real sets
sheet = None
columns = {}  # for example {"distance_m": "Range"}
units = {}  # for example {"ppv_mm_s": "in/s"}
ignore = []  # headers that hold no measurement
encoding = None
hazard = None  # such as "airblast"; by default the first in your file
target = None
inputs = None
group = None  # by default, the blast
seed = 0
sets = None  # text, such as "brazil_ppv,fragmentation"; the other sets get stored scores
models = None  # text, such as "Site model,USBM,SVR"; the others get stored scores
repeats = 2  # shuffles of the main trial (whole blasts, sites or studies)
other_repeats = 1  # shuffles of the other trials
folds_used = None  # a number runs only the first folds of each trial
evaluations = 40  # settings that each learner tries in each training fold
trees = 100

# %% tags=["hide-input"]
import re
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import display
from scipy.stats import loguniform
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import (
    AdaBoostRegressor,
    ExtraTreesRegressor,
    RandomForestRegressor,
    VotingRegressor,
)
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from blastkit import InputError, KernelKNNRegressor, SiteModel, SwarmSearchCV, load_study, page
from blastkit.comparison import ALPHA, compare_models, methods
from blastkit.data.field import FIELD_SETS, find_set
from blastkit.data.reader import read_with_report
from blastkit.data.splits import group_folds
from blastkit.errors import advice
from blastkit.laws.attenuation import from_log, to_log
from blastkit.models.attenuation import NoAttenuationWarning, attenuation_laws
from blastkit.models.gaussian_process import GaussianProcess
from blastkit.models.layered_network import LayeredNetwork
from blastkit.plots.site import attenuation
from blastkit.plumbing.files import DATA_DIR
from blastkit.search import Interval
from blastkit.site.estimator import SiteRegressor
from blastkit.site.scoring import score_logs
from blastkit.site.simulation import KINDS
from blastkit.site.splits import crossed_folds, near_field_folds
from blastkit.vocabulary.formatting import listed, row_list
from blastkit.vocabulary.hazards import HAZARDS, WAVES
from blastkit.vocabulary.quantities import BLAST_POSITION, STATION_POSITION, TARGETS, describe

warnings.simplefilter("ignore", NoAttenuationWarning)  # such a law's score shows it
page.setup()

# %% [markdown]
# ## The measurements
#
# Unless you give a file, the trials run on six public sets. Five are real, and the granite set
# probably is. None is the data of the five papers, which is unpublished. The fragmentation blasts
# come with the book. The others state no licence, so they are fetched from their owners. Where a
# set is absent, the chapter draws the scores that we stored from a run with the default settings.

# %% tags=["hide-input"]
subject_of = {name: subject for subject, names in TARGETS.items() for name in names}


def own_study():
    reading = {"sheet": sheet, "columns": columns, "units": units}
    reading |= {"ignore": ignore, "encoding": encoding}
    found = read_with_report(data_file, optional=[], **reading)
    measured = [found.column(target)] if target else [n for n in subject_of if n in found.table]
    subject = hazard or next(filter(None, map(subject_of.get, measured)), None)
    if subject is None:
        raise InputError(
            f"{found.source}: it is not clear what was measured. Say so with "
            f"{advice(hazard='NAME')}, one of {', '.join(TARGETS)}."
        )
    study = load_study(data_file, subject, target=target, inputs=inputs, group=group, **reading)
    if len(study) > 3000:
        raise InputError(f"The trials take up to 3,000 rows, and there are {len(study):,}.")
    if (study.table[study.target] <= 0).any():
        raise InputError("The trials score logs. For zeros or negatives, use the compare chapter.")
    return study


offered = [found for name, found in FIELD_SETS.items() if name != "seismograph_log"]
if data_file:
    studies = {"Your records": own_study()}
elif target or inputs or group:
    raise InputError(f"target, inputs and group need your own file: {advice(data_file='FILE')}.")
else:
    wanted = [find_set(name.strip()) for name in sets.split(",")] if sets else offered
    studies = {found.title: found.study() for found in wanted if sets or found.available}
absent = [] if data_file else [found.title for found in offered if found.title not in studies]
page.data(studies.get("Your records"))

# %% The public sets tags=["hide-input"]
if not data_file:
    origins = pd.DataFrame(index=[found.title for found in offered])
    origins["Content"] = [found.content for found in offered]
    origins["Credit"] = [re.sub(r"(?<=\d\)),.*", "", found.credit) for found in offered]
    origins["Scores"] = np.where(origins.index.isin(absent), "stored", "this run")
    display(origins)
    page.say("`blastkit data list` gives each set's full credit and licence.")
    for name, study in studies.items():
        if study.set_aside:
            left = pd.DataFrame(study.set_aside)
            reasons = page.literal(", ".join(left["reason"].unique()))
            page.say(f"{name} leaves out {row_list(left['row'])}: {reasons}.")
if absent:
    page.say(
        f"**Absent from this run: {', '.join(absent)}.** Their scores below are marked *stored*. "
        "To compute them yourself, run `blastkit data fetch`, and leave `sets` at its default."
    )

# %% [markdown]
# ## The contenders
#
# Every model predicts the logarithm of the measurement, so a miss by a factor of two counts the
# same near the shot and far from it. The learners see all that the site model sees: sizes as
# logarithms, and where each station stands or, failing that, which station it is.


# %%
def prepared(study, logs=True):
    table = study.table
    places = [*BLAST_POSITION, *STATION_POSITION]
    surveyed = [name for name in places if name in table and table[name].notna().all()]
    sizes = [name for name in study.inputs if logs and describe(name).low > 0]
    others = [name for name in dict.fromkeys([*study.inputs, *surveyed]) if name not in sizes]
    stations = ["station_id"] if "station_id" in table and "station_x_m" not in surveyed else []
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=50)
    steps = (FunctionTransformer(np.log), sizes), ("passthrough", others), (one_hot, stations)
    return make_pipeline(make_column_transformer(*steps), StandardScaler())


# %% [markdown]
# The forests and SVR come from [chapter 1](01_flyrock_cv.ipynb), the other trees from
# [chapter 2](02_flyrock_trees.ipynb), and PSO-KNN from [chapter 3](03_ppv_knn.ipynb). The ANN is
# that of [chapter 5](05_rc_columns.ipynb): four hidden layers, one row at a time, 40 epochs. Each
# has its paper's optimizer, or else a random search, and all have the same budget.

# %%
forest = {"max_depth": range(2, 21), "min_samples_split": range(2, 11)}
forest["max_features"] = ["sqrt", None]
tree = {"max_depth": range(2, 11), "min_samples_leaf": range(1, 11)}
rounds = {"n_estimators": range(5, trees + 1)}
xgboost = rounds | {"max_depth": [2, 4], "learning_rate": [0.1, 0.3]}
adaboost = rounds | {"estimator__max_depth": [3, 6], "learning_rate": [0.5, 1]}
svr = {"C": loguniform(0.1, 100), "gamma": loguniform(0.003, 1), "epsilon": loguniform(0.01, 0.5)}
knn = {"n_neighbors": range(1, 16), "p": Interval(0.5, 3)}
network = {f"layer_{number}": range(4, 33) for number in (1, 2, 3, 4)}

# %% [markdown]
# The cross-validation is *nested*: a search sees only the training rows of its fold, which it
# splits again by whole blasts. The rows that score a model never helped to tune it.


# %%
def tuned(model, space, optimizer="random"):
    search = SwarmSearchCV(model, space, optimizer=optimizer, n_iter=evaluations, population=6)
    search.set_params(cv=3, scoring="neg_mean_squared_error", verbose=0)
    return TransformedTargetRegressor(search, transformer=StandardScaler())


# %% [markdown]
# ET-GP, the untuned average of extra trees and a Gaussian process, is in none of the papers. **To
# enter your own model, add a line like it.** Any scikit-learn regressor will do, and `tuned` takes
# NiaPy's optimizers too: `"GWO-SVR": tuned(SVR(), svr, "GreyWolfOptimizer")`.

# %%
learners = {
    "SBOA-RF": tuned(RandomForestRegressor(trees), forest, "sboa"),
    "STHVO-ET": tuned(ExtraTreesRegressor(trees), forest, "sthvo"),
    "SVR": tuned(SVR(), svr, "sboa"),
    "PSO-KNN": tuned(KernelKNNRegressor(), knn, "pso"),
    "DT": tuned(DecisionTreeRegressor(), tree),
    "XGBoost": tuned(XGBRegressor(n_jobs=1), xgboost),
    "AdaBoost": tuned(AdaBoostRegressor(DecisionTreeRegressor()), adaboost),
    "ANN": tuned(LayeredNetwork(), network, "hpo"),
    "ET-GP": VotingRegressor([("et", ExtraTreesRegressor(trees)), ("gp", GaussianProcess())]),
}

# %% [markdown]
# The four classical laws each tie the amplitude to distance $R$ and charge per delay $Q$. Airblast
# is fitted in pascals, with cube-root scaling, which makes the first three one law. The industry's
# 95% line lies 1.645 residual standard deviations above the USBM law.
#
# | Law | Form |
# |---|---|
# | USBM | $K(R/\sqrt{Q})^{-b}$ |
# | Ambraseys-Hendron | $K(R/\sqrt[3]{Q})^{-b}$ |
# | Langefors-Kihlström | $K(Q/R^{1.5})^{b/2}$ |
# | Ghosh-Daemen | $K(R/\sqrt{Q})^{-b}\,e^{-\alpha R}$ |
#
# The site model starts from the law and adds a correction $g$ for the design inputs $z$. Here $s$
# is the station's effect, $u$ the blast's, and $\varepsilon$ what remains in one reading.
#
# $$\ln y = \ln K - b \ln \frac{R}{\sqrt{Q}} + g(R, Q, z) + s + u + \varepsilon$$
#
# It tries mixed effects, a Gaussian process and boosted trees for $g$, and keeps each only as far
# as it helps on held-out blasts. It can never fall as the charge rises or the distance shrinks. Its
# bound comes from its own held-out errors, and widens where the records end.
#
# > **The public sets are not an untouched test of the site model.** Each fold fits it afresh,
# > but we chose its form after seeing results on them, which favours it there. The papers'
# > learners and the laws had no such help. [Results](../book/results.md) lists the choices.
#
# The laws and the site model work in mm/s, dB and m, so a small wrapper turns them to logarithms.


# %%
class InLogs(RegressorMixin, BaseEstimator):
    def __init__(self, model):
        self.model = model

    def fit(self, X, y, groups=None):
        self.model_ = clone(self.model).fit(X, from_log(y, self.model.hazard), groups=groups)
        return self

    def predict(self, X):
        return to_log(self.model_.predict(X), self.model.hazard)

    def upper(self, X):
        return to_log(self.model_.upper(X), self.model.hazard)


# %% [markdown]
# Two baselines show what the rest are worth. *Mean* predicts the average of the training rows, and
# *Linear* is least squares on the inputs as they were recorded. Least squares on their logarithms
# is the product of powers that [chapter 4](04_airblast_equations.ipynb) calls MNLR.


# %%
def contenders(study, split):
    subject = subject_of.get(study.target)
    found = {"Site model": InLogs(SiteRegressor(subject))} if subject in HAZARDS else {}
    found |= {name: InLogs(law) for name, law in attenuation_laws(subject).items()}
    if split != "new locations":  # its 25 folds would take longer than all the other trials
        for name, learner in learners.items():
            found[name] = make_pipeline(prepared(study), learner)
    found["MNLR"] = make_pipeline(prepared(study), LinearRegression())
    if models:
        found = {name: found[name] for name in found if name in re.split(r"\s*,\s*", models)}
    return found | {"Linear": make_pipeline(prepared(study, logs=False), LinearRegression())}


def records(study):
    names = [*study.inputs, "station_id", *BLAST_POSITION, *STATION_POSITION]
    return study.table.filter(dict.fromkeys(names))


# %% The site model and the classical line tags=["hide-input"]
waves = {n: study for n, study in studies.items() if subject_of.get(study.target) in WAVES}
shown = max(waves, key=lambda name: "station_id" in waves[name].table, default=None)
if shown:
    wave = waves[shown]
    readings = records(wave).assign(**{wave.target: wave.table[wave.target]}, blast_id=wave.groups)
else:
    readings = KINDS["stations differ"].records(seed)
if shown or not data_file:
    page.this_cell(synthetic=wave.synthetic if shown else True)
    try:
        site = SiteModel(subject_of[wave.target] if shown else "ppv", seed).fit(readings)
        display(attenuation(site, readings))
        page.say(f"{shown or 'A made-up site'}: see how the bound behaves where the readings end.")
    except InputError as refusal:
        page.say(f"**No site model can be fitted.** {page.literal(refusal)}")

# %% [markdown]
# ## The trials
#
# Each split asks its own question.
#
# | Held out | The question |
# |---|---|
# | Whole blasts | Can it predict the next blast, at the usual stations? |
# | Whole sites, studies or hole diameters | Does it carry over to other conditions? |
# | Random rows | Can it fill a gap in blasts that it has partly seen? The papers split this way. |
# | Whole stations | Can it predict elsewhere, for blasts that it has seen? |
# | New locations: blast and station | Can it predict the next blast at a neighbour's house? |
# | Near field | Trained on other blasts' far readings, can it predict the nearest fifth? |


# %%
def splits(study):
    table, groups, subject = study.table, study.groups, subject_of.get(study.target)
    seeds = range(seed, seed + other_repeats)
    main = {"site": "whole sites", "study": "whole studies"}.get(study.group, "whole blasts")
    found = {main: group_folds(groups, 5, seed, repeats)}
    if groups.max() + 1 < len(study):
        found["random rows"] = group_folds(np.arange(len(study)), 5, seed, other_repeats)
    if "station_id" in table and (stations := table["station_id"].fillna("")).nunique() > 2:
        found["whole stations"] = group_folds(stations, 5, seed, other_repeats)
        found["new locations"] = [f for s in seeds for f in crossed_folds(groups, stations, 5, s)]
    if subject == "flyrock" and table.get("hole_diameter_mm", pd.Series()).nunique() > 2:
        found["whole hole diameters"] = group_folds(table["hole_diameter_mm"].fillna(0), 5, seed)
    if subject in WAVES:
        scaled = table["distance_m"] / table["charge_per_delay_kg"] ** WAVES[subject].charge_power
        found["near field"] = [f for s in seeds for f in near_field_folds(groups, scaled, 5, s)]
    return found


# %%
trials = {}
for name, study in studies.items():
    logs = to_log(study.table[study.target].to_numpy(), subject_of.get(study.target, ""))
    for split, folds in splits(study).items():
        how = {"groups": study.groups, "cv": folds[:folds_used], "seed": seed, "n_jobs": -1}
        trials[name, split] = compare_models(contenders(study, split), records(study), logs, **how)

# %% tags=["hide-input"]
for (name, split), trial in trials.items():
    for model, reason in trial.refusals.items():
        page.say(f"{model} sits out *{split}* on {name}. In a fold: {page.literal(reason)}")
if folds_used:
    page.say(f"**A quick look: each trial ran only {folds_used} of its folds.** Expect noise.")

# %% [markdown]
# The main score is the *log RMSE*, averaged over the folds: 0.3 is a typical miss of about 35%. To
# say that one model beats another, we use the corrected test of [chapter 9](09_compare.ipynb).


# %%
def score(trial, model, subject):
    rows = trial.predictions.query("model == @model")
    measured, predicted = rows["measured"].to_numpy(), rows["predicted"].to_numpy()
    found = {
        "log_RMSE": trial.fold_rmse[model].mean(),
        "MSLE": np.mean((measured - predicted) ** 2),
        "RMSE": np.mean((from_log(measured, subject) - from_log(predicted, subject)) ** 2) ** 0.5,
        "median_ratio": np.exp(np.median(predicted - measured)),
    }
    if "upper" in rows and rows["upper"].notna().all():
        margin = rows["upper"].to_numpy() - predicted
        bound = score_logs(measured - predicted, margin, trial.groups[rows["row"]])
        found |= {n: bound[n] for n in ("coverage", "coverage_low", "coverage_high", "pinball")}
    return found


def score_all(trial, subject):
    names = trial.predictions["model"].unique()
    table = pd.DataFrame([score(trial, model, subject) for model in names], index=names)
    for column, rival in {"p_best": trial.best, "p_mean": "Mean", "p_site": "Site model"}.items():
        if rival in names:
            table[column] = trial.tests(rival).set_index("model")["p_holm"]
    return table


# %%
keys = ["set", "split", "model"]
subjects = {name: subject_of.get(study.target, "") for name, study in studies.items()}
fresh = pd.concat({key: score_all(trials[key], subjects[key[0]]) for key in trials}, names=keys)
on_file = pd.read_csv(DATA_DIR / "field_trial_scores.csv")
stored = on_file.query("set in @absent")
marked = stored.assign(set=stored["set"] + " (stored)")
results = pd.concat([fresh.reset_index(), marked], ignore_index=True)

# %% [markdown]
# ## Which models beat the mean?
#
# The main trial holds out whole blasts or, where a set gathers several, whole sites or studies.

# %% Log RMSE with whole groups held out
main = results[results["split"].isin(["whole blasts", "whole sites", "whole studies"])]
main_errors = main.pivot_table("log_RMSE", "model", "set", sort=False)
main_errors.rename_axis(index="Model", columns=None)

# %% Stored log RMSE of the models that this run left out
not_run = on_file.query("set in @studies").set_index(keys).drop(fresh.index, errors="ignore")
if len(beside := not_run.reset_index().merge(main[["set", "split"]].drop_duplicates())):
    stored_errors = beside.pivot_table("log_RMSE", "model", "set", sort=False)
    display(stored_errors.rename_axis(index="Model", columns=None))
    page.say("These are on the same folds if `seed`, `repeats` and `folds_used` are the defaults.")

# %% [markdown]
# Now we count the papers' models against the two baselines. An error below the mean's is not yet
# proof of skill, so the first column counts only those that pass the test.

# %% The papers' models against the baselines
papers = ["SBOA-RF", "STHVO-ET", "SVR", "PSO-KNN", "DT", "XGBoost", "AdaBoost", "ANN", "MNLR"]
entrants = main[main["model"].isin(papers)].set_index("set").rename_axis(None)
mean, linear = (main_errors.loc[name, entrants.index].to_numpy() for name in ("Mean", "Linear"))
standings = {
    "Shown to beat Mean": (entrants["log_RMSE"] < mean) & (entrants["p_mean"] < ALPHA),
    "Error above Mean's": entrants["log_RMSE"] > mean,
    "Error above Linear's": entrants["log_RMSE"] > linear,
    "Out of": 1,
}
counts = pd.DataFrame(standings).groupby(level=0, sort=False).sum()
counts

# %% tags=["hide-input"]
for name, (proved, above_mean, above_linear, total) in counts.iterrows():
    if not proved:
        worse = f", and {above_mean} of the {total} have a higher error" if above_mean else ""
        page.say(f"**{name}**: none of them can be shown to beat the mean{worse}.")
    elif above_linear > total / 2:
        page.say(f"**{name}**: {above_linear} of the {total} have a higher error than Linear.")

# %% [markdown]
# ## How much do random rows flatter?

# %% Error under each split
across = min(3, results["set"].nunique())
dots = {"y": "model", "col": "set", "col_wrap": across, "jitter": False, "s": 22}
dots |= {"height": 3.3, "aspect": 2.25 / across}
far = results[results["split"] != "near field"]
held_out = far["split"].where(~far.index.isin(main.index), "whole blasts, sites or studies")
grid = sns.catplot(far, x="log_RMSE", hue=held_out, sharex=False, **dots)
sns.move_legend(grid, "upper center", bbox_to_anchor=(0.42, 0), ncols=3, title="Held out")
grid.set_titles("{col_name}").set(xlim=0, xlabel="Log RMSE", ylabel="")
grid.figure.subplots_adjust(hspace=0.3, right=1)

# %% [markdown]
# Where a model does much better on random rows, it has learned to recognise blasts or sites that it
# has already seen. That is no help with the next one. The table looks only at the papers' models,
# so it leaves out the site model, the laws and ET-GP.

# %% Which of the papers' models random rows would choose
by_rows = results[(results["split"] == "random rows") & results["model"].isin(papers)]
chosen = by_rows.loc[by_rows.groupby("set", sort=False)["log_RMSE"].idxmin()]
flattery = chosen.merge(main, on=["set", "model"]).set_index("set").rename_axis(None)
headings = {"model": "Best of the papers' models", "log_RMSE_x": "Its log RMSE on random rows"}
headings["log_RMSE_y"] = "With whole groups held out"
if len(flattery):
    display(flattery[list(headings)].rename(columns=headings))
    growth = flattery["log_RMSE_y"] / flattery["log_RMSE_x"]
    page.say(f"The largest ratio of the two is {growth.max():.1f}, on {growth.idxmax()}.")

# %% [markdown]
# ## Closer than any record
#
# A forest or a KNN model averages past readings, so it cannot predict more than the largest that it
# has seen. The strongest shaking lies exactly there.

# %% Predictions in the near field
near = results[results["split"] == "near field"]
if len(near):
    grid = sns.catplot(near, x="median_ratio", **dots).refline(x=1)
    grid.set_titles("{col_name}").set(xlim=0, xlabel="Predicted / measured", ylabel="")

# %% tags=["hide-input"]
averaging = ["SBOA-RF", "STHVO-ET", "PSO-KNN", "DT", "XGBoost", "AdaBoost"]
if len(near):
    page.say("The median over the nearest fifth. Left of the line, a model predicts too little.")
else:
    page.say("This trial needs vibration or airblast records, and this run has none.")
for name, rows in near.groupby("set", sort=False):
    ratio = rows.set_index("model")["median_ratio"]
    if len(ours := ratio.filter(["USBM", "Site model"])) and len(theirs := ratio.filter(averaging)):
        page.say(
            f"**{name}**: trees and KNN predict {theirs.min():.2f} to {theirs.max():.2f} times "
            f"what was measured ({', '.join(f'{m}: {r:.2f}' for m, r in ours.items())})."
        )
if (near.query("model in ['USBM', 'Site model']")["median_ratio"] < 1).any():
    page.say("Even the median of a law or site model can fall short here. Design to a bound.")

# %% [markdown]
# ## Does a 95% bound cover 95%?
#
# No paper gives a bound. We count the held-out readings under the site model's bound and under the
# classical line. Coverage alone would reward an absurdly high bound, so we also take the *pinball
# loss*, which charges 0.95 for each unit that a log reading lies above the bound and 0.05 for each
# unit below. The true 95th percentile minimises it.

# %% Coverage of the bounds
bounds = {"Site model": "Site model", "USBM": "Classical line"}
bounded = results.query("model in @bounds and split != 'random rows'")
if len(bounded):
    places, labels = pd.factorize(bounded["set"] + ", " + bounded["split"])
    fig, ax = plt.subplots(figsize=(7.2, 1.1 + 0.32 * len(labels)))
    for shift, marker, (model, words) in zip((-0.15, 0.15), "os", bounds.items(), strict=True):
        rows = bounded.assign(place=places + shift)[bounded["model"] == model]
        (marks,) = ax.plot(100 * rows["coverage"], rows["place"], marker, label=words)
        ends = 100 * rows["coverage_low"], 100 * rows["coverage_high"]
        ax.hlines(rows["place"], *ends, color=marks.get_color())
    ax.axvline(95, color="grey", linestyle="--")
    ax.set_yticks(range(len(labels)), labels)
    ax.set(xlabel="Held-out readings under the bound (%)", ylim=(len(labels) - 0.5, -0.5))
    fig.legend(loc="outside upper center", ncols=2)

# %% tags=["hide-input"]
if len(bounded):
    page.say("Each bar is a 95% interval, from resampling whole blasts. Few blasts prove little.")
else:
    page.say("Bounds need vibration, airblast or flyrock records, and this run has none.")
for model, rows in bounded.groupby("model"):
    worst = rows.loc[rows["coverage"].idxmin()]
    where = f"{worst['set']}, {worst['split']}"
    page.say(f"The {bounds[model].lower()} covers {worst['coverage']:.0%} at worst: {where}.")

# %% The site model against the USBM law
indexed = bounded.set_index(["set", "split"]).rename_axis([None, None])
line = indexed.query("model == 'USBM'")
if len(line) and "Site model" in set(indexed["model"]):
    model_rows = indexed.query("model == 'Site model'").reindex(line.index)
    side = np.where(model_rows["log_RMSE"] < line["log_RMSE"], "lower", "higher")
    against_law = {
        "Squared log error / law's": model_rows["MSLE"] / line["MSLE"],
        "By the test, its error is": np.where(line["p_site"] < ALPHA, side, "cannot tell"),
        "Pinball / line's": model_rows["pinball"] / line["pinball"],
        "Coverage (%)": 100 * model_rows["coverage"],
        "Line's coverage (%)": 100 * line["coverage"],
    }
    display(pd.DataFrame(against_law))
    page.say("Ratios below 1 favour the site model.")

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
findings, leads = [], []
for name, rows in main.groupby("set", sort=False):
    ranked = rows.sort_values("log_RMSE").set_index("model")
    tied, rivals = ranked.index[ranked["p_best"] >= ALPHA], ranked.filter(papers, axis=0)
    if len(tied) > 4:
        share = len(tied) if len(tied) < len(ranked) - 1 else "any"
        standing = f"but it cannot be told apart from {share} of its {len(ranked) - 1} rivals"
        standing += ", the mean among them" if "Mean" in tied else ""
    elif len(tied):
        standing = f"but it cannot be told apart from {listed(tied, 'or')}"
    else:
        standing = "and it beats every other model"
    findings.append(
        f"- **{name}**, {ranked['split'].iloc[0]} held out: {ranked.index[0]} has the lowest "
        f"error, {standing}."
    )
    if "Site model" in ranked.index and len(rivals):
        rival = rivals.loc[rivals["log_RMSE"].idxmin()]
        gap = ranked.loc["Site model", "MSLE"] - rival["MSLE"]
        lead = {"set": name, "rival": rival.name, "difference": gap, "p_holm": rival["p_site"]}
        leads.append(lead)
        relation = (
            "beats" if ranked.loc["Site model", "log_RMSE"] < rival["log_RMSE"] else "loses to"
        )
        relation = relation if lead["p_holm"] < ALPHA else "cannot be told apart from"
        findings[-1] += f" The site model {relation} {rival.name}, the best of the papers' models."
page.say("\n".join(findings))
if leads and not data_file:
    page.say("The site model's form was chosen after seeing these sets, which flatters it here.")
if "ET-GP" in set(main["model"]) and not data_file:
    page.say("ET-GP's form, too, was picked after seeing results on these sets.")
for own in (name for name in learners if name not in set(on_file["model"])):
    for (name, split), trial in trials.items():
        if split in set(main["split"]) and own in trial.fold_rmse:
            rival = trial.fold_rmse.columns.drop(own)[0]
            page.say(page.literal(f"{name}, in logs: {trial.versus(own, rival)}"))

# %% [markdown]
# For a paper, this paragraph is read off the learners that ran, with any that you added.

# %% tags=["hide-input"]
ran = {name: learner for name, learner in learners.items() if name in fresh.index.unique("model")}
paragraph = (
    f"We predicted natural logs on {len(next(iter(trials.values())).fold_rmse)} held-out folds of "
    f"whole blasts, sites or studies, with seed {seed}. Sizes entered as logs, and every input was "
    f"standardised within the training fold. {methods.describe_models(ran)}"
)
page.say(page.literal(methods.as_text(paragraph)))
page.output_path("methods.tex").write_bytes(methods.as_latex(paragraph))
page.download(page.output_path("methods.tex"), "The paragraph in LaTeX")

# %% tags=["hide-input"]
all_stored = pd.concat([stored, not_run.reset_index()])
fresh.to_csv(page.output_path("field_trial_scores.csv"), float_format="%.5g")
page.download(page.output_path("field_trial_scores.csv"), "Every score of this run")
page.record(
    studies.get("Fragmentation") or next(iter(studies.values())),
    fresh.filter(regex="^(?!p_)")
    .melt(var_name="metric", ignore_index=False)
    .dropna()
    .reset_index(),
    methods=methods.as_text(paragraph),
    stored_scores=all_stored.filter(regex="^(?!p_)").melt(keys, var_name="metric").dropna(),
    sets={name: study.provenance() for name, study in studies.items()},
    absent=absent,
    leads=[lead for lead in leads if lead["set"] in studies],
    settings={"repeats": repeats, "other_repeats": other_repeats, "folds_used": folds_used}
    | {"evaluations": evaluations},
)

# %% [markdown]
# ## Where we depart from the papers
#
# - The searches are far smaller than the papers', because each is repeated in every fold. The
#   search spaces are ours, and the forests have a fixed size.
# - The learners fit logarithms. The papers fit the measurements themselves.
# - Symbolic regression is left out, because one search takes longer than a whole trial.
#
# ## On your own file
#
# ```bash
# blastkit run field_trials --data shots.xlsx -p hazard ppv --out trials
# blastkit fit shots.xlsx --hazard ppv --out site.json
# ```
#
# The first runs these trials on up to 3,000 of your readings. The second saves a site model for
# `blastkit predict` and `blastkit charge`. Name the blast and the station of every reading: without
# them no split can tell memory from skill.
#
# ## Exercises
#
# **1.** Ten blasts give 158 readings, and a bound covers 150 of them. Why is "95%, give or take
# 3.4" too confident?
#
# <details><summary>Solution</summary>
#
# That is the binomial interval for 158 independent readings. Readings of one blast share its rock,
# its timing and its weather, so they exceed a bound together. If all eight misses came from one
# blast, the evidence is nearer to one failure in ten. Resample whole blasts instead.
#
# </details>
#
# **2.** Give a forest the law's residuals to predict, and add the law back. What changes in the
# near field, and what can still go wrong?
#
# <details><summary>Solution</summary>
#
# Write an estimator like `InLogs` whose `fit` fits the law, and then the forest to
# `y - law.predict(X)`, and whose `predict` adds the two. Enter it in `contenders`. The law now
# carries the extrapolation, so the prediction no longer levels off. Nothing yet stops the
# correction from falling as the charge rises, which would advise a larger charge as the safer one.
#
# </details>
#
# **3.** The classical line assumes normal residuals with a known spread. Which assumption fails
# first at a site with three stations?
#
# <details><summary>Solution</summary>
#
# The known spread. Hundreds of readings at three stations still sample only three paths through
# the ground, and the fitted line bends toward them. Fit a `SiteModel` to
# `KINDS["three stations"].records()`, and compare its `predict` with its `classical` on
# `KINDS["three stations"].future(where="new")`. Try several seeds, the same in both calls.
#
# </details>
