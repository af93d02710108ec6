"""Time whole calls of `explain` against LIME with its defaults, on the networks of Table 4.

python -m benchmarks.speed [--quick] [--small] [--covertype FILE]
"""

import argparse
import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from lime.lime_tabular import LimeTabularExplainer

from benchmarks import problems, published
from benchmarks.networks import Network, on_covertype
from benchmarks.report import print_table
from benchmarks.timing import in_turns, with_graph


def ratios(
    network: Network, model: Any, predict: Callable[..., Any], rounds: int, *, refined: bool
) -> dict[str, str]:
    """Time each job on the same test rows, a new one in each round."""
    data = network.train.to_numpy()
    lime = LimeTabularExplainer(data)
    calls: dict[str, Callable[[np.ndarray], object]] = {
        "LIME": lambda x: lime.explain_instance(x, predict),
        "paper": partial(
            with_graph, model, data=data, method="paper", compression=0.8, samples=5000
        ),
    }
    if refined:
        calls["refined"] = partial(with_graph, model, data=data, clusters=4)
    jobs = {
        name: partial(_on_next, call, iter(network.test.to_numpy())) for name, call in calls.items()
    }
    times = in_turns(jobs, rounds)
    multiples = times.div(times["LIME"], axis=0).median().map("{:.2f}×".format)
    found = {name: multiples.get(name, "") for name in ("paper", "refined")}
    return {"LIME": f"{times['LIME'].median() * 1000:.0f} ms"} | found


def _on_next(call: Callable[[np.ndarray], object], rows: Any) -> None:
    call(next(rows))


def main(arguments: list[str] | None = None) -> None:
    """Print our times as multiples of LIME's, for the same weights in two frameworks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one network and one round")
    parser.add_argument("--small", action="store_true", help="up to 3 layers of 100 neurons")
    problems.add_covertype_flag(parser)
    options = parser.parse_args(arguments)
    shapes, rows = list(itertools.product(published.DEPTHS, published.WIDTHS)), []
    shapes = [shape for shape in shapes if not options.small or (shape[0] <= 3 and shape[1] == 100)]
    for depth, width, network in on_covertype(
        shapes[:1] if options.quick else shapes, options.covertype, "Speed"
    ):
        twin, row = network.as_sklearn(), {"Network": f"{depth} × {width}"}
        models = {
            "scikit-learn": (twin, twin.predict_proba),
            "torch": (network.model, network.predict_proba),
        }
        for name, model in models.items():
            found = ratios(
                network, *model, 1 if options.quick else 15, refined=depth <= 3 and width == 100
            )
            row |= {f"{job}, {name}": value for job, value in found.items()}
        rows.append(row)
    print_table("Multiples of LIME's time: paper at 80% compression, refined at 4 arguments", rows)
    print(f"\n{problems.hardware()}")


if __name__ == "__main__":
    main()
