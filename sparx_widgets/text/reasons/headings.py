"""The words around the first view: its headline, and what its columns and colours mean."""

from dataclasses import dataclass

import numpy as np

from sparx_widgets.methods.reasons.effects import OUTPUT
from sparx_widgets.text.numbers import percent
from sparx_widgets.text.reasons.overview import Overview
from sparx_widgets.text.reasons.steps import compared
from sparx_widgets.text.reasons.words import (
    case_notes,
    claim_of,
    output_text,
    reasons_notes,
    remarks_on,
)
from sparx_widgets.text.wording import joined


@dataclass(frozen=True)
class Headings:
    """``supports`` and ``attacks`` head the two sides. Across all cases there is only the first."""

    headline: str
    subline: str
    trust: str
    supports: str
    attacks: str
    groups: str
    verdict: str
    start: str
    key: str
    notes: tuple[str, ...]


def headings_of(view: Overview) -> Headings:
    """Return the words for this case, or for all."""
    say, record, effects = view.say, view.record, view.record.require_effects()
    name, (typical, own) = record.outputs.names[record.target], view.ends
    kind = ("" if record.case else "overall.") + ("value" if record.regression else "class")
    start = "row" if effects.source == "row" else "typical"
    values = {"claim": view.claim, "name": name, "model": own, "typical": typical}
    values["total"] = view.size(view.total)
    error = view.size(float(effects.errors[OUTPUT].max(initial=0))).removeprefix("+")
    unnamed = record.regression and name == "prediction"
    head = "label" if record.case and record.model.head.kind == "multilabel" else kind
    headline = say(f"head.{head}{'.unnamed' * unnamed}", **values)
    subline = [say(f"head.{kind}.sub")] if record.case is None else [say(f"head.{start}", **values)]
    if record.rewritten:
        subline.append(say("sentence.before", before=output_text(record, record.rewritten[1])))
    if (needed := record.model.head.needed(record.target)) and record.case:
        subline.append(say("head.threshold", threshold=percent(needed)))
    if record.case and record.model.head.exclusive:
        chances = record.outputs_at()
        order = [i for i in np.argsort(-chances, kind="stable").tolist() if i != record.target]
        if record.favourite != record.target:
            winner = claim_of(record, say, record.favourite)
            chance = output_text(record, chances[record.favourite])
            headline = say("head.other", predicted=winner, chance=chance, **values)
        elif view.total < 0 and not needed:
            subline.append(say("head.starts_high", **values))
        others = [i for i in order[:3] if i != record.favourite and chances[i] > 0.005][:2]
        if len(chances) > 2 and others:
            terms = [
                say("term", name=claim_of(record, say, i), amount=percent(chances[i]))
                for i in others
            ]
            subline.append(say("head.next", classes=say.listing(terms)))
    if remarks := remarks_on(record, say, brief=True):
        headline = say("head.remark", headline=headline, remarks=joined(remarks, "; "))
    key = [compared(view)] if record.case else []
    key += [say("head.lines")] if view.groups else []
    return Headings(
        headline=str(headline),
        subline=" ".join(map(str, subline)),
        trust=str(say("head.trust" if effects.errors.any() else "head.exact", error=error)),
        supports=str(say(f"side.{kind}.for", **values)),
        attacks=str(say(f"side.{kind}.against", **values)) if record.case else "",
        groups=str(say("picture.groups")),
        verdict=str(say("picture.result" if record.case else "picture.average")),
        start=str(say(f"picture.from_{start}", typical=typical)) if record.case else "",
        key=" ".join(map(str, key)),
        notes=(*record.notes, *map(str, case_notes(record, say) + reasons_notes(record, say))),
    )
