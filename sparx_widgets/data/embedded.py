"""Columns whose values a network looks up in an embedding. They are categories."""

from collections.abc import Hashable

import numpy as np

from sparx_widgets import limits
from sparx_widgets.arrays import Array
from sparx_widgets.data.schema import Schema
from sparx_widgets.errors import DataError

_MOST_INDICATORS = 32


def embedded_columns(
    schema: Schema, looked_up: tuple[int, ...], codes: Array, encoded: Array
) -> set[Hashable]:
    """Return the integer columns that only select entries of an embedding.

    ``looked_up`` has the encoded inputs that the network uses as indices.
    """
    found = set()
    for position, feature in enumerate(schema.variables):
        own = [index for index in feature.encoded if index in looked_up]
        if own and feature.guessed:
            raise DataError(
                f"The model looks {feature.name!r} up in an embedding, and only data can tell "
                "which codes it may have. Pass some rows as data=."
            )
        if own and feature.kind == "number" and len(own) == len(feature.encoded):
            values = codes[:, position]
            distinct = len(np.unique(values)) == len(np.unique(encoded[:, own], axis=0))
            if distinct and not feature.date and (values % 1 == 0).all():
                found.add(feature.columns[0])
    return found


def indicators(
    schema: Schema, looked_up: tuple[int, ...], encoded: Array
) -> tuple[tuple[int, float], ...]:
    """Return the commonest codes of each input that is ``looked_up``, as (input, code) pairs.

    A graph gets a one-hot input for each pair.
    """
    own = [i for feature in schema.variables for i in feature.encoded if i in looked_up]
    most = min(_MOST_INDICATORS, (limits.INPUTS - encoded.shape[1]) // max(len(own), 1))
    found: list[tuple[int, float]] = []
    for index in own:
        values, counts = np.unique(encoded[:, index], return_counts=True)
        kept = np.sort(values[np.argsort(-counts, kind="stable")[:most]])
        found += [(index, value) for value in kept.tolist()]
    return tuple(found)
