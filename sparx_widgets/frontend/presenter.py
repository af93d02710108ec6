"""One explanation, ready to be shown. This is all that a widget or an export sees of it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from sparx_widgets import options
from sparx_widgets.errors import OptionError, listing
from sparx_widgets.frontend import protocol as out
from sparx_widgets.frontend.page import offline_page
from sparx_widgets.frontend.payload import answer_payload, payload_of, portable
from sparx_widgets.frontend.view_state import VIEW_TRAITS, ViewState, picture_name
from sparx_widgets.methods.image.contributions import ImageRecord
from sparx_widgets.methods.image.relevance import ImageRelevance
from sparx_widgets.methods.lrp.contributions import RelevanceRecord
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.methods.sparx.size import READABLE
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from sparx_widgets.narration.answers import answers_about
from sparx_widgets.narration.answers.base import Answers
from sparx_widgets.narration.image import narrate_image
from sparx_widgets.narration.narrative import Narrative
from sparx_widgets.narration.relevance import narrate_relevance
from sparx_widgets.narration.steps import Answer
from sparx_widgets.narration.wording import Wording
from sparx_widgets.qaf.building import PlainDebate

Record = TypeVar("Record", bound=ReasonsRecord | RelevanceRecord | ImageRecord)
_CLASSES_OFFERED = 20
_WITHOUT_PYTHON = ("verdict", "links", "view", "story", "questions", "zoom")
"""The parts of the screen that work on a saved page."""


class Presenter(Generic[Record]):
    """Holds a record and its narrative, and gives the front end what it asks for."""

    sparsifier: Sparsifier | None = None
    """Holds the model and the rows of a SpArX graph, unless that is from a file."""

    def __init__(self, record: Record, narrative: Narrative) -> None:
        self.record: Record = record
        self.narrative: Narrative = narrative
        self.say = narrative.say

    @property
    def summary(self) -> str:
        """The explanation in a few words."""
        return self.narrative.headline

    @property
    def subject(self) -> str:
        """Says which case is explained."""
        return str(self.say("still.x"))

    @property
    def edit(self) -> str:
        """Says what the reader's edits did, if there are any."""
        return ""

    @property
    def sheet(self) -> out.Sheet | None:
        """The graph as a debate with weights, if it can be drawn as one."""
        return None

    @property
    def saved_debate(self) -> PlainDebate | None:
        """That debate with the edits that were saved in a file, if there are any."""
        return self.record.debate if isinstance(self.record, SparxRecord) else None

    def asked(self, about: Any, view: str | None) -> Answers:
        """Return what answers questions about a node, in this view if that has it."""
        view, debate, node = self.narrative.find(about, view)
        return answers_about(debate, node)(
            self.record, self.narrative, view, debate, node, self._rows
        )

    def _rows(self) -> Sample | None:
        return None

    def answer(self, question: str, about: Any, view: str | None = None) -> Answer:
        """Answer a question about a node, with the numbers of a view."""
        return self.asked(about, view and picture_name(self.view(view))).answer(question)

    def answers(self, asked: Iterable[Sequence[str]]) -> dict[str, out.AnswerPayload]:
        """Answer pairs of a question and a node, for each view that offers the question."""
        answers = {}
        for question, about in asked:
            own = [
                self.asked(about, name)
                for name, view in self.narrative.views.items()
                if about in view.ids
            ]
            for each in [q for q in own if question in q.buttons()] or [self.asked(about, None)]:
                answers[f"{question} {about} {each.view}"] = answer_payload(each.answer(question))
        return answers

    def details(self, nodes: Iterable[str]) -> dict[str, out.DetailsPayload]:
        """Return what a click on each of these nodes shows beyond its step, if anything."""
        return {}

    def first_view(self, links: float | None) -> str:
        """Return the view to open on, if none is asked for."""
        return "graph"

    @property
    def views(self) -> list[str]:
        """The views to offer."""
        return ["graph", "clouds"]

    def view(self, view: Any) -> str:
        """Check that there is such a view."""
        if options.VIEW(view) not in (views := self.views):
            raise OptionError(
                f"This explanation has no {view} to show. Its views are {listing(views)}."
            )
        return str(view)

    def payload(self, share: float, *, live: bool = True) -> out.Payload:
        """Return the picture with its controls, for a widget or else for an offline page."""
        asked = {
            name: {node: self.asked(node, name).buttons() for node in view.ids}
            for name, view in self.narrative.views.items()
        }
        return payload_of(self.narrative, share, self._controls(live=live), asked)

    def page(self, state: ViewState) -> str:
        """Return a page that works offline."""
        story = self.narrative.story if "story" in state.show else ()
        steps = [(step.title, step.text) for step in story]
        title, language = state.title or self.narrative.headline, str(self.say("language"))
        return offline_page(title, language, self.narrative.warnings, steps, self.offline(state))

    def offline(self, state: ViewState) -> dict[str, Any]:
        """Return the traits of such a page, with the answer to every question that it offers."""
        payload = self.payload(state.links, live=False)
        topics = [
            pair for picture in payload["views"].values() for pair in picture["topics"].items()
        ]
        asked: list[Sequence[str]] = [
            *dict.fromkeys((q, node) for node, topic in topics for q in topic["questions"])
        ]
        drawn = (node for view in self.narrative.views.values() for node in view.drawn.nodes(1))
        return {name: getattr(state, name) for name in VIEW_TRAITS} | {
            "show": [part for part in state.show if part in _WITHOUT_PYTHON],
            "_suggested": list(state.suggested),
            "_payload": payload,
            "_debate": state.debate,
            "_weights_place": state.weights_place,
            "_answers": self.answers([*asked, *state.dialogue]),
            "_details": self.details(self.narrative.ids),
            "names": {node.id: node.name for node in drawn if node.name},
        }

    def _controls(self, *, live: bool) -> out.Controls:
        raise NotImplementedError

    def _sized(
        self, size: int, largest: int, fixed: str, classes: Iterable[int] = ()
    ) -> out.Controls:
        """Return the usual controls. ``fixed`` is the key of why none can be used, if so."""
        outputs, reason = self.record.outputs, str(self.say(fixed)) if fixed else ""
        offered = list(dict.fromkeys(classes or range(len(outputs.names))))
        pairs: list[Any] = [(outputs.labels[index], outputs.names[index]) for index in offered]
        return out.Controls(
            views=self.views,
            size=size,
            sizeLabel=str(size),
            sizeTrait="clusters",
            largest=largest,
            choices=[],
            targets=[{"value": v if portable(v) is v else name, "name": name} for v, name in pairs],
            target=offered.index(self.record.target),
            scope=None,
            missing=dict.fromkeys(("local", "global", "model", "python"), reason),
        )

    def _choice(self, trait: str, value: str, option: options.Option) -> out.Choice:
        labels = {each: str(self.say(f"ui.{trait}.{each}")) for each in option.choices}
        return out.Choice(
            trait=trait, name=str(self.say(f"ui.{trait}")), value=value, options=labels
        )


