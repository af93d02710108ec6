"""Draw the first views of twelve cases without their stories, to test a reader on.

python -m benchmarks.debate_views FOLDER

It writes a picture for each case, and prints what a reader should find in it.
"""

import argparse
import warnings
from pathlib import Path

from benchmarks import problems
from benchmarks.report import print_table
from sparx_widgets import Explainer, SparxWidget
from tests.browser.bridge import settle, show
from tests.browser.launch import chromium, watched_page

_TABLES = ("churn", "concrete", "credit", "diamonds", "jobs", "mortgages")
_MORE_TABLES = ("penguins", "computers", "degrees", "lending", "unions", "cells")


def main() -> None:
    """Write the pictures, and print the true answers."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    (folder := parser.parse_args().folder).mkdir(exist_ok=True)
    answers = []
    with warnings.catch_warnings(action="ignore"), chromium() as browser:
        for number, name in enumerate((*_TABLES, *_MORE_TABLES), 1):
            problem = problems.train(name, (64, 32), 0, None)
            explanation = Explainer(problem.model, problem.train[:3000]).explain(
                problem.test[21:22]
            )
            with watched_page(browser, 900) as page:
                root = show(page, SparxWidget(explanation, show=["verdict"]))
                settle(page)
                root.screenshot(path=folder / f"{number}.png", animations="disabled")
            reasons = explanation.reasons()["effect"]
            effects = explanation.to_frame("arguments")["effect"]
            largest = str(effects.abs().idxmax())
            answers.append(
                {
                    "Picture": number,
                    "View": explanation.presenter.first_view(None),
                    "Raises most": reasons.idxmax() if reasons.max() > 0 else "",
                    "Lowers most": reasons.idxmin() if reasons.min() < 0 else "",
                    "Argument": f"{largest} ({effects[largest]:+.3g})",
                    "How": explanation.why(largest)["text"],
                }
            )
    print_table("True answers", answers)


if __name__ == "__main__":
    main()
