# ---
# jupyter:
#   blastkit:
#     profiles:
#       quick:
#         seeds: 3
#         evaluations: 30
#         population: 6
#         max_trees: 60
#         max_depth: 5
#         dask_seeds: 0
#         search_rows: 250
#       paper:
#         evaluations: 1220
#         search_rows: null
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: blastkit
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Does the choice of optimizer matter?
#
# Three of our papers tune their models with swarm optimizers. Each
# reports a single run. Would another optimizer, or another seed, have done as well?
#
# Usually nobody can say, because the best possible settings are unknown. But blastkit grows a
# forest's trees once and reuses them for every candidate, which makes it so cheap to score that we
# can try *every* setting. By the end you will know how near each optimizer comes to the true
# optimum, and whether coming nearer helps on new blasts.

# %% tags=["parameters"]
data_file = None  # your CSV or Excel file; None uses the synthetic stand-in of paper 1
sheet = None
columns = {}
units = {}
subject = "flyrock"  # or "ppv", "airblast", "column", "fragmentation"
target = None
inputs = None
group = None
seed = 0
search_rows = 600  # a larger table is sampled for the searches; None uses all of it
seeds = 30
evaluations = 300  # for each search; paper 1's searches, as we size them, make 1,220
population = 20
max_trees = 500
max_depth = 20
n_jobs = 1
dask_seeds = 2  # seeds to repeat on a Dask cluster, where Dask is installed

# %% tags=["hide-input"]
import logging
from importlib.util import find_spec

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import ParameterGrid

from blastkit import CandidateScorer, load_study
from blastkit.data.stand_ins import stand_in_path
from blastkit.page import Page
from blastkit.plots import search
from blastkit.search import settings_text, tune
from blastkit.search.optimizers import OPTIMIZERS
from blastkit.validation import group_folds, hold_out

# %% [markdown]
# ## The task
#
# We tune extra trees over the space of the first chapter, with three folds. A second scorer trains
# on all the training rows and scores on the test rows. No search ever sees it.

# %%
path = data_file or stand_in_path("flyrock_cv")
reading = {"sheet": sheet, "columns": columns, "units": units}
study = load_study(path, subject, target=target, inputs=inputs, group=group, **reading)
page = Page(study.synthetic)
page.data(study)

# %%
whole, study = study, study.sample(search_rows, seed)
page.sampled(study, whole)
train_rows, test_rows = hold_out(study.groups, 0.2, seed)
train = study.rows(train_rows)
how = {"scoring": "neg_root_mean_squared_error", "random_state": seed}
folds = group_folds(train.groups, 3, seed)
cv_score = CandidateScorer(ExtraTreesRegressor(), train.X, train.y, cv=folds, **how)
test_score = CandidateScorer(
    ExtraTreesRegressor(), study.X, study.y, cv=[(train_rows, test_rows)], **how
)

# %% [markdown]
# ## The true optimum
#
# A forest of $n$ trees is the first $n$ of a larger one, so one pass scores every size at once.

# %%
sizes = range(50, max_trees + 1)
shapes = {
    "max_depth": range(2, max_depth + 1),
    "min_samples_split": range(2, 11),
    "min_samples_leaf": range(1, 6),
    "max_features": ["sqrt", "log2", None],
}
space = shapes | {"n_estimators": sizes}


# %%
def rmse_of_every_candidate(scorer):
    largest = (shape | {"n_estimators": max_trees} for shape in ParameterGrid(shapes))
    return -np.array([scorer.scores_by_forest_size(one)[sizes.start - 1 :] for one in largest])


cv_rmse, test_rmse = rmse_of_every_candidate(cv_score), rmse_of_every_candidate(test_score)
optimum = cv_rmse.min()

# %% tags=["hide-input"]
shape, size = np.unravel_index(cv_rmse.argmin(), cv_rmse.shape)
best_settings = ParameterGrid(shapes)[shape] | {"n_estimators": sizes[size]}
page.say(
    f"Of {cv_rmse.size:,} candidates, the best has a cross-validated RMSE of {optimum:.2f} "
    f"{study.unit} ({settings_text(best_settings)}). The median one has {np.median(cv_rmse):.2f} "
    f"{study.unit}, and {(cv_rmse < 1.02 * optimum).mean():.1%} are within 2% of the best."
)