class RelevancePresenter(Presenter[RelevanceRecord]):
    """Shows an MLP's relevance."""

    def __init__(self, record: RelevanceRecord, say: Wording) -> None:
        super().__init__(record, narrate_relevance(record, say))

    def _controls(self, *, live: bool) -> out.Controls:
        record = self.record
        largest = min(max(READABLE, record.size), max(record.mlp.widths, default=0))
        choices = [
            self._choice("rule", record.rule, options.RULE),
            self._choice("grouping", record.grouping, options.GROUPING),
        ]
        return self._sized(record.size, largest, "" if live else "ui.needs_kernel") | {
            "choices": choices
        }


class ImagePresenter(Presenter[ImageRecord]):
    """Shows the groups of an image."""

    def __init__(self, record: ImageRecord, say: Wording, relevance: ImageRelevance | None) -> None:
        super().__init__(record, narrate_image(record, say))
        self._relevance = relevance

    def icon_steps(self) -> Iterator[float]:
        """Make the groups' pictures step by step, so that showing them then takes no time."""
        if self._relevance:
            yield from self._relevance.draw_icons(self.record.grouped.groups, options.STEPS.default)

    def _controls(self, *, live: bool) -> out.Controls:
        record, grouped = self.record, self.record.grouped
        choices = [
            self._choice("grouping", grouped.grouping, options.IMAGE_GROUPING),
            self._choice("rule", grouped.rule, options.RULE),
            self._choice("pictures", record.pictures, options.PICTURES),
        ]
        fixed = "" if live and self._relevance else "ui.needs_kernel"
        likeliest = np.argsort(-record.logits, kind="stable")[:_CLASSES_OFFERED].tolist()
        usual = self._sized(
            len(grouped.groups), options.MOST_GROUPS, fixed, [*likeliest, record.target]
        )
        return usual | {"sizeTrait": "groups", "choices": choices}
