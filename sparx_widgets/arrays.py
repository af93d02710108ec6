"""Array types shared by every stage."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def frozen(values: ArrayLike, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Return a read-only copy, so that results share no memory with the user's objects."""
    array = np.array(values, dtype=dtype, order="C")
    array.setflags(write=False)
    return array


def plain(value: Any) -> Any:
    """Return a numpy scalar as the Python value that it holds."""
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
