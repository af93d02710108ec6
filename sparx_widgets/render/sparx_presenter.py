"""A SpArX explanation, ready to be shown: also with its size curve and its what-if panel."""

from collections.abc import Iterable, Sequence
from typing import Any

from sparx_widgets.inputs.tabular.checks import layers_hold
from sparx_widgets.methods.sparx.faithfulness import ENOUGH
from sparx_widgets.methods.sparx.questions import rivals
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.render import protocol as out
from sparx_widgets.render.answer_presenter import CasePresenter, Live
from sparx_widgets.render.payload import answer_payload
from sparx_widgets.render.reasons_payload import details_payload
from sparx_widgets.render.source import argument_pictures
from sparx_widgets.text.dialogue import QUESTIONS
from sparx_widgets.text.numbers import percent
from sparx_widgets.text.sparx.answers import answer, answer_by_reasons
from sparx_widgets.text.sparx.details import details
from sparx_widgets.text.sparx.story import narrate_sparx
from sparx_widgets.text.steps import Answer
from sparx_widgets.text.wording import Wording

_RIVALS_OFFERED = 2


class SparxPresenter(CasePresenter[SparxRecord]):
    """Shows a SpArX graph. Unless it is ``live``, nothing can be fitted again."""

    def __init__(self, record: SparxRecord, say: Wording, live: Live | None) -> None:
        super().__init__(record, narrate_sparx(record, say), live)

    @property
    def summary(self) -> str:
        verdict = self.narrative.verdict
        sizes = " + ".join(map(str, self.record.sizes)) or "no"
        outputs = f" {verdict.model} ({verdict.aside})" if verdict.model else ""
        return f"{self.record.scope}, {verdict.name!r}{outputs}, {sizes} arguments"

    @property
    def _rows(self) -> Sample | None:
        """The rows that a global explanation averages over, unless it is from a file."""
        overall = None if self.record.case else self.sparsifier
        return overall.fitted if overall else None

    def answer(self, question: str, about: Any) -> Answer:
        return answer(self.record, self.narrative, question, about, self._rows)

    def answers(self, asked: Iterable[Sequence[str]]) -> dict[str, out.Answer]:
        view, answers = self.narrative.overview, {}
        for question, about in asked:
            own = view and answer_by_reasons(self.record, view, question, about)
            if own:
                answers[f"{question} {about} reasons"] = answer_payload(own)
            if not own or any(node.id == about for node in self.narrative.debate.nodes()):
                answers |= super().answers([(question, about)])
        return answers

    def details(self, nodes: Iterable[str]) -> dict[str, out.Details]:
        snapshot = self.sparsifier.snapshot if self.sparsifier else None
        found = {n: details(self.record, self.narrative, n, snapshot, self._rows) for n in nodes}
        return {node: details_payload(each) for node, each in found.items()}

    def payload(self, share: float, *, live: bool = True) -> out.Payload:
        payload, pictures = super().payload(share, live=live), argument_pictures(self.record)
        for node in (
            node for layer in payload["layers"] for node in layer if node["id"] in pictures
        ):
            node["picture"] = pictures[node["id"]]
        return payload

    def first_view(self, links: float | None) -> str:
        plain = self.record.graph.method != "paper" and links is None
        return "reasons" if plain and self.narrative.overview else "graph"

    def curve(self) -> out.Curve | None:
        """Return faithfulness at the sizes that have been fitted, as heights from 0 to 1."""
        if (sparsifier := self.sparsifier) is None:
            return None
        known = sparsifier.measured(self.record.target)
        low = max(0.0, min([0.93, *(each.score for each in known.values())]))
        key = "curve.variance" if self.record.regression else "curve.agreement"
        return out.Curve(
            points=[
                out.Point(
                    size=count,
                    height=round(max(0.0, each.score - low) / (1 - low), 3),
                    faithful=each.faithful,
                    title=str(self.say(key, count=count, share=percent(each.score))),
                )
                for count, each in known.items()
            ],
            enough=round((ENOUGH - low) / (1 - low), 3),
            missing=len(sparsifier.counts) - len(known),
            # The rest of a large network's curve waits until the reader reaches for the control.
            cheap=self.record.graph.original.n_weights < 50_000,
        )

    def extend_curve(self) -> None:
        """Fit the missing size that is closest to the one shown."""
        if sparsifier := self.sparsifier:
            size, target = max(self.record.sizes, default=1), self.record.target
            missing = sorted(set(sparsifier.counts) - set(sparsifier.measured(target)))
            nearest = min(missing or [size], key=lambda count: abs(count - size))
            sparsifier.faithfulness(nearest, target)

    def _questions(self, node: str) -> dict[str, str]:
        record, (why, against, arithmetic) = self.record, QUESTIONS
        kind = next((n.kind for n in self.narrative.debate.nodes() if n.id == node), None)
        offered = rivals(record)[:_RIVALS_OFFERED] if kind else []
        others = {f"why_not:{i}": record.outputs.names[i] for i in offered}
        asked = [why, against, *others, arithmetic] + ["evidence"] * bool(
            kind and node in record.evidence
        )
        if kind == "argument":
            true = layers_hold(record.findings, overall=record.case is None)
            asked += ["members"] + ["silence"] * (true and bool(record.case or self.sparsifier))
        return {q: str(self.say(f"ui.{q.partition(':')[0]}", name=others.get(q))) for q in asked}

    @property
    def _sizes(self) -> tuple[int, ...]:
        return self.record.sizes
