# ---
# jupyter:
#   blastkit:
#     profiles:
#       quick:
#         iterations: 1
#         epochs: 5
#         max_steps_per_epoch: 30
#         max_trees: 20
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
# bare. Can 45 simulations teach a model to predict both?
#
# This chapter follows *ANN and RF Optimized by Hunter–Prey Algorithm for Predicting
# Post-Blast RC Column Morphology* (Buildings, 2025). By the end you will be able to tune a neural
# network and a forest for two outputs, and to enlarge a small table with noisy copies without
# fooling yourself.

# %% tags=["parameters"]
data_file = None  # your CSV or Excel file; None uses the real designs with synthetic outputs
sheet = None
columns = {}  # for example {"deflection_mm": "D"}
units = {}  # for example {"deflection_mm": "m"}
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
noise_trials = 30

# %% tags=["hide-input"]
from math import ceil

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler

from blastkit import SwarmSearchCV, load_study
from blastkit.data.augmentation import augment
from blastkit.data.published import published_scores
from blastkit.data.stand_ins import stand_in_path
from blastkit.explain import sample_rows
from blastkit.explorers import partial_dependence_explorer, shap_explorer, what_if_explorer
from blastkit.metrics import cosine_amplitude, rank_table, score_models, score_table
from blastkit.models.layered_network import LayeredNetwork
from blastkit.page import Page
from blastkit.plots import data, explain, fit, search
from blastkit.quantities import describe, in_words
from blastkit.search import best_unfitted, convergence, settings_text
from blastkit.validation import group_folds, hold_out

# %% [markdown]
# ## The columns
#
# The paper simulated 45 designs, varying concrete strength, the bars' yield strength, and the
# amounts of longitudinal and shear steel. It prints the designs but not the results. Unless you
# give a file, we use those real designs with synthetic outputs that follow the trends it describes.

# %%
path = data_file or stand_in_path("rc_columns")
reading = {"sheet": sheet, "columns": columns, "units": units}
study = load_study(path, "column", target=target, inputs=inputs, group=group, **reading)
page = Page(study.synthetic)
page.data(study)

# %% [markdown]
# ## Noisy copies
#
# To have more rows, the paper copies each case with noise of under 1%. A copy is a near twin of its
# case. So we split first, by case, and copy only the training side.

# %%
train, test = study.split(test_share, seed)
trainings = {1: train, copies: augment(train, copies, seed)}
page.say(
    f"We test on {len(test)} rows, and train on {len(train)} rows as they are or on "
    f"{len(trainings[copies])} with the copies."
)
tuning = train.sample(search_rows, seed)
page.sampled(tuning, train)

# %%
page.figure(
    data.histograms(trainings[copies].table[study.inputs + study.targets]),
    "The training rows with their copies. Noise this small fills no gap between the designs.",
)

# %% [markdown]
# ## Two models and a hunt
#
# Every input and output is scaled to run from 0 to 1, using the training rows alone, so that
# neither output outweighs the other:
#
# $$x_\text{scaled} = \frac{x - x_\text{min}}{x_\text{max} - x_\text{min}}$$
#
# The artificial neural network (ANN) has four hidden layers whose widths are tuned. It learns from
# one row at a time, and is judged on one validation split. The random forest (RF) has four tuned
# settings, and is cheap enough to judge on five folds. The bounds are ours.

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


# %%
def learner_and_folds(kind, rows):
    if kind == "RF":
        return RandomForestRegressor(), group_folds(rows.groups, 5, seed)
    batch_size = ceil(len(rows) / (max_steps_per_epoch or len(rows)))
    return LayeredNetwork(epochs=epochs, batch_size=batch_size), [hold_out(rows.groups, 0.3, seed)]


def unit_scaled(rows, like):
    return (rows.y - like.y.min()) / (like.y.max() - like.y.min())


# %% [markdown]
# In hunter–prey optimization (HPO), most members are prey. They scatter around the best position
# seen, in a circle that tightens as $C$ falls from 1 to 0.02. $Z$ and $R$ are random:
#
# $$x' = x_\text{best} + C\,Z\cos(2\pi R)\,(x_\text{best} - x)$$
#
# One member in ten hunts instead, moving toward a straggler and the middle of the group.

# %%
how = {"optimizer": "hpo", "population": population, "iterations": iterations, "refit": False}
how |= {"scoring": "neg_mean_squared_error", "random_state": seed}
searches, rows_of = {}, {}
for kind, space in spaces.items():
    for times in trainings:
        rows = augment(tuning, times, seed)
        learner, folds = learner_and_folds(kind, rows)
        pipeline = Pipeline([("scale", MinMaxScaler()), ("model", learner)])
        hunt = SwarmSearchCV(pipeline, space, cv=folds, **how).fit(rows.X, unit_scaled(rows, rows))
        searches[f"HPO-{kind}-{times}"], rows_of[f"HPO-{kind}-{times}"] = hunt, trainings[times]

