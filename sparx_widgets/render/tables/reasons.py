"""Reasons and flows as pandas tables."""

import pandas as pd

from sparx_widgets.methods.reasons.groups import group_id
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.text.reasons.words import reasons_of
from sparx_widgets.text.wording import Wording


def reasons_frame(record: ReasonsRecord, say: Wording, scale: int) -> pd.DataFrame:
    """Return a row for each of the user's columns, strongest first."""
    reasons = reasons_of(record, say, scale)
    index = pd.Index([reason.name for reason in reasons], name="feature")
    frame = pd.DataFrame([(r.net, r.error) for r in reasons], index, ["effect", "error"], float)
    if record.case is None:
        return frame.assign(trend=[reason.trend for reason in reasons])
    assert record.reasons is not None
    values = record.reasons.values
    own = [values[reason.position] for reason in reasons]
    # Beside text, numbers keep their own types.
    numbers = all(type(value) in (int, float) for value in own)
    frame.insert(0, "value", pd.Series(own, index, None if numbers else object))
    return frame


def flows_frame(record: ReasonsRecord, say: Wording) -> pd.DataFrame:
    """Return features × groups, in the order of the reasons."""
    flows, features = record.flows(), record.schema.features
    names = pd.Index([features[i].name for i in record.require_effects().features], name="feature")
    ids = [group_id(i) for i in range(flows.values.shape[1])] if len(flows.groups) else ["direct"]
    frame = pd.DataFrame(flows.values, names, pd.Index(ids, name="group"), copy=True)
    frame.attrs["neurons"] = {
        key: (flows.groups == index).nonzero()[0].tolist() for index, key in enumerate(ids)
    }
    if record.layer:
        frame["remainder"] = flows.remainder
    return frame.loc[[reason.name for reason in reasons_of(record, say)]]
