"""Derive the package's census table from ``adult.data`` of Becker and Kohavi's Adult data set."""

import argparse
from pathlib import Path

import pandas as pd

TARGET = Path(__file__).parents[1] / "sparx_widgets" / "datasets" / "census.csv.gz"
COLUMNS = {0: "age", 4: "education", 5: "married", 6: "job", 9: "sex", 12: "hours"}
EDUCATION = {
    8: "no diploma",
    9: "high school",
    12: "some college",
    13: "bachelor",
    16: "postgraduate",
}
"""The name of each band of the source's ``education-num``, by the band's highest number."""
JOBS = {
    "clerical": ["Adm-clerical"],
    "manager": ["Exec-managerial"],
    "manual": [
        "Craft-repair",
        "Farming-fishing",
        "Handlers-cleaners",
        "Machine-op-inspct",
        "Transport-moving",
    ],
    "professional": ["Prof-specialty", "Tech-support"],
    "sales": ["Sales"],
    "service": ["Armed-Forces", "Other-service", "Priv-house-serv", "Protective-serv"],
}


def main() -> None:
    """Keep five columns in plain words, and 10,000 people of 25 to 64 whose job is known."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    source = pd.read_csv(parser.parse_args().file, header=None, skipinitialspace=True)
    source = source[list(COLUMNS)].rename(columns=COLUMNS)
    with_spouse = source["married"].isin(["Married-civ-spouse", "Married-AF-spouse"])
    table = pd.DataFrame(
        {
            "age": source["age"],
            "sex": source["sex"].str.lower(),
            "married": with_spouse.map({True: "yes", False: "no"}),
            "education": pd.cut(source["education"], [0, *EDUCATION], labels=[*EDUCATION.values()]),
            "job": source["job"].map({job: name for name, jobs in JOBS.items() for job in jobs}),
            "work": (source["hours"] >= 40).map({True: "full-time", False: "part-time"}),
        }
    )
    table = table[table["age"].between(25, 64)].dropna().sample(10_000, random_state=0)
    table.to_csv(TARGET, index=False, compression={"method": "gzip", "mtime": 0})


if __name__ == "__main__":
    main()