# %% [markdown]
# This is the optimum for these folds and these random trees. Part of its lead is luck, which
# another set of trees would hand to another candidate.
#
# ## The race
#
# SBOA and STHVO score each member twice in an iteration, so equal iterations would be unfair. Every
# optimizer gets the same number of *evaluations*. Its *regret* is how far its best score so far
# lies above the optimum. The runs are independent, so joblib can spread them over any number of
# cores.

# %%
names = {"sboa": "SBOA", "sthvo": "STHVO", "pso": "PSO", "hpo": "HPO"}
names |= {"optuna": "Optuna", "random": "Random"}


def race(seeds, n_jobs):
    runs = [(optimizer, run_seed) for optimizer in names for run_seed in range(seeds)]
    budget = {"population": population, "evaluations": evaluations, "progress": False}
    jobs = (delayed(tune)(cv_score, space, name, seed=s, **budget) for name, s in runs)
    return dict(zip(runs, Parallel(n_jobs)(jobs), strict=True))


# %%
traces = race(seeds, n_jobs)
regret = pd.DataFrame({run: 100 * (-t.best_so_far / optimum - 1) for run, t in traces.items()})
regret.index += 1
mean_regret = {label: regret[name].mean(axis=1).iloc[4:] for name, label in names.items()}
page.figure(
    search.curves({"": mean_regret}, "Evaluations", "Mean regret (% of the optimum)"),
    f"Regret averaged over {seeds} seeds. Lower is better, and random search is the one to beat.",
)

# %%
final = regret.iloc[-1].unstack(0)[list(names)].rename(columns=names)
page.figure(
    search.spread_by_group(final, f"Regret after {evaluations} evaluations (%)", reference=0),
    "Each dot is one seed. Where boxes overlap, a single run could have ranked them either way.",
)

# %% [markdown]
# ## Does a better search predict better?
#
# A search is only worth its cost if a lower cross-validated error means a lower error on new
# blasts.

# %%
picked = {run: -test_score(trace.best_params) for run, trace in traces.items()}
on_test = pd.Series(picked).unstack(0)[list(names)].rename(columns=names)
summary = pd.DataFrame({"Mean regret (%)": final.mean(), "± (SE)": final.sem()})
summary[f"Test RMSE above the optimum's ({study.unit})"] = on_test.mean() - test_rmse[shape, size]
summary["± (SD)"] = on_test.std()
page.table(
    summary,
    f"How each optimizer's choices do on the test rows, on average. The true optimum scores "
    f"{test_rmse[shape, size]:.2f} {study.unit} there.",
)

