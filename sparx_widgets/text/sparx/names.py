"""A SpArX graph, its classes and its outputs in words."""

from sparx_widgets.graph.arguments import OUTCOME
from sparx_widgets.inputs.tabular.parts import row_input
from sparx_widgets.methods.sparx.contributions import sparx_graph
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.text.names import Debate, claim_for, in_words
from sparx_widgets.text.numbers import amount, probability
from sparx_widgets.text.wording import Text, Wording


def sparx_debate(record: SparxRecord, say: Wording, rival: int | None = None) -> Debate:
    """Return the whole debate. With a ``rival``, it is about the target against that class."""
    claim = claim_of(record, say, record.target)
    if rival is not None:
        claim = say("claim.rather", claim=claim, other=claim_of(record, say, rival))
    labels = {**record.naming.names, OUTCOME: record.outputs.names[record.target]}
    shown = row_input(record.schema, record.case)
    return in_words(sparx_graph(record, rival), shown, say, claim, labels)


def claim_of(record: SparxRecord, say: Wording, output: int) -> Text:
    """Return what a support for this output is a support for."""
    name = record.outputs.names[output]
    return claim_for(say, name, regression=record.regression, drawn=output == record.target)


def output_text(record: SparxRecord, value: float) -> str:
    """Write one output of the model or the graph."""
    return amount(value) if record.regression else probability(value)
