"""What the checks of several lessons need."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.course.feedback import NotYetError, expect
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.repair import Repair


def leading(explanation: Explanation, sizes: Callable[[pd.Series], pd.Series]) -> set[str]:
    """Return the feature that leads in probability, and the one that leads in log-odds."""
    scales = (explanation.reasons(scale)["effect"] for scale in (None, "log-odds"))
    return {sizes(effects).idxmax() for effects in scales}


def edited(row: pd.Series, edits: Mapping[str, Any]) -> pd.DataFrame:
    """Return the row with these edits, as a table."""
    return pd.DataFrame([{**row, **edits}])


def is_about(explanation: Explanation, encoded: Any) -> bool:
    """Say whether an explanation is of the case that the network gets in this form."""
    own = explanation.encoded
    return own is not None and own.shape == encoded.shape and np.allclose(own, encoded)


def as_model(answer: Any) -> Any:
    """Accept a fitted pipeline that ends in a network."""
    fitted = hasattr(answer, "steps") and hasattr(answer[-1], "coefs_")
    expect(fitted, "Give a fitted pipeline, like the lesson's model.")
    return answer


def as_repair(answer: Any) -> Repair:
    """Accept a repair, or a widget in which something was rejected or taught."""
    found = getattr(answer, "repair", answer)
    if not isinstance(found, Repair):
        raise NotYetError("Give the repair that you made, or a widget in which you pressed Reject.")
    return found
