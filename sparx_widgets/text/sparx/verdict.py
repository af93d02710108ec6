"""The model's verdict beside the graph's, and how far the graph can be trusted."""

from dataclasses import dataclass

from sparx_widgets.methods.sparx.contributions import claim_of
from sparx_widgets.methods.sparx.faithfulness import TOLERANCE
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import READABLE
from sparx_widgets.text.numbers import amount, percent, probability
from sparx_widgets.text.wording import Text, mention

_FAR = 0.1


@dataclass(frozen=True)
class Verdict:
    """The head of the screen, in words."""

    name: str
    model: str
    graph: str
    aside: str
    trust: str
    context: str
    faithful: bool
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def headline(self) -> str:
        """The verdict in one line."""
        return (
            f"{self.name}: {self.model} ({self.aside})"
            if self.model
            else f"{self.name}, {self.aside}"
        )


def output_text(record: SparxRecord, value: float) -> str:
    """Write one output of the model or the graph."""
    return amount(value) if record.regression else probability(value)


def trust_values(record: SparxRecord) -> dict[str, object]:
    """Return the values that the sentences on faithfulness share."""
    measured = record.graph.faithfulness
    return {
        "agreement": percent(measured.agreement),
        "baseline": percent(measured.baseline or 0),
        "explained": percent(measured.explained),
        "rows": f"{measured.rows:,}",
        "cases": record.say("cases.global" if record.case is None else "cases.local"),
    }


def verdict_of(record: SparxRecord) -> Verdict:
    """Put the outputs, the faithfulness and every assumption into words."""
    say, answers, values = record.say, record.answers(), trust_values(record)
    model, graph = (output_text(record, a[record.target]) for a in answers) if answers else ("", "")
    keys = ("variance", "close") if record.regression else ("agreement", "baseline")
    trust, context = (str(say(f"trust.{key}", **values)) for key in keys)
    return Verdict(
        name=record.outputs.names[record.target],
        model=model,
        graph=graph,
        aside=str(say("picture.graph", value=graph) if answers else say("picture.all_cases")),
        trust=trust,
        context=context,
        faithful=record.graph.faithfulness.faithful,
        warnings=tuple(map(str, filter(None, [_disagreement(record), _doubt(record)]))),
        notes=(*record.notes, *map(str, _assumptions(record))),
    )


def _disagreement(record: SparxRecord) -> Text | None:
    if (answers := record.answers()) is None:
        return None
    model, graph = answers
    head, target = record.graph.network.head, record.target
    if head.exclusive and model.argmax() != graph.argmax():
        theirs, ours = (claim_of(record, int(answer.argmax())) for answer in answers)
        return record.say("warning.class", model=theirs, graph=ours)
    theirs, ours = model[target], graph[target]
    if record.regression:
        far = abs(theirs - ours) > TOLERANCE * record.graph.output_spread[target] + 1e-9
    else:
        crosses = not head.exclusive and (theirs > 0.5) != (ours > 0.5)
        far = abs(theirs - ours) > _FAR or crosses
    texts = {"model": output_text(record, theirs), "graph": output_text(record, ours)}
    return record.say("warning.gap", **texts) if far else None


def _doubt(record: SparxRecord) -> Text | None:
    measured = record.graph.faithfulness
    if measured.faithful:
        return None
    if record.hopeless:
        return record.say("warning.unreadable", count=READABLE)
    if measured.score >= 0.9 and measured.explained >= 0.7:
        return None
    more = max(record.graph.network.widths, default=READABLE) < READABLE
    return record.say("warning.unfaithful" if more else "warning.rough")


def _assumptions(record: SparxRecord) -> list[Text]:
    say, schema, notes = record.say, record.schema, []
    if record.unedited is not None:
        notes.append(say("note.edited"))
    if record.case is not None and record.row is not None:
        notes.append(say("note.row", row=record.row))
    if record.case is not None and schema.source != "data":
        notes.append(say(f"note.{schema.source}"))
        guessed = [mention(f.name, None) for f in schema.variables if f.guessed and f.used]
        if guessed and schema.source == "pipeline":
            rest = (
                [say("others.features", count=len(guessed) - 3)]
                if len(guessed) > 4
                else guessed[3:]
            )
            notes.append(say("note.guessed", names=say.listing([*guessed[:3], *rest])))
    if record.rows and record.rows[0] < record.rows[1]:
        notes.append(say("note.subsample", used=f"{record.rows[0]:,}", total=f"{record.rows[1]:,}"))
    if not record.graph.faithfulness.held_out:
        notes.append(say("trust.seen"))
    if any(feature.kind == "component" for feature in schema.features):
        notes.append(say("note.components"))
    names = {f.name for f in record.graph.original.functions if not f.monotone}
    return notes + [say("note.not_monotone", name=name) for name in sorted(names)]
