# ---
# jupyter:
#   blastkit:
#     profiles:
#       quick:
#         sampled_settings: 3
#         round_counts: [10, 30]
#         boosted_forest_trees: 2
#         explained_rows: 15
#         search_rows: 250
#       paper:
#         sampled_settings: 200
#         boosted_forest_trees: 20
#         search_rows: null
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: blastkit
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Flyrock: from one tree to many
#
# A decision tree is a set of rules that a blaster can read. Ensembles of trees give that up for
# accuracy. How much do they gain, and can settings from a paper be carried to another site?
#
# This chapter follows Yari and others (2023), *Several Tree-Based Solutions for Predicting
# Flyrock Distance Due to Mine Blasting*. By the end you will be able to read a tree, compare it
# with a random forest and two boosters, and spot a published setting that caps a model's
# predictions.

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
test_share = 0.25
sampled_settings = 24  # for each model; the paper tuned by trial and error
round_counts = [50, 100, 200, 300]  # the numbers of trees or boosting rounds to search
boosted_forest_trees = 5  # the paper does not give the size of AdaBoost's forests
explained_rows = 100

# %% tags=["hide-input"]
import warnings

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import AdaBoostRegressor, RandomForestRegressor
from sklearn.metrics import root_mean_squared_error
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from blastkit import SwarmSearchCV, load_study
from blastkit.data.published import published_scores, sungun_blasts
from blastkit.data.stand_ins import stand_in_path
from blastkit.explain import sample_rows, shap_values
from blastkit.explorers import partial_dependence_explorer, shap_explorer, what_if_explorer
from blastkit.metrics import rank_table, score_models, score_table
from blastkit.page import Page
from blastkit.plots import data, explain, fit, importance, search
from blastkit.quantities import in_words
from blastkit.search import best_unfitted, settings_text
from blastkit.validation import group_folds

# Recent XGBoost releases prefer to spell DART as the plain booster with a drop rate.
warnings.filterwarnings("ignore", "(?s).*booster=dart")

# %% [markdown]
# ## The blasts
#
# Of the paper's 234 blasts at the Sungun copper mine, ten are printed. Unless you give a file, we
# use a synthetic stand-in with the published ranges, means and spreads.

# %%
path = data_file or stand_in_path("flyrock_trees")
reading = {"sheet": sheet, "columns": columns, "units": units}
study = load_study(path, "flyrock", target=target, inputs=inputs, group=group, **reading)
page = Page(study.synthetic)
page.data(study)

# %%
blasts = study.table[[*study.inputs, study.target]]
statistics = blasts.agg(["min", "max", "mean", "median", "std"]).T
statistics.columns = ["Lowest", "Highest", "Mean", "Median", "SD"]
page.table(statistics, "A tree never predicts outside the range of the target that it was shown.")

# %% [markdown]
# The ten real blasts are a check that the stand-in is plausible. They validate no model: they are
# too few, and are not from the table that we train on.

# %%
sungun = sungun_blasts()
page.table(sungun, "The ten real blasts of the paper's Table 4.", synthetic=False)

# %%
comparable = study.synthetic and set(blasts) <= set(sungun)
page.figure(
    data.pair_plot(sample_rows(blasts, 2000), beside=sungun if comparable else None),
    "Every pair of columns, with its R². The bottom row shows each input against the target."
    + (" Orange crosses are the ten real blasts." if comparable else ""),
)

# %%
train, test = study.split(test_share, seed)
page.say(f"We train on {len(train)} rows and test on {len(test)}.")
tuning = train.sample(search_rows, seed)
page.sampled(tuning, train)

# %% [markdown]
# ## Four models, with the published settings
#
# A **decision tree** (DT) splits the blasts by one input at a time. A **random forest** (RF)
# averages trees grown on resampled blasts. **XGBoost** adds small trees, each fitted to the errors
# left so far. **AdaBoost** refits its learner, here a small forest, with more weight on the blasts
# it missed.
#
# The paper lists classifier settings (entropy, SAMME) for RF and AdaBoost. A distance is a
# continuous target, so we use the regressors.

