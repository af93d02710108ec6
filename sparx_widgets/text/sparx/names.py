"""A SpArX graph in words."""

from dataclasses import replace

from sparx_widgets.graph.arguments import OUTCOME
from sparx_widgets.inputs.tabular.parts import row_input
from sparx_widgets.methods.sparx.contributions import sparx_graph, with_reasons
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.text.names import Debate, in_words
from sparx_widgets.text.reasons.words import as_told, claim_of
from sparx_widgets.text.wording import Wording


def sparx_debate(record: SparxRecord, say: Wording, rival: int | None = None) -> Debate:
    """Return the whole debate. With a ``rival``, it is about the target against that class."""
    record, claim = as_told(record, say), claim_of(record, say, record.target)
    if rival is not None:
        claim = say("claim.rather", claim=claim, other=claim_of(record, say, rival))
    labels = {**record.naming.names, OUTCOME: record.outputs.names[record.target]}
    shown = row_input(record.schema, record.case)
    graph = sparx_graph(record, rival)
    graph = with_reasons(graph, record) if rival is None else graph
    return replace(in_words(graph, shown, say, claim, labels), regression=record.regression)
