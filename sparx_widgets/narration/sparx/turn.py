"""The step that tells what would turn the verdict, and which argument would do it."""

import numpy as np

from sparx_widgets.data.schema import Case
from sparx_widgets.methods.counterfactuals.goals import other_verdict
from sparx_widgets.methods.sparx.contributions import score_row
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.narration.points.debate import PointsDebate
from sparx_widgets.narration.sparx.what_if import change_sentence, nearest_sentence
from sparx_widgets.narration.steps import Step, step
from sparx_widgets.narration.wording import Text
from sparx_widgets.qaf.nodes import OUTCOME


def turn_steps(record: SparxRecord, drawn: PointsDebate) -> list[Step]:
    """Return that step, or none if no change to a main reason even comes closer."""
    if (after := record.turns.get(str(record.target))) is None:
        return []
    say, goal = drawn.say, other_verdict(record)
    if not goal.reached(after):
        told = [say("turn.none"), nearest_sentence(record, say, goal, after)]
        return [step(say("turn.title.none"), told, also=[OUTCOME])]
    told = [change_sentence(record, say, after), _moved(record, drawn, after)]
    return [step(say("turn.title"), told, also=[OUTCOME])]


def _moved(record: SparxRecord, drawn: PointsDebate, after: Case) -> Text:
    """Name the argument that does most to take the answer there, if that one is drawn."""
    network, target = record.graph.network, record.target
    *_, strengths, logits = network.forward(
        np.array([record.require_case().encoded, after.encoded])
    )
    changes = strengths[1] - strengths[0]
    way = np.sign(record.outputs_at(after)[target] - record.outputs_at()[target])
    pushes = way * changes * score_row(network, target, logits[0], None)[0]
    row = int(pushes.argmax())
    for card in drawn.cards:
        if card.id == record.naming.ids[-1][row] and pushes[row] > 0:
            rises = "turn.wakes" if card.state == "defeated" else "turn.strengthens"
            return drawn.say(rises if changes[row] > 0 else "turn.weakens", id=drawn.name(card))
    return Text()
