"""Score the SpArX paper's Table 4 as its authors' script does, on the networks of our own table.

python -m benchmarks.authors_protocol [--quick] [--seed N] [--covertype FILE]

The script gives SpArX and LIME different samples and kernels, and scores each on the samples that
it was fitted on. Here both methods, and a constant, are scored under both settings.
"""

import argparse
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lime.lime_tabular import LimeTabularExplainer
from sklearn.linear_model import Ridge

from benchmarks import problems, published
from benchmarks.networks import TASK, on_covertype
from benchmarks.report import print_table
from sparx_widgets import Explainer
from sparx_widgets.arrays import Array
from sparx_widgets.methods.sparx.aggregate import aggregate_locally
from sparx_widgets.methods.sparx.cluster import cluster_apart
from sparx_widgets.methods.sparx.sample import Sample, observe
from sparx_widgets.neurons.mlp import MLP

Row = dict[str, Any]
CASES, COMPRESSION = 20, 0.8


@dataclass(frozen=True)
class Setting:
    """How the script samples around a row for one of the two methods."""

    samples: int
    """The first is the row itself."""
    width: float
    """The kernel's σ, over the root of the number of columns."""
    feeds_bins: bool
    """Whether the network is run on LIME's bin vectors, in place of the rows they stand for."""


FOR_SPARX = Setting(samples=10, width=0.1, feeds_bins=True)
FOR_LIME = Setting(samples=100, width=0.75, feeds_bins=False)


@dataclass(frozen=True)
class Neighbours:
    """LIME's samples around one row."""

    bins: Array
    """1 where a sample is in the row's own quartile, and 0 elsewhere."""
    inputs: Array
    """What the network is run on."""
    kernel: Array
    """The weights, before they are normalised. The row itself has 1."""


def draw(lime: LimeTabularExplainer, x: Array, setting: Setting) -> Neighbours:
    """Sample with the lime package, and weigh by its kernel: the root of the paper's."""
    # The package has no public way to get the samples.
    bins, rows = lime._LimeTabularExplainer__data_inverse(x, setting.samples)
    changed = (bins == 0).sum(1)
    kernel = np.exp(-changed / (2 * setting.width**2 * len(x)))
    return Neighbours(bins, bins if setting.feeds_bins else rows, kernel)


def sparsified(sample: Sample, seed: int) -> MLP:
    """Fit our paper method on given samples, where ``explain`` would draw its own."""
    sizes = [max(1, round(width * (1 - COMPRESSION))) for width in sample.model.widths]
    generators = np.random.default_rng([seed, *sizes]).spawn(len(sizes))
    clusters = [
        cluster_apart(partial(sample.gram, layer), size, sample.hidden[layer][0] == 0, rng)
        for layer, (size, rng) in enumerate(zip(sizes, generators, strict=True))
    ]
    return aggregate_locally(sample, clusters)


def scores(model: MLP, near: Neighbours, seed: int) -> dict[str, float]:
    """Return each method's Definition 7 on the samples that it was fitted on.

    LIME is the package's ridge regression on the bins, with all features and classes. The constant
    repeats the network's answer for the first sample.
    """
    sample = observe(model, near.inputs, near.kernel)
    line = Ridge(alpha=1).fit(near.bins, sample.outputs, near.kernel)
    return {
        "paper": sample.error(sparsified(sample, seed).predict(near.inputs)),
        "LIME": sample.error(line.predict(near.bins)),
        "Constant": sample.error(sample.outputs[0]),
    }


def tables(
    shapes: Sequence[tuple[int, int]], repeats: int, seed: int, covertype: Path | None
) -> tuple[list[Row], list[Row]]:
    """Return the mean scores of each network, and the row's own weight under each setting."""
    settings = {"SpArX's setting": FOR_SPARX, "LIME's setting": FOR_LIME}
    drawn: dict[str, list[Neighbours]] = {}
    rows = []
    for depth, width, network in on_covertype(shapes, covertype, "Table 4, the authors' protocol"):
        # All networks have the same training and test rows, so they share the samples.
        if not drawn:
            lime = LimeTabularExplainer(network.train.to_numpy(), random_state=seed)
            cases = [*network.test.to_numpy()[:CASES]] * repeats
            drawn = {name: [draw(lime, x, s) for x in cases] for name, s in settings.items()}
        read = Explainer(network.model, network.train, task=TASK)._reader.read(None)
        model, at = read.neurons_for("This").as_mlp("This"), published.WIDTHS.index(width)
        row: Row = {
            "Network": f"{depth} × {width}",
            "SpArX, published": published.COVERTYPE_SPARX[depth - 1][at],
            "LIME, published": published.COVERTYPE_LIME[depth - 1][at],
        }
        for name, each in drawn.items():
            means = pd.DataFrame([scores(model, near, seed) for near in each]).mean()
            row |= {f"{method}, {name}": mean for method, mean in means.items()}
        rows.append(row)
    return rows, [{"Setting": name} | _own_weight(each) for name, each in drawn.items()]


def _own_weight(drawn: Sequence[Neighbours]) -> dict[str, str]:
    shares = pd.Series([near.kernel[0] / near.kernel.sum() for near in drawn])
    return {name: f"{shares.agg(name):.2%}" for name in ("mean", "median", "min", "max")}


def main(arguments: list[str] | None = None) -> None:
    """Print the tables as Markdown."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one network, and one draw a row")
    parser.add_argument("--seed", type=int, default=0, help="of the samples and the clustering")
    problems.add_covertype_flag(parser)
    options = parser.parse_args(arguments)
    shapes = list(itertools.product(published.DEPTHS, published.WIDTHS))
    shapes, repeats = (shapes[:1], 1) if options.quick else (shapes, 5)
    errors, weights = tables(shapes, repeats, options.seed, options.covertype)
    print_table("Table 4 under the authors' protocol", errors)
    print_table("The share of the weight that the row itself has", weights)
    print(f"\nCovertype: {len(problems.load('covertype', options.covertype)[0]):,} rows.")
    print(f"\n{problems.hardware()}")


if __name__ == "__main__":
    main()