# %%
rounds, trees = min(100, max(round_counts)), min(200, max(round_counts))
small_forest = RandomForestRegressor(boosted_forest_trees, max_depth=3)
booster = XGBRegressor(
    booster="dart", n_estimators=rounds, learning_rate=0.3, max_depth=3, n_jobs=1
)
published = {
    "DT": DecisionTreeRegressor(max_depth=4),
    "RF": RandomForestRegressor(trees, max_depth=4, max_features="sqrt", oob_score=True),
    "XGBoost": booster.set_params(gamma=0.001, min_child_weight=0.9, max_delta_step=0.9),
    "AdaBoost": AdaBoostRegressor(small_forest, n_estimators=rounds, learning_rate=1.0),
}
for model in published.values():
    model.set_params(random_state=seed).fit(train.X, train.y)

# %%
page.figure(
    explain.drawn_tree(published["DT"], train.inputs, levels=2),
    "The top of the decision tree. Go left where a rule holds; *value* is the mean throw of the "
    "training blasts that reach a box.",
)

# %% [markdown]
# Each of the forest's trees misses about a third of the training blasts. Predicting each blast from
# only the trees that missed it gives the *out-of-bag* score, a test that costs no data.

# %%
forest = published["RF"]
page.say(
    f"The forest's out-of-bag R² is {forest.oob_score_:.2f}, against "
    f"{forest.score(train.X, train.y):.2f} on its training rows."
    + (
        " It is optimistic here, since a blast has several rows."
        if len(set(train.groups)) < len(train)
        else ""
    )
)

# %% [markdown]
# ### A setting that caps the prediction
#
# XGBoost starts from the mean throw. `max_delta_step` limits what one round may add, so all rounds
# together can move a prediction by no more than
#
# $$\text{rounds} \times \text{learning rate} \times \text{max\_delta\_step}$$

# %%
reach = booster.n_estimators * booster.learning_rate * booster.max_delta_step
beyond = (train.y > train.y.mean() + reach).sum()
page.say(
    f"Here that is {reach:.0f} {study.unit}. Training throws run up to {train.y.max():.0f} "
    f"{study.unit}, but the highest prediction is {booster.predict(train.X).max():.0f} "
    f"{study.unit}. The cap puts the longest {beyond} of them out of this model's reach."
)

# %% [markdown]
# DART is meant to drop earlier trees at random while boosting. Its default drop rate is zero, and
# the paper gives no other, so it should equal the plain booster.

# %%
plain = clone(booster).set_params(booster="gbtree").fit(train.X, train.y)
gap = np.abs(plain.predict(train.X) - booster.predict(train.X)).max()
page.say(f"The largest difference between the two is {gap:.3f} {study.unit}.")

# %% [markdown]
# ## Searching the published ranges
#
# Settings tuned on one table need not suit another. We draw settings at random from the paper's
# ranges and keep the best by three-fold cross-validation. We add one value, a `max_delta_step` of
# 0, which means no cap, and leave out `friedman_mse`, which scikit-learn is removing.

# %%
steps = [0.2, 0.5, 0.8, 0.9, 1, 1.5, 2]
criteria = ["squared_error", "poisson"] if train.y.min() > 0 else ["squared_error"]
xgboost_ranges = {
    "learning_rate": [0.1, 0.2, 0.3, 0.5, 1, 1.5, 2, 3],
    "n_estimators": round_counts,
    "max_depth": range(2, 7),
    "gamma": [0.0001, 0.001, 0.01, 0.1, 0.5, 1],
    "min_child_weight": steps,
}
spaces = {
    "DT": {
        "criterion": criteria,
        "max_depth": range(2, 11),
        "min_samples_split": range(2, 7),
        "min_samples_leaf": range(1, 11),
    },
    "RF": {
        "n_estimators": round_counts,
        "bootstrap": [True, False],
        "max_depth": range(3, 8),
        "max_features": ["sqrt", "log2"],
    },
    # Half of the draws have no cap. Without one, rates above 1 overshoot and can diverge.
    "XGBoost": [
        xgboost_ranges | {"max_delta_step": steps},
        xgboost_ranges | {"max_delta_step": [0], "learning_rate": [0.1, 0.2, 0.3]},
    ],
    "AdaBoost": {
        "estimator": [DecisionTreeRegressor(), small_forest],
        "estimator__max_depth": range(2, 7),
        "n_estimators": round_counts,
        "learning_rate": [0.5, 1, 1.5, 2],
    },
}

