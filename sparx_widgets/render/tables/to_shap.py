"""Reasons in the form that the shap package plots."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sparx_widgets.errors import require
from sparx_widgets.inputs.tabular.edits import plain_value
from sparx_widgets.methods.reasons.attributor import Attributor
from sparx_widgets.methods.reasons.record import ReasonsRecord


def shap_rows(records: Sequence[ReasonsRecord], scale: int) -> Any:
    """Return a ``shap.Explanation`` with a row for each local record."""
    effects, data = [record.require_effects() for record in records], []
    for record, own in zip(records, effects, strict=True):
        assert record.reasons is not None
        values = record.reasons.values
        data.append([values[position] for position in own.features])
    typical = [each.typical[scale] for each in effects]
    return _explanation(records[0], [each.values[scale] for each in effects], typical, data)


def shap_overall(record: ReasonsRecord, scale: int) -> Any:
    """Return one with the rows behind a global record, or from a file their mean sizes."""
    effects, reasons = record.require_effects(), record.reasons
    if not isinstance(reasons, Attributor):
        return _explanation(record, effects.values[scale], effects.typical[scale], None)
    estimate, snapshot = reasons.estimate(record.target), reasons.snapshot
    assert snapshot.data is not None
    rows = snapshot.data.codes[estimate.cases]
    data = [[plain_value(snapshot, i, row[i]) for i in effects.features] for row in rows]
    return _explanation(record, estimate.values[scale], [effects.typical[scale]] * len(rows), data)


def _explanation(record: ReasonsRecord, values: Any, typical: Any, data: Any) -> Any:
    features = [record.schema.features[i] for i in record.require_effects().features]
    if data is not None:
        text = any(isinstance(value, str) for row in data for value in row)
        data = np.array(data, object if text else float)
    return require("shap", "to_shap()").Explanation(
        np.array(values), np.array(typical), data, feature_names=[f.name for f in features]
    )
