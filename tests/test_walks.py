"""The fast walks through an MLP, against the rows of those walks run one by one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sparx_widgets import Explainer
from sparx_widgets.methods.reasons.walks import draw_walks
from sparx_widgets.neurons.rescale import layer_sums, multipliers
from tests.builders import digits, iris


@pytest.mark.parametrize(("build", "length"), [(iris, 4), (digits, 64), (digits, 5)])
@pytest.mark.parametrize(("kind", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-4)])
def test_credit_and_flows_are_those_of_the_rows(build, length, kind, tolerance):
    model, X, _ = build()
    attributor = Explainer(model, X).explain(X[:1])._record.reasons
    network, mixer = attributor.snapshot.predictor.neurons, attributor.mixer()
    starts, players = np.arange(1, 71), len(mixer.players)
    walks = draw_walks(mixer, 0 * starts, starts, length, np.random.default_rng(0), block=8)
    credits, flows = np.zeros((2, 140, players)), np.zeros((players, network.widths[0]))
    for walk, steps in enumerate(walks.steps):
        start = mixer.reference.encoded[walks.starts[walk]]
        rows = np.where(steps < np.arange(length + 1)[:, None], mixer.encoded[0], start)
        sums = layer_sums(network, rows[None])
        (slopes,), (squash,) = multipliers(network, sums, 2)
        shares = slopes[steps] * network.weights[0].T * (rows[-1] - rows[0])[:, None]
        credits[:, walk] = shares.sum(1) * squash[steps], shares.sum(1)
        flows += shares * squash[steps, None] / 140
        changes = np.diff(network.head.scales(network.logits(rows), 2))
        assert_allclose([np.bincount(steps, each) for each in credits[:, walk]], changes, atol=1e-9)
    pairs = credits.reshape(2, 70, 2, players).mean(2)
    assert_allclose(network.credit(walks, 2, kind)[0], pairs, atol=tolerance)
    assert_allclose(network.flows(walks, 2, np.ones((140, players)), kind), flows, atol=tolerance)