# %%
starts = {**published, "RF": clone(forest).set_params(oob_score=False)}
how = {"optimizer": "random", "n_iter": sampled_settings, "refit": False, "random_state": seed}
how |= {"cv": group_folds(tuning.groups, 3, seed), "scoring": "neg_root_mean_squared_error"}
searches = {n: SwarmSearchCV(starts[n], spaces[n], **how).fit(tuning.X, tuning.y) for n in spaces}
models = {name: best_unfitted(found).fit(train.X, train.y) for name, found in searches.items()}
best = max(searches, key=lambda name: searches[name].best_score_)

# %% tags=["hide-input"]
settings = pd.DataFrame(index=list(models))
settings["Published"] = [
    settings_text({key: published[name].get_params()[key] for key in found.best_params_})
    for name, found in searches.items()
]
settings["Searched"] = [settings_text(found.best_params_) for found in searches.values()]
settings[f"CV RMSE of the searched ({study.unit})"] = [-s.best_score_ for s in searches.values()]
page.table(
    settings,
    f"The best of {sampled_settings} sampled settings for each model. {best} has the lowest "
    "cross-validated error, so it is the model that we explain below.",
)

# %% [markdown]
# ## Boosting, round by round
#
# Training error can only tell us that boosting is working. Error on other blasts tells us when it
# stops helping. These curves are for looking: nothing is chosen from them.

# %%
splits = {"train": (train.X, train.y), "test": (test.X, test.y)}
over_trees = clone(published["AdaBoost"]).set_params(estimator=DecisionTreeRegressor(max_depth=3))
boosters = {
    "XGBoost, published": booster,
    "XGBoost, searched": models["XGBoost"],
    "AdaBoost over forests, published": published["AdaBoost"],
    "AdaBoost over single trees": over_trees.fit(train.X, train.y),
}


# %%
def staged_rmse(model, X, y):
    if isinstance(model, AdaBoostRegressor):
        stages = model.staged_predict(X)
    else:
        stages = (model.predict(X, iteration_range=(0, n + 1)) for n in range(model.n_estimators))
    return pd.Series({n: root_mean_squared_error(y, stage) for n, stage in enumerate(stages, 1)})


# %%
curves = {
    name: {split.title(): staged_rmse(model, *rows) for split, rows in splits.items()}
    for name, model in boosters.items()
}
page.figure(
    search.curves(curves, "Round", f"RMSE ({study.unit})", sharey=True),
    "Where the test curve flattens while the training curve still falls, further rounds fit noise.",
)

# %% [markdown]
# ## Scores and ranks
#
# Beside $R^2$ and RMSE, the paper uses VAF, which forgives a constant bias, and a10, the share of
# blasts whose measured throw is within 10% of the predicted one.

# %%
metrics = ["R2", "RMSE", "VAF", "a10"]
scores = score_models(models, splits, metrics)
as_published = score_models({f"{n}, published": m for n, m in published.items()}, splits, metrics)
both = pd.concat([scores, as_published])
page.table(
    score_table(both, "train", study.unit), "Training scores, searched and published settings."
)
page.table(score_table(both, "test", study.unit), "Test scores: the ones to believe.")

# %% [markdown]
# The paper ranks the four models on each score, gives the best 4 points, and adds the points up.
# Half of the points come from training scores, so the total rewards memory as well as skill.

# %%
ranks = rank_table(scores)
page.table(ranks, "Points for the searched models.")

# %%
page.table(
    rank_table(published_scores("flyrock_trees")),
    "The same ranking of the paper's own scores. Its Table 9 gives 24 and 16 in the middle, "
    "because it ranks XGBoost's test VAF (91.99) above RF's (92.12). The order is unchanged.",
    synthetic=False,
)

# %% [markdown]
# Scores average over all blasts. A scatter plot shows whether the misses fall on the long throws.

# %%
page.figure(
    fit.measured_against_predicted(models, splits, study.target),
    "The searched models. A single tree predicts only as many values as it has leaves.",
)

