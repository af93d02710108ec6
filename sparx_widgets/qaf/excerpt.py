"""Cut a network's framework down to a part that can be drawn, and that is exact at one input."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.qaf.building import Built
from sparx_widgets.qaf.influences import SOFTMAX


def excerpt(framework: Built, values: Array, kept: Collection[int], rest: str) -> Built:
    """Return just the arguments at these positions, with ``values`` as the inputs' own.

    What the others carry at those values goes into the biases. The classes of a softmax that are
    left out become one argument, called ``rest``.
    """
    sums, strengths = framework._forward(values)
    keep, (sources, targets) = np.isin(np.arange(len(sums)), list(kept)), framework._ends
    lost = ~keep[sources] * framework._weights * strengths[sources]
    biases = framework._biases + np.bincount(targets, lost, len(sums))
    ids, weights = list(framework.ids), framework._weights.copy()
    classes = [
        i for i, each in enumerate(framework._influences) if each.name == SOFTMAX and not keep[i]
    ]
    if classes:
        keep[first := classes[0]] = True
    if len(classes) > 1:
        weights[targets == first] = 0
        biases[first] = logsumexp(sums[classes])
        ids[first] = rest
    stays, places = keep[sources] & keep[targets], np.cumsum(keep) - 1
    return replace(
        framework,
        ids=tuple(np.compress(keep, np.array(ids, object))),
        _depths=frozen(framework._depths[keep], np.intp),
        _influences=tuple(
            each for each, own in zip(framework._influences, keep, strict=True) if own
        ),
        _biases=frozen(biases[keep]),
        _values=frozen(values[keep[: len(values)]]),
        _ends=frozen(places[framework._ends[:, stays]], np.intp),
        _weights=frozen(weights[stays]),
    )
