"""Save first views of networks with planted rules, to be shown to a reader, and the right answers.

python -m benchmarks.rule_views FOLDER KEY_FILE
"""

import argparse
import json
import warnings
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.planted import MECHANISMS, learned, meets, plant
from sparx_widgets import SparxWidget
from tests.browser.bridge import settle, show
from tests.browser.launch import chromium, watched_page

_SEED = 12


def main(arguments: list[str] | None = None) -> None:
    """Draw one case or all cases of each network, in random order and without the story."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("key", type=Path)
    options = parser.parse_args(arguments)
    options.folder.mkdir(parents=True, exist_ok=True)
    runs = [*product(["loans", "credit"], MECHANISMS, ["64, 32"])]
    runs += product(["loans", "credit"], ["none"], ["32", "3 × 32 tanh"])
    rng, key = np.random.default_rng(_SEED), dict[str, object]()
    with chromium() as browser, warnings.catch_warnings(action="ignore"):
        for index in rng.permutation(len(runs)):
            planted = plant(*runs[index], _SEED)
            if not all(learned(planted, *rule) for rule in planted.rules):
                continue
            rows, rules = planted.rows, [when for when, _ in planted.rules]
            inside = rows[meets(rows, rules[0])] if rules else rows
            x = inside.iloc[0] if len(key) % 2 else None
            widget = SparxWidget(planted.model, x, rows, clusters=2, show=["verdict"])
            name = f"{len(key) + 1:02}.png"
            with watched_page(browser) as page:
                root = show(page, widget)
                settle(page)
                root.screenshot(path=options.folder / name)
            key[name] = {"run": runs[index], "one case": x is not None, "rules": rules}
    options.key.write_text(json.dumps(key, indent=1))


if __name__ == "__main__":
    main()