# %%
page.figure(
    fit.measured_against_predicted(published, splits, study.target),
    "The published settings. Any flat edge in the XGBoost panel is the cap at work.",
)

# %% [markdown]
# ## What the models lean on
#
# Each model reports how much of its splitting each input did. Inputs that move together split that
# credit almost at random, so small differences between them mean little.

# %%
shares = pd.DataFrame({n: m.feature_importances_ for n, m in models.items()}, index=train.inputs)
page.figure(
    importance.importance_bars(shares, one_scale=True),
    "Each input's share of a model's importance.",
)

# %% [markdown]
# SHAP values add a direction and a unit: how far each input moved one blast's prediction from the
# average.

# %%
explanation = shap_values(models[best], sample_rows(train.X, explained_rows), train.X)
page.figure(
    explain.shap_summary(explanation, study.unit),
    f"Each dot is a training blast, explained by {best}. Where yellow dots lie to the right, more "
    "of that input goes with a longer throw.",
)

# %% [markdown]
# ## Explore the models

# %%
shown = {best: models[best]} | models
page.explorer(shap_explorer(shown, train.X, study.targets), "Choose a model and a blast.")

# %%
page.explorer(
    partial_dependence_explorer(shown, train.X, study.targets),
    "Compare the single tree's steps with the ensembles' smoother curves.",
)

# %%
page.explorer(
    what_if_explorer(shown, train.X, study.targets, limit=float(train.y.quantile(0.75))),
    "Move an input past the records, and every tree model goes flat. The example limit is the "
    "upper quartile of the training throws.",
)

# %% [markdown]
# ## What we found

# %% tags=["hide-input"]
longest = train.X.loc[[train.y.idxmax()]]
capped, searched = (model.predict(longest)[0] for model in (booster, models["XGBoost"]))
rmse = both.query("split == 'test' and metric == 'RMSE'").set_index("model")["value"]
page.say(
    f"- Cross-validation chose {best}. Its test RMSE is {rmse[best]:.1f} {study.unit}, and the "
    f"single tree's is {rmse['DT']:.1f} {study.unit}.\n"
    f"- XGBoost's test RMSE is {rmse['XGBoost, published']:.1f} {study.unit} with the published "
    f"settings and {rmse['XGBoost']:.1f} {study.unit} with the searched ones. For the longest "
    f"training throw, {train.y.max():.0f} {study.unit}, they predict "
    f"{capped:.0f} and {searched:.0f} {study.unit}.\n"
    f"- The rank total puts {ranks.index[0]} first; test RMSE alone puts "
    f"{rmse[list(models)].idxmin()} first.\n"
    f"- Averaged over the models, {in_words([shares.mean(axis=1).idxmax()])} matters most."
)
page.record(
    study,
    both,
    best_model=best,
    rank_totals=ranks["Total"].to_dict(),
    out_of_bag_r2=forest.oob_score_,
    xgboost_reach=reach,
    dart_gap=gap,
    importances=shares.to_dict(),
)

# %% [markdown]
# ## Where we depart from the paper
#
# - RF and AdaBoost are regressors, so entropy and SAMME do not apply. Our boosting curves compare
#   the two weak learners instead of the two SAMME variants.
# - Settings come from a cross-validated search. For XGBoost it tries only the DART booster, and
#   also tries no cap.
# - The searched models are the ones that we explain, because the cap hides the longest throws.
#
# ## Run it on your own blasts
#
# Your file needs the flyrock distance and at least one design input, each with its unit.
#
# ```bash
# blastkit run flyrock_trees --data blasts.xlsx --out tree-study
# ```
#
# ## Exercises
#
# **1.** A site's throws average 200 m and reach 350 m. How many rounds would the published XGBoost
# settings need before they could predict the longest?
#
# ```{admonition} Solution
# :class: dropdown
# Each round adds at most $0.3 \times 0.9 = 0.27$ m, so covering 150 m takes 556 rounds. The cap is
# in the target's unit, which is why it does not travel between sites.
# ```
#
# **2.** Rank the models on their test scores alone. Does the order change?
#
# ```{admonition} Solution
# :class: dropdown
# Run `rank_table(scores.query("split == 'test'"))`. Models that fit their training rows most
# closely lose the points which that earned them.
# ```
