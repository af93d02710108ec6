"""Reasons in the form that the shap package plots."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sparx_widgets.data.edits import plain_value
from sparx_widgets.errors import require
from sparx_widgets.media.words import words_of
from sparx_widgets.methods.attributor import Attributor
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.models.pairs import SEPARATOR

_MOST_ROWS = 20_000


def shap_rows(records: Sequence[ReasonsRecord], scale: int) -> Any:
    """Return a ``shap.Explanation`` with a row for each local record."""
    effects, data = [record.require_effects() for record in records], []
    for record, own in zip(records, effects, strict=True):
        assert record.reasons is not None
        values = record.reasons.values
        data.append([values[position] for position in own.features])
    typical = [each.typical[scale] for each in effects]
    return _explanation(records[0], [each.values[scale] for each in effects], typical, data)


def shap_text(record: ReasonsRecord, scale: int) -> Any:
    """Return one with a token for each word and what follows it, as ``shap.plots.text`` needs."""
    effects, tokens, owners = record.require_effects(), [""], list[int]()
    for span in record.schema.spans:
        if span.feature >= 0:
            if owners:
                tokens.append("")
            owners.append(span.feature)
        tokens[-1] += span.text.replace(SEPARATOR, " | ")
    # Words that count as one feature share its effect.
    values = (effects.values[scale] / np.bincount(owners))[owners]
    return require("shap", "to_shap()").Explanation(
        values,
        effects.typical[scale],
        np.array(tokens, object),
        feature_names=words_of(record.schema.spans),
    )


def shap_overall(record: ReasonsRecord, scale: int) -> Any:
    """Return one with the rows behind a global record, or from a file their mean sizes."""
    effects, reasons = record.require_effects(), record.reasons
    if not isinstance(reasons, Attributor):
        return _explanation(record, effects.values[scale], float(effects.typical[scale]), None)
    estimate, cases = reasons.estimate(record.target), reasons.mixer().cases
    snapshot = replace(reasons.snapshot, encoder=cases.encoder)
    data = [
        [plain_value(snapshot, i, row[i]) for i in effects.features]
        for row in snapshot.schema.with_means(cases.codes[estimate.cases])
    ]
    # shap's plots count each row once, so one that stands for many others is repeated.
    uneven = np.ptp(estimate.shares) > 1e-9
    count = min(round(1 / estimate.shares.min()), _MOST_ROWS) if uneven else len(data)
    rows = np.searchsorted(np.cumsum(estimate.shares)[:-1], (np.arange(count) + 0.5) / count)
    typical = [effects.typical[scale]] * count
    return _explanation(record, estimate.values[scale, rows], typical, [data[i] for i in rows])


def _explanation(record: ReasonsRecord, values: Any, typical: Any, data: Any) -> Any:
    features = [record.schema.features[i] for i in record.require_effects().features]
    if data is not None:
        text = any(isinstance(value, str) for row in data for value in row)
        data = np.array(data, object if text else float)
    typical = np.array(typical) if np.ndim(typical) else typical
    return require("shap", "to_shap()").Explanation(
        np.array(values), typical, data, feature_names=[f.name for f in features]
    )