# %%
every = pd.DataFrame({"cv": cv_rmse.ravel(), "test": test_rmse.ravel()})
leaders = every.nsmallest(len(every) // 20, "cv")
link = {"all": every.corr("spearman").iloc[0, 1], "leaders": leaders.corr("spearman").iloc[0, 1]}
page.figure(
    search.carry_over({"All candidates": every, "The best 5%": leaders}, study.unit),
    f"Samples of the candidates. The rank correlation is {link['all']:.2f} over all of them, and "
    f"{link['leaders']:.2f} among the best 5%, which is where optimizers compete.",
)


# %% [markdown]
# ## The pull toward the origin
#
# Optimizers are often shown off on test functions whose minimum lies at zero. Some update rules
# multiply a position by a factor that is usually below one, and so drift there unaided. We minimise
# the sphere $\sum_j (x_j - c)^2$ in five dimensions, first with $c = 0$ and then with $c = 3$. An
# even-handed optimizer does equally well on both.


# %%
def sphere_minimum(optimizer, centre, run_seed):
    def sphere(points):
        return ((points - centre) ** 2).sum(axis=1)

    box = np.full(5, -10), np.full(5, 10)
    return optimizer.minimize(sphere, *box, evaluations=2000, seed=run_seed, vectorized=True).value


# %%
pull = pd.DataFrame(
    {
        heading: {
            names[name]: np.median([sphere_minimum(optimizer, centre, s) for s in range(seeds)])
            for name, optimizer in OPTIMIZERS.items()
        }
        for heading, centre in (("Minimum at 0", 0), ("Minimum at 3", 3))
    }
)
page.table(
    np.log10(pull).round(),
    "The median lowest value in 2,000 evaluations, as a power of ten. Lower is better.",
    synthetic=False,
)

# %% [markdown]
# A forest's best settings have no reason to lie at zero, so the left column promises nothing about
# tuning.
#
# ## The same race on a cluster
#
# With the optional Dask extra, one `with` block sends the same joblib jobs to a cluster. A score
# does not depend on what was scored before it, so the results must be identical.

# %%
same_on_dask = None
if dask_seeds and find_spec("distributed"):
    from distributed import Client, LocalCluster

    quiet = {"dashboard_address": None, "silence_logs": logging.CRITICAL}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, **quiet)
    with cluster, Client(cluster), parallel_config(backend="dask"):
        remote = race(min(dask_seeds, seeds), n_jobs=2)
    same_on_dask = all(np.array_equal(t.scores, traces[run].scores) for run, t in remote.items())

# %% tags=["hide-input"]
page.say(
    "The cluster was not run: it needs the `dask` extra, and `dask_seeds` above 0."
    if same_on_dask is None
    else f"{len(remote)} runs were repeated on a local Dask cluster, and their scores "
    + ("are identical." if same_on_dask else "**differ**."),
    synthetic=False,
)

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
lead = final["Random"].mean() - final.mean()
clear = lead.index[lead > 2 * np.hypot(final.sem(), final["Random"].sem())].tolist()
drifting = pull.index[pull["Minimum at 0"] < 1e-3 * pull["Minimum at 3"]].tolist()
page.say(
    f"- {final.mean().idxmin()} came nearest the optimum, with a mean regret of "
    f"{final.mean().min():.2f}%. Random search's was {final['Random'].mean():.2f}%.\n"
    f"- Ahead of random search by over two standard errors: {', '.join(clear) or 'none'}.\n"
    f"- On the test rows, the optimizers' mean errors lie within {np.ptp(on_test.mean()):.2f} "
    f"{study.unit} of each other, and {on_test.mean().idxmin()} has the lowest.\n"
    f"- Over a thousand times better with the minimum at zero: {', '.join(drifting) or 'none'}."
)
means = {("cv", "regret_pct"): final.mean(), ("test", "RMSE"): on_test.mean()}
scores = pd.concat(means, names=["split", "metric", "model"]).reset_index(name="value")
page.record(
    whole,
    scores[["model", "split", "metric", "value"]],
    optimum={"rmse": optimum, "settings": best_settings, "candidates": cv_rmse.size},
    rank_correlation=link,
    sphere=pull.to_dict(),
    same_on_dask=same_on_dask,
)

# %% [markdown]
# This is one model, one table and one split. PSO runs with paper 3's settings, whose step limit of
# 2 is short for a range of hundreds of trees.
#
# ## Run it on your own blasts
#
# ```bash
# blastkit run optimizers --data shots.xlsx -p subject ppv --out optimizer-study
# ```
#
# ## Exercises
#
# **1.** What is the chance that 60 random candidates include one of the best 5%?
#
# ```{admonition} Solution
# :class: dropdown
# $1 - 0.95^{60} = 0.95$, whatever the size of the space. That is why random search is hard to beat
# when the best 5% are all about as good.
# ```
#
# **2.** Give PSO longer steps. Does its regret fall?
#
# ```{admonition} Solution
# :class: dropdown
# Import `PSO` and call `tune(cv_score, space, PSO(max_velocity=100), evaluations=evaluations,
# seed=s)` for each seed. Compare the mean regret with the table, minding its standard error.
# ```
