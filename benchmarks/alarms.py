"""How often warnings are raised: on clean input, and where a scaler was forgotten.

python -m benchmarks.alarms [--covertype FILE]
"""

import argparse
from collections import Counter
from typing import Any

from tqdm import tqdm

from benchmarks import problems
from benchmarks.report import print_table
from sparx_widgets import Explainer

ROWS, SEEDS = 25, 2


def alarms(name: str, seed: int, covertype: Any) -> Counter[str]:
    """Count the results that have a warning."""
    problem, found = problems.train(name, (50,), seed, covertype), Counter[str]()
    labels, rows = problems.load(name, covertype)[1], problem.test[:ROWS]
    whole, alone = Explainer(problem.model, problem.train, labels=labels), Explainer(problem.model)
    cases = [rows.iloc[[i]] for i in range(len(rows))]
    found["Cases"] = len(cases)
    found["Global"] = bool(whole.explain(samples=10).warnings)
    found["Local"] = sum(bool(whole.explain(x, samples=10).warnings) for x in cases)
    found["Without data"] = sum(bool(alone.explain(x, samples=10).warnings) for x in cases)
    found["LRP, default rule"] = sum(bool(whole.relevance(x).warnings) for x in cases)
    found["LRP, paper’s rule"] = sum(bool(whole.relevance(x, rule="paper").warnings) for x in cases)
    encode, network = problem.model
    numbers = problem.train[encode.transformers_[0][2]]
    if numbers.shape[1]:
        raw = encode.transform(problem.train)
        raw[:, : numbers.shape[1]] = numbers.fillna(numbers.mean())
        found["Forgotten"] = 1
        found["Caught"] = bool(Explainer(network, raw).explain().warnings)
        known = labels[problem.train.index].to_numpy()
        found["Caught with labels"] = bool(Explainer(network, raw, labels=known).explain().warnings)
    return found


def main(arguments: list[str] | None = None) -> None:
    """Print the counts by table."""
    parser = argparse.ArgumentParser(description=__doc__)
    problems.add_covertype_flag(parser)
    covertype = parser.parse_args(arguments).covertype
    counts = {
        name: sum((alarms(name, seed, covertype) for seed in range(SEEDS)), Counter[str]())
        for name in tqdm(problems.LOADERS)
    }
    counts["all"] = sum(counts.values(), Counter[str]())
    columns = ["Global", "Cases", "Local", "Without data", "LRP, default rule", "LRP, paper’s rule"]
    columns += ["Forgotten", "Caught", "Caught with labels"]
    rows = [
        {"Table": name} | {key: str(each[key]) for key in columns} for name, each in counts.items()
    ]
    print_table(f"Results with a warning, of {SEEDS} networks for each table", rows)


if __name__ == "__main__":
    main()
