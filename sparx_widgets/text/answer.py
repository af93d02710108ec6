"""The story as far as the reasons and the groups tell it, while the graph is still to come."""

from dataclasses import replace

import numpy as np

from sparx_widgets.graph.arguments import OUTCOME, Node
from sparx_widgets.inputs.base import Input
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.text.names import Debate
from sparx_widgets.text.narrative import Narrative, Verdict, warnings_of
from sparx_widgets.text.reasons import steps
from sparx_widgets.text.reasons.overview import overview_of
from sparx_widgets.text.steps import step
from sparx_widgets.text.wording import Wording


def narrate_answer(record: ReasonsRecord, say: Wording) -> Narrative:
    """Return a narrative whose debate has nothing but the outcome."""
    view, name = overview_of(record, say), record.outputs.names[record.target]
    layers = (), (Node(OUTCOME, "outcome", label=name, short=name),)
    numbers = (np.zeros((1, 0)),), np.zeros(0), np.zeros((1, 0)), bool(record.case)
    debate = Debate(layers, *numbers, view.claim, Input(()), say, record.regression)
    waiting = say("verdict.pending")
    verdict = Verdict(name, view.ends[1], "", str(say("head.graph.pending")), "", "", False, (), ())
    last = replace(step(say("verdict.debate"), [waiting]), view="graph")
    story = (*steps.first_steps(view), last)
    warnings = tuple(warnings_of(record.all_findings(), say))
    return Narrative(
        debate, debate, verdict, story, steps.asides(view), (), view, warnings=warnings
    )
