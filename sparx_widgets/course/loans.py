"""The made-up loans of lessons 9 and 10. Students: reading this file gives the flaw away."""

import numpy as np
import pandas as pd
from scipy.special import expit

_SECTORS = ["care", "office", "trades"]
_SHARES = {"female": [0.8, 0.15, 0.05], "male": [0.05, 0.2, 0.75]}


def make_loans(count: int = 6000, seed: int = 0) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """Return made-up applicants, whether a bank approved each, and whether each would repay.

    The bank's decisions have a flaw, which lesson 9 asks you to find. Another ``seed`` gives other
    applicants to the same bank.

    Examples
    --------
    >>> applicants, approved, repays = make_loans(100)
    >>> list(applicants)
    ['age', 'sex', 'sector', 'income', 'debt', 'late payments']
    """
    rng = np.random.default_rng(seed)
    female = rng.random(count) < 0.5
    sectors = {sex: rng.choice(_SECTORS, count, p=shares) for sex, shares in _SHARES.items()}
    X = pd.DataFrame(
        {
            "age": rng.integers(21, 71, count),
            "sex": np.where(female, "female", "male"),
            "sector": np.where(female, sectors["female"], sectors["male"]),
            "income": (45 * rng.lognormal(0, 0.3, count)).round().astype(int),
            "debt": rng.gamma(3, 4, count).round().astype(int),
            "late payments": rng.poisson(0.7, count),
        }
    )
    merit = 2.5 + (X["income"] - 45) / 6 - (X["debt"] - 12) / 4 - 1.5 * X["late payments"]
    prejudice = 5 * (female & (X["age"] < 35))
    approved = rng.random(count) < expit(merit - prejudice)
    repays = rng.random(count) < expit(merit)
    return X, approved.rename("approved"), repays.rename("repays")
