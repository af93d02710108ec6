"""The reasons and the groups, ready to be shown before there is a graph."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from sparx_widgets.errors import OptionError
from sparx_widgets.inputs.tabular.parts import feature_position
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.size import READABLE
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from sparx_widgets.render import protocol as out
from sparx_widgets.render.editor import editor_payload
from sparx_widgets.render.presenter import Presenter
from sparx_widgets.render.reasons_payload import details_payload
from sparx_widgets.text.answer import narrate_answer
from sparx_widgets.text.details import Details, feature_chart
from sparx_widgets.text.dialogue import QUESTIONS
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.reasons import answers as of_reasons
from sparx_widgets.text.steps import Answer
from sparx_widgets.text.wording import Wording

Record = TypeVar("Record", bound=ReasonsRecord)


class Live(NamedTuple):
    """What an explanation has while its model is at hand."""

    sparsifier: Sparsifier
    """Holds the model, the data and the rows that the graph is fitted on."""
    has_x: bool


class CasePresenter(Presenter[Record]):
    """Has the controls and the what-if panel. Unless it is ``live``, nothing can be changed."""

    def __init__(self, record: Record, narrative: Narrative, live: Live | None) -> None:
        super().__init__(record, narrative)
        self.sparsifier = live.sparsifier if live else None
        self._has_x = bool(live and live.has_x)

    @property
    def subject(self) -> str:
        record, say = self.record, self.say
        if record.case is None:
            return str(say("still.all"))
        which = say("still.x") if record.row is None else say("note.row", row=record.row)
        return (
            f"{which} {say('note.edited_case')}"
            if record.unedited or record.rewritten
            else str(which)
        )

    def editor(
        self, panel: out.Panel, locked: Sequence[str], goal: Any, refused: Mapping[str, str]
    ) -> out.Editor | None:
        """Return the what-if panel, if it is open and there is a case to edit."""
        if not (panel and self.record.case and self.sparsifier):
            return None
        reasons = self.sparsifier.attributor
        return editor_payload(self.record, self.say, reasons, panel, locked, goal, refused)

    def curve(self) -> out.Curve | None:
        """Return faithfulness by size, where graphs are being shown."""
        return None

    def extend_curve(self) -> None:
        """Fit one more size for that."""

    @property
    def _sizes(self) -> tuple[int, ...]:
        return ()

    def _controls(self, *, live: bool) -> out.Controls:
        record, sizes = self.record, self._sizes
        snapshot = self.sparsifier.snapshot if self.sparsifier and live else None
        fixed = "" if snapshot else "ui.needs_model" if live else "ui.needs_python"
        size, widest = (max(each, default=0) for each in (sizes, record.model.widths))
        controls = self._sized(size, max(size, min(READABLE, widest)), fixed)
        missing = controls["missing"]
        if live:
            missing["python"] = ""
        if snapshot and not self._has_x and record.row is None:
            missing["local"] = str(self.say("ui.needs_x"))
        if snapshot and snapshot.positions is None:
            missing["global"] = str(self.say("ui.needs_data"))
        label = str(size) if len(set(sizes)) < 2 else "+".join(map(str, sizes))
        return controls | {"sizeLabel": label, "scope": record.scope}


class AnswerPresenter(CasePresenter[ReasonsRecord]):
    """Shows the first view alone."""

    def __init__(self, record: ReasonsRecord, say: Wording, live: Live | None) -> None:
        super().__init__(record, narrate_answer(record, say), live)

    def first_view(self, links: float | None) -> str:
        return "reasons"

    def payload(self, share: float, *, live: bool = True) -> out.Payload:
        payload = super().payload(share, live=live)
        assert payload["reasons"] is not None
        payload["reasons"]["graphTrust"] = self.narrative.verdict.aside
        return payload | {"pending": True}

    def answer(self, question: str, about: Any) -> Answer:
        view = self.narrative.overview
        assert view is not None
        if question in QUESTIONS:
            return of_reasons.answer(view, question, view.find(about))
        kind, _, other = question.partition(":")
        if kind != "why_not" or not other.isdecimal():
            raise OptionError(f"{question!r} is a question on the graph, which is yet to come.")
        return of_reasons.why_not(view, int(other))

    def details(self, nodes: Iterable[str]) -> dict[str, out.Details]:
        snapshot = self.sparsifier.snapshot if self.sparsifier else None
        count = len(self.record.schema.features)
        places = {node: feature_position(node) for node in nodes if node.startswith("feature-")}
        return {
            node: details_payload(Details(chart=feature_chart(self.record, self.say, snapshot, at)))
            for node, at in places.items()
            if at < count
        }

    def _questions(self, node: str) -> dict[str, str]:
        return {question: str(self.say(f"ui.{question}")) for question in QUESTIONS}
