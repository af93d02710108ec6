"""Many rows at once."""

import subprocess
import sys
import warnings

import joblib
import keras
import numpy as np
import pytest
import torch
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits
from torch import nn

from sparx_widgets import Explainer, SparxError, SparxWidget, explain, explain_many
from tests.builders import compas, random_network
from tests.inputs.people import trained

OPTIONS = {"clusters": 2, "samples": 300}


@pytest.fixture(scope="module")
def batch():
    model, X, _ = compas()
    rows = X[:6].copy()
    rows.loc[2, "charge"] = "piracy"
    return model, X, rows, explain_many(model, rows, X, progress=False, **OPTIONS)


def texts(explanations):
    return [each and each.text() for each in explanations]


def test_each_is_the_single_calls_and_a_bad_row_loses_no_other(batch):
    model, X, rows, many = batch
    singles = [None if i == 2 else explain(model, rows.iloc[i], X, **OPTIONS) for i in range(6)]
    assert texts(many) == texts(singles) and repr(many) == "Explanations(6 rows, 1 failed)"
    assert list(many.errors) == [2] and "'piracy' in the column 'charge'" in str(many.errors[2])


def test_workers_give_the_same_weights_whatever_their_threads(capsys):
    model, X = random_network(np.random.default_rng(0), [30, 100, 100, 3])
    with threadpool_limits(2):
        single = explain(model, X[1], X, clusters=2)
    many = explain_many(model, X[:2], X, n_jobs=2, clusters=2)
    assert_array_equal(many[1].network.weights[0], single.network.weights[0])
    assert "2/2" in capsys.readouterr().err


def test_it_runs_unchanged_on_a_local_dask_cluster(batch):
    model, X, rows, many = batch
    # A ColumnTransformer uses joblib itself, and on workers that wait for it would never end.
    pipeline, table = trained()
    mixed = Explainer(pipeline, table)
    cluster = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(
        host="127.0.0.1",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        **cluster,
    ) as client:
        with joblib.parallel_config("dask"):
            spread = explain_many(model, rows, X, n_jobs=-1, progress=False, **OPTIONS)
            apart = mixed.explain_many(table[:20], n_jobs=-1, progress=False).effects()
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    assert texts(spread) == texts(many)
    assert_allclose(apart, mixed.explain_many(table[:20], progress=False).effects())


PAGE_FAULTS = """
import os, resource
import numpy as np
from sparx_widgets import explain_many

def count():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(50):
        np.ones(300_000) + np.ones(300_000)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

np.ones(3_000_000)
# A local Dask cluster leaves this in the environment of the process that started it.
os.environ["MALLOC_TRIM_THRESHOLD_"] = "65536"
before, rows = count(), np.eye(3)
explain_many(lambda some: some @ [1, 2, 3], rows, rows, progress=False)
print(before, count())
"""


def test_the_users_own_arrays_reuse_their_memory_as_before():
    printed = subprocess.check_output([sys.executable, "-c", PAGE_FAULTS], text=True)
    before, after = map(int, printed.split())
    assert after < before + 2000


def test_an_item_still_works_as_a_live_widget(batch):
    model, X, rows, many = batch
    widget = SparxWidget(many[0], clusters=3)
    assert_array_equal(
        widget.explanation.clusters, explain(model, rows[:1], X, clusters=3, samples=300).clusters
    )


def test_the_summary_averages_each_explanations_effects_by_group(batch):
    *_, rows, many = batch
    own = {
        i: each.with_options(target=1).reasons("log-odds") for i, each in enumerate(many) if each
    }
    effects = np.array([reasons["effect"]["priors"] for reasons in own.values()])
    assert_allclose(
        many.summary(target=1).loc["priors", ["effect", "supports"]],
        [effects.mean(), (effects > 0).mean()],
    )
    grouped, sexes = many.summary("sex", target=1), rows["sex"][list(own)].to_numpy()
    for sex in set(sexes):
        assert grouped.loc[(sex, "priors"), "support"] == pytest.approx(
            effects[sexes == sex].clip(0).mean()
        )
    assert grouped.equals(many.summary(rows["sex"], target=1))
    bars = many.plot(target=1).axes[0].patches
    assert_allclose([bar.get_width() for bar in bars[:10]], many.summary(target=1)["support"])
    assert len(many.plot(by="sex").axes) == len(set(sexes))


def test_what_is_wrong_for_every_row_is_raised(batch):
    model, X, rows, many = batch
    with pytest.raises(SparxError, match="lacks the column 'sex'"):
        explain_many(model, rows.drop(columns="sex"), X, progress=False)
    with pytest.raises(SparxError, match="a single row"):
        explain_many(model, rows.iloc[0], X)
    with pytest.raises(SparxError, match="Unknown method"):
        explain_many(model, rows, progress=False, method="best")
    with pytest.raises(TypeError, match="clusterz"):
        explain_many(model, rows, clusterz=2)
    with pytest.raises(SparxError, match="by must be"):
        many.summary("height")


def test_effects_have_the_rows_own_index_and_either_scale():
    model, X, _ = compas()
    rows = X[:4].set_axis(["d", "b", "b", "a"])
    many = explain_many(model, rows, X, target=1, progress=False)
    assert list(many.effects().index) == list(rows.index)
    assert many.effects().equals(many.effects(scale="log-odds"))
    for scale in (None, "probability", "log-odds"):
        own = many[3].reasons(scale).effect
        assert_allclose(many.effects(scale=scale).loc["a", own.index], own)
    assert many.summary("sex")["rows"].groupby(level=0).first().sum() == 4


class Subclassed(keras.Model):
    def __init__(self, **options):
        super().__init__(**options)
        self.norm, self.last = keras.layers.LayerNormalization(), keras.layers.Dense(2, "softmax")

    def call(self, x):
        return self.last(self.norm(x))


@pytest.mark.parametrize("kind", ["parametrized", "scripted", "Keras subclass"])
def test_a_model_that_is_hard_to_pickle_works_on_workers_or_says_why_not(kind, caplog):
    X = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32)
    first = nn.utils.parametrizations.weight_norm(nn.Linear(4, 6))
    model = nn.Sequential(
        first if kind == "parametrized" else nn.Linear(4, 6), nn.LayerNorm(6), nn.Linear(6, 2)
    )
    if kind == "scripted":
        with warnings.catch_warnings(action="ignore"):
            model = torch.jit.script(model)
    elif kind == "Keras subclass":
        (model := Subclassed())(X)
    alone, shared = (explain_many(model, X[:3], X, n_jobs=n, progress=False) for n in (1, 2))
    assert_allclose(shared.effects(), alone.effects(), atol=1e-6)
    assert ("cannot be pickled" in caplog.text) == (kind == "Keras subclass")
