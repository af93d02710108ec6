"""The model's verdict beside the graph's, and how far the graph can be trusted."""

from dataclasses import dataclass

from sparx_widgets.present.debates.sparx_debate import claim_of
from sparx_widgets.present.debates.subject import Subject
from sparx_widgets.present.words.numbers import amount, percent, probability
from sparx_widgets.present.words.wording import Text, mention
from sparx_widgets.sparx.faithfulness import TOLERANCE
from sparx_widgets.sparx.size import READABLE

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


def output_text(subject: Subject, value: float) -> str:
    """Write one output of the model or the graph."""
    return amount(value) if subject.regression else probability(value)


def trust_values(subject: Subject) -> dict[str, object]:
    """Return the values that the sentences on faithfulness share."""
    measured = subject.graph.faithfulness
    return {
        "agreement": percent(measured.agreement),
        "baseline": percent(measured.baseline or 0),
        "explained": percent(measured.explained),
        "rows": f"{measured.rows:,}",
        "cases": subject.say("cases.global" if subject.case is None else "cases.local"),
    }


def verdict_of(subject: Subject) -> Verdict:
    """Put the outputs, the faithfulness and every assumption into words."""
    say, answers, values = subject.say, subject.answers(), trust_values(subject)
    model, graph = (
        (output_text(subject, a[subject.target]) for a in answers) if answers else ("", "")
    )
    keys = ("variance", "close") if subject.regression else ("agreement", "baseline")
    trust, context = (str(say(f"trust.{key}", **values)) for key in keys)
    return Verdict(
        name=subject.outputs.names[subject.target],
        model=model,
        graph=graph,
        aside=str(say("picture.graph", value=graph) if answers else say("picture.all_cases")),
        trust=trust,
        context=context,
        faithful=subject.graph.faithfulness.faithful,
        warnings=tuple(map(str, filter(None, [_disagreement(subject), _doubt(subject)]))),
        notes=(*subject.notes, *map(str, _assumptions(subject))),
    )


def _disagreement(subject: Subject) -> Text | None:
    if (answers := subject.answers()) is None:
        return None
    model, graph = answers
    head, target = subject.graph.network.head, subject.target
    if head.exclusive and model.argmax() != graph.argmax():
        theirs, ours = (claim_of(subject, int(answer.argmax())) for answer in answers)
        return subject.say("warning.class", model=theirs, graph=ours)
    theirs, ours = model[target], graph[target]
    if subject.regression:
        far = abs(theirs - ours) > TOLERANCE * subject.graph.output_spread[target] + 1e-9
    else:
        crosses = not head.exclusive and (theirs > 0.5) != (ours > 0.5)
        far = abs(theirs - ours) > _FAR or crosses
    texts = {"model": output_text(subject, theirs), "graph": output_text(subject, ours)}
    return subject.say("warning.gap", **texts) if far else None


def _doubt(subject: Subject) -> Text | None:
    measured = subject.graph.faithfulness
    if measured.faithful:
        return None
    if subject.hopeless:
        return subject.say("warning.unreadable", count=READABLE)
    if measured.score >= 0.9 and measured.explained >= 0.7:
        return None
    more = max(subject.graph.network.widths, default=READABLE) < READABLE
    return subject.say("warning.unfaithful" if more else "warning.rough")


def _assumptions(subject: Subject) -> list[Text]:
    say, schema, notes = subject.say, subject.schema, []
    if subject.unedited is not None:
        notes.append(say("note.edited"))
    if subject.case is not None and subject.row is not None:
        notes.append(say("note.row", row=subject.row))
    if subject.case is not None and schema.source != "data":
        notes.append(say(f"note.{schema.source}"))
        guessed = [mention(f.name, None) for f in schema.variables if f.guessed and f.used]
        if guessed and schema.source == "pipeline":
            rest = (
                [say("others.features", count=len(guessed) - 3)]
                if len(guessed) > 4
                else guessed[3:]
            )
            notes.append(say("note.guessed", names=say.listing([*guessed[:3], *rest])))
    if subject.rows and subject.rows[0] < subject.rows[1]:
        notes.append(
            say("note.subsample", used=f"{subject.rows[0]:,}", total=f"{subject.rows[1]:,}")
        )
    if not subject.graph.faithfulness.held_out:
        notes.append(say("trust.seen"))
    if any(feature.kind == "component" for feature in schema.features):
        notes.append(say("note.components"))
    names = {f.name for f in subject.graph.original.functions if not f.monotone}
    return notes + [say("note.not_monotone", name=name) for name in sorted(names)]
