"""Derive the package's film reviews from Pang and Lee's sentence polarity data, version 1.0.

Give the folder ``corpora/sentence_polarity`` of the NLTK data, which has the files in UTF-8.
"""

import argparse
from pathlib import Path

import pandas as pd

TARGET = Path(__file__).parents[1] / "sparx_widgets" / "datasets" / "reviews.csv.gz"


def main() -> None:
    """Join the two files, and shuffle their lines."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    rows = [
        (line.strip(), label)
        for label in ("negative", "positive")
        for line in (folder / f"rt-polarity.{label[:3]}").read_text("utf-8").splitlines()
    ]
    table = pd.DataFrame(rows, columns=["text", "sentiment"]).sample(frac=1, random_state=0)
    table.to_csv(TARGET, index=False, compression={"method": "gzip", "mtime": 0})


if __name__ == "__main__":
    main()