# %% tags=["hide-input"]
batch_size = searches[f"HPO-ANN-{copies}"].estimator["model"].batch_size
settings = {name: settings_text(hunt.best_params_) for name, hunt in searches.items()}
page.table(
    pd.Series(settings).to_frame("Best settings").assign(Rows=list(map(len, rows_of.values()))),
    "The number in a model's name says how many times each case appears."
    + (f" To save time, the larger network learns in batches of {batch_size}." * (batch_size > 1)),
)
progress = {k: {n: -convergence(s) for n, s in searches.items() if k in n} for k in spaces}
page.figure(
    search.curves(progress, "Iteration", "Best validation MSE (scaled)"),
    "Convergence. The panels use different validation rows, so compare curves only within one.",
)


# %% [markdown]
# ## The test
#
# We refit each model with its best settings, wrapped so that it answers in the outputs' own units.
# Like the paper, we score on the scaled outputs and average over them.


# %%
def refitted(hunt, rows):
    model = TransformedTargetRegressor(best_unfitted(hunt), transformer=MinMaxScaler())
    return model.fit(rows.X, rows.y)


def scaled_scores(name, model, seen, unseen):
    sides = {"train": seen, "test": unseen}
    splits = {side: (rows.X, unit_scaled(rows, seen)) for side, rows in sides.items()}
    return score_models({name: model.regressor_}, splits, ["MSE", "MAE", "R2"])


# %%
models = {name: refitted(hunt, rows_of[name]) for name, hunt in searches.items()}
scores = pd.concat(
    scaled_scores(name, model, rows_of[name], test) for name, model in models.items()
)
page.table(score_table(scores, "train"), "Training scores, on outputs scaled from 0 to 1.")
page.table(score_table(scores, "test"), "Test scores, on cases that no model has seen in any form.")

# %% [markdown]
# The paper sums ranks over all six scores. Half of them are training scores, so the total rewards
# memory as well as skill.

# %%
ranks = rank_table(scores)
page.table(ranks, "The paper's ranking applied to our scores: 4 points for the best in a column.")
page.table(
    rank_table(published_scores("rc_columns")),
    "The same ranking of the paper's own scores gives the totals in its Table 3.",
    synthetic=False,
)

# %% [markdown]
# An average over the outputs can hide that one is predicted much better than the other, so we look
# at each in its own unit.

# %%
splits = {"train": (train.X, train.y), "test": (test.X, test.y)}
for output, name in enumerate(study.targets):
    page.figure(
        fit.measured_against_predicted(models, splits, name, output),
        f"{describe(name).words}, for the cases without their copies.",
    )
    page.figure(
        fit.row_by_row(models, test.X, test.y, name, output),
        f"{describe(name).words} in each test case. Check the two ends, where cases are few.",
    )

# %%
by_output = {
    describe(name).words: {
        label: r2_score(test.table[name], model.predict(test.X).reshape(len(test), -1)[:, output])
        for label, model in models.items()
    }
    for output, name in enumerate(study.targets)
}
page.table(pd.DataFrame(by_output), "Test R² for each output.")

# %% [markdown]
# ## Is it overfitted?
#
# A model that has memorised its cases scores far better on them than on new ones.

# %%
r2 = scores.query("metric == 'R2'").pivot(index="model", columns="split", values="value")
gap = r2["train"] - r2["test"]
page.figure(
    fit.score_bars(scores),
    f"The drop in R² from training to test is widest for {gap.idxmax()} ({gap.max():.2f}) and "
    f"narrowest for {gap.idxmin()} ({gap.min():z.2f}).",
)

# %% [markdown]
# ## The paper's order: copy, then split
#
# The paper makes its copies first and then splits the rows at random, so nearly every test row has
# twins in training. **This section shows that protocol, and its scores are not to be relied on.**
# The settings stay as tuned above; only the order changes.

# %%
leaky_train, leaky_test = augment(study, copies, seed).ungrouped().split(test_share, seed)
leaky = pd.concat(
    scaled_scores(name, refitted(hunt, leaky_train), leaky_train, leaky_test)
    for name, hunt in searches.items()
    if name.endswith(f"-{copies}")
)
orders = {
    "Split first": r2["test"],
    "Copy first (the paper's order)": score_table(leaky, "test")["R²"],
}
page.table(pd.DataFrame(orders).dropna(), "Test R² under the two orders.")

# %% [markdown]
# To see what the leak is worth by itself, we replace the target with pure noise. No model can
# predict that, so a sound test must on average give an $R^2$ of zero or less.

# %%
designs, noise_r2 = study.sample(search_rows, seed), {order: [] for order in orders}
for trial in range(noise_trials):
    noise = np.random.default_rng([seed, trial]).uniform(1, 2, len(designs))
    meaningless = augment(designs.with_target("Noise", noise), copies, trial)
    for order, rows in zip(orders, (meaningless, meaningless.ungrouped()), strict=True):
        seen, unseen = rows.split(test_share, trial)
        forest = RandomForestRegressor(min(50, max_trees), random_state=trial).fit(seen.X, seen.y)
        noise_r2[order].append(forest.score(unseen.X, unseen.y))

