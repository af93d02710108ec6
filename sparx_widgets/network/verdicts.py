"""Check that the verdict that is shown is the one that the model's own ``predict`` gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError
from sparx_widgets.network.head import Head


def check_verdicts(head: Head, classes: Sequence[Any] | None, outputs: Array, said: Any) -> None:
    """Compare the verdicts that follow from some outputs with what ``predict`` has ``said``."""
    ours, theirs = head.decisions(outputs), np.asarray(said).reshape(len(outputs), -1)
    if head.exclusive and classes is not None:
        ours = np.asarray(classes)[ours]
    # Rounding may tip a row that is on the boundary.
    if head.exclusive and outputs.shape[1] > 2:
        clear = np.diff(np.sort(outputs)[:, -2:]) > 1e-4
    else:
        clear = abs(outputs[:, int(head.exclusive) :] - head.threshold) > 1e-4
    if ours.shape != theirs.shape or (clear & (ours != theirs)).any():
        raise ModelError(
            "The model's predict does not pick the class that its probabilities favour, so the "
            "verdict shown would not be its own. If it has a threshold, pass that as threshold=. "
            "Otherwise pass the plain network."
        )
