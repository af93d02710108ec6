"""Whether an explanation leads with its debate, or with its reasons."""

from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.record import SparxRecord

_MOST_WEIGHTS = 400_000
"""With more weights than this, the first graph of a model takes over a few seconds."""
_MOST_INPUTS = 300
"""The same for the inputs of the network."""


def expects_debate(record: ReasonsRecord) -> bool:
    """Whether the model is a network on a table, and small enough to be fitted at once.

    The preprocessing must mix no columns, or the graph's features would not be the reasons.
    """
    schema, neurons = record.schema, record.neurons
    return bool(
        neurons
        and neurons.widths
        and schema.medium == "columns"
        and not schema.has_components
        and neurons.n_weights <= _MOST_WEIGHTS
        and len(schema.reference) <= _MOST_INPUTS
    )


def opens_on_debate(record: ReasonsRecord) -> bool:
    """Whether a debate is expected, and any graph that was fitted is at least a useful sketch."""
    if isinstance(record, SparxRecord) and not (
        record.own_argument_effects and record.faithfulness.useful
    ):
        return False
    return expects_debate(record)