# %%
noise_r2 = pd.DataFrame(noise_r2)
sound, leaked = noise_r2.median()
page.figure(
    search.spread_by_group(noise_r2, "Test R² on a target of pure noise", reference=0),
    f"A forest in {noise_trials} trials. The median is {sound:.2f} when we split first, and "
    f"{leaked:.2f} when we copy first.",
    synthetic=True,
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

# %%
outputs = {describe(name).words: study.table[name] for name in study.targets}
outputs["A constant"] = np.ones(len(study))
amplitude = pd.DataFrame({name: cosine_amplitude(study.X, y) for name, y in outputs.items()})
page.table(
    amplitude,
    "Cosine amplitude. Where the last column looks like the others, the measure is telling us how "
    "little an input varies, not how much it matters.",
)

# %% [markdown]
# Partial dependence asks the model instead: set one input to a value in every case, and average the
# predictions. Like the paper, we ask the forest that was trained with copies.

# %%
forest_name = f"HPO-RF-{copies}"
cases = sample_rows(train.X, 300)
for output, name in enumerate(study.targets):
    page.figure(
        explain.partial_dependence_panels(models[forest_name], cases, name, output),
        f"{describe(name).words} against each input. A flat line means no effect in the model.",
    )

# %% [markdown]
# Those averages include columns that were never built or simulated. In the paper's design, yield
# strength and shear steel are never raised together.

# %%
pair = ("bar_yield_mpa", "stirrup_ratio_pct")
pair = pair if set(pair) <= set(study.inputs) else tuple(study.inputs[:2])
if len(pair) == 2:
    page.figure(
        explain.supported_surface(models[forest_name], cases, pair, study.target, 0),
        "Partial dependence on two inputs. At each cross, the model is guessing.",
    )

# %% [markdown]
# ## Explore the models

# %%
shown = {name: models[name] for name in (forest_name, f"HPO-ANN-{copies}")}
page.explorer(
    partial_dependence_explorer(shown, train.X, study.targets),
    "Switch between the forest and the network, and see where they disagree.",
)

# %%
page.explorer(shap_explorer(shown, train.X, study.targets), "What moved each case's prediction.")

# %%
page.explorer(what_if_explorer(shown, train.X, study.targets), "Change a column's design.")

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
leaky_r2 = score_table(leaky, "test")["R²"]
page.say(
    f"- On unseen cases, test R² runs from {r2['test'].min():.2f} to {r2['test'].max():.2f}. The "
    f"rank total puts {ranks.index[0]} first.\n"
    f"- The copies take the forest's test R² from {r2.loc['HPO-RF-1', 'test']:.2f} to "
    f"{r2.loc[forest_name, 'test']:.2f}, and the network's from {r2.loc['HPO-ANN-1', 'test']:.2f} "
    f"to {r2.loc[f'HPO-ANN-{copies}', 'test']:.2f}. For the network, they also mean more learning "
    "steps.\n"
    f"- Copying before the split would have reported {leaky_r2[forest_name]:.2f} for the forest.\n"
    f"- Cosine amplitude puts {in_words([amplitude.iloc[:, 0].idxmax()])} first. Against a "
    f"constant, it puts {in_words([amplitude['A constant'].idxmax()])} first."
)
page.record(
    study,
    scores,
    scores_copying_before_the_split=leaky,
    rank_totals=ranks["Total"].to_dict(),
    noise_median_r2={"split_first": sound, "copy_first": leaked},
    cosine_amplitude=amplitude.to_dict(),
    engines={name: hunt.engine_ for name, hunt in searches.items()},
)

# %% [markdown]
# The paper's simulations share one column size and one charge, so a model trained on them says
# nothing about any other.
#
# ## Where we depart from the paper
#
# - We split by case before copying or scaling, and copies stay with their case in every fold.
# - The paper's formula for MAE is a relative error, but its table looks like the ordinary one,
#   which we report.
# - The network's rows are shuffled once, not in every epoch, which trains it faster.
#
# ## Run it on your own tests
#
# Your file needs deflection, exposed height or both, and at least one property of the column. If a
# column headed *Study* or *Reference* says where each test comes from, whole studies are held out.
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
# ```{admonition} Solution
# :class: dropdown
# All four of its twins must be test rows too: about $0.3^4$, or under 1%.
# ```
#
# **2.** Run the chapter with `epochs` set to 200. Does HPO-ANN-1 catch up with the network that
# trained on copies for 40?
#
# ```{admonition} Solution
# :class: dropdown
# It should come close. Five near twins for 40 epochs are almost the same lessons as one row for
# 200. Copies add training steps, not information.
# ```
