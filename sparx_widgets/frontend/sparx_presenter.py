"""The reasons and the SpArX graph, ready to be shown, with the size curve and the what-if panel."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from sparx_widgets.data.parts import feature_id
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.frontend import protocol as out
from sparx_widgets.frontend.payload import details_payload
from sparx_widgets.frontend.presenter import Presenter
from sparx_widgets.frontend.shading import add_source
from sparx_widgets.frontend.weights import sheet_of
from sparx_widgets.frontend.what_if_panel import PanelState, editor_payload
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.repair.directions import has_order
from sparx_widgets.methods.sparx.faithfulness import ENOUGH
from sparx_widgets.methods.sparx.opening import opens_on_debate
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.methods.sparx.size import READABLE
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from sparx_widgets.narration.effects import output_text
from sparx_widgets.narration.numbers import percent_at_least
from sparx_widgets.narration.repair import RepairText
from sparx_widgets.narration.sparx.carriers import carrying
from sparx_widgets.narration.sparx.story import narrate_sparx
from sparx_widgets.narration.sparx.weights import drawn_framework
from sparx_widgets.narration.sparx.what_if import edit_sentence
from sparx_widgets.narration.wording import Wording
from sparx_widgets.qaf.building import to_plain
from sparx_widgets.qaf.nodes import FeatureNode, RuleNode


class ShownRepair(NamedTuple):
    """A repair above the picture, which is of the ``corrected`` model or else of the original."""

    text: RepairText
    corrected: bool


class ModelAtHand(NamedTuple):
    """What the screen can use while an explanation has its model."""

    sparsifier: Sparsifier
    """Holds the model, the data and the rows that the graph is fitted on."""
    current: Snapshot
    """The snapshot of the case with its edits."""
    has_x: bool
    no_reject: str
    """Why nothing can be rejected, if so."""
    repair: ShownRepair | None
    raw: bool
    """Whether the reader may switch between the raw outputs and reading them as classes."""


class SparxPresenter(Presenter[ReasonsRecord]):
    """Shows as much as the record has. Unless it is ``live``, nothing can be changed."""

    def __init__(self, record: ReasonsRecord, say: Wording, live: ModelAtHand | None) -> None:
        super().__init__(record, narrate_sparx(record, say))
        self.sparsifier = live.sparsifier if live else None
        self._has_x = bool(live and live.has_x)
        self._live, self._repair = live, live.repair if live else None
        self.fitted = record if isinstance(record, SparxRecord) else None

    @property
    def summary(self) -> str:
        record, name = self.record, self.record.outputs.names[self.record.target]
        told = f"{record.scope}, {name!r}"
        if record.case:
            told += f" {output_text(record, record.outputs_at()[record.target])}"
        if self.fitted is None:
            return told
        aside = ""
        if answers := self.fitted.answers():
            value = output_text(record, answers[1][record.target])
            aside = f" ({self.say('picture.graph', value=value)})"
        return f"{told}{aside}, {' + '.join(map(str, self.fitted.sizes)) or 'no'} arguments"

    @property
    def views(self) -> list[str]:
        if self.record.neurons is None:
            return ["reasons", "graph"]
        # Until the graph is fitted, it is taken to be small enough to be drawn with its weights.
        weights = self.sheet if self.fitted else medium_of(self.record.schema).has_rules
        views = list(dict.fromkeys([*self.narrative.views, "graph"]))
        return [*views, "weights", "clouds"] if weights else [*views, "clouds"]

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

    @property
    def edit(self) -> str:
        return str(edit_sentence(self.record, self.say)) if self.record.unedited else ""

    @cached_property
    def sheet(self) -> out.Sheet | None:
        if not (self.fitted and medium_of(self.record.schema).has_rules):
            return None
        drawn = drawn_framework(self.fitted, self.narrative.graph.whole)
        return sheet_of(self.say, to_plain(drawn[0]), str(drawn[1]), self.edit) if drawn else None

    def _rows(self) -> Sample | None:
        return self.sparsifier.fitted if self.sparsifier and not self.record.case else None

    def details(self, nodes: Iterable[str]) -> dict[str, out.DetailsPayload]:
        snapshot = self.sparsifier.snapshot if self.sparsifier else None
        return {node: details_payload(self.asked(node, None).details(snapshot)) for node in nodes}

    def payload(self, share: float, *, live: bool = True) -> out.Payload:
        payload = super().payload(share, live=live)
        add_source(payload, self.record, self.narrative)
        if self.sheet:
            payload["sheet"] = self.sheet
        if self._repair:
            text, corrected = self._repair
            payload["repair"] = out.RepairPayload(
                title=text.title,
                missed=text.missed,
                sentences=list(text.sentences),
                table=list(map(list, text.table)),
                code=text.code,
                corrected=corrected,
            )
        if live and self._live:
            payload["controls"]["missing"]["reject"] = self._live.no_reject
            payload["rejectable"] = self._rejectable()
            payload["directable"] = self._directable(payload["rejectable"])
        return payload

    def _rejectable(self) -> dict[str, str]:
        """Return what ``reject`` calls each node that it takes, by the node's id.

        An argument stands for the first rule that it carries.
        """
        view, features = self.narrative.views["reasons"], self.record.schema.variables
        names = {node.id: node.id for node in view.whole.nodes(1) if isinstance(node, RuleNode)}
        drawn = (node for each in self.narrative.views.values() for node in each.drawn.layers[0])
        for node in drawn:
            if (
                isinstance(node, FeatureNode)
                and node.position < len(features)
                and node.position != self.record.schema.lumped
            ):
                name = features[node.position].name
                # A column may be called R1 too.
                names[node.id] = feature_id(node.position) if name in names else name
        for rule in self.narrative.graph.rules[::-1] if self.fitted else ():
            names |= dict.fromkeys(carrying(self.record, rule), rule.id)
        return names

    def _directable(self, nodes: Iterable[str]) -> dict[str, str]:
        """Return the name of each of these nodes that is a feature with an order."""
        schema = self.record.schema
        ordered = {
            feature_id(position): feature.name
            for position, feature in enumerate(schema.variables)
            if has_order(feature) and not feature.identifier and schema.medium == "columns"
        }
        return {node: ordered[node] for node in nodes if node in ordered}

    def first_view(self, links: float | None) -> str:
        asked = self.fitted and (self.fitted.graph.method == "paper" or links is not None)
        debate = asked or opens_on_debate(self.record) or "reasons" not in self.narrative.views
        return "graph" if debate else "reasons"

    def editor(self, state: PanelState) -> out.Editor | None:
        """Return the what-if panel, if it is open and there is a case to edit."""
        if not (state.panel and self.record.case and (live := self._live)):
            return None
        return editor_payload(self.record, self.say, live.sparsifier, live.current, state)

    def curve(self) -> out.Curve | None:
        """Return faithfulness at the sizes that have been fitted, as heights from 0 to 1."""
        if (sparsifier := self.sparsifier) is None or self.fitted is None:
            return None
        sizes, graphs = sparsifier.readable(len(self.fitted.sizes)), sparsifier.graphs
        known = {
            n: graphs[s].faithfulness.about(self.record.target)
            for n, s in sizes.items()
            if s in graphs
        }
        low = max(0.0, min([0.93, *(each.score for each in known.values())]))
        key = "curve.variance" if self.record.regression else "curve.agreement"
        return out.Curve(
            points=[
                out.Point(
                    size=count,
                    height=round(max(0.0, each.score - low) / (1 - low), 3),
                    faithful=each.faithful,
                    title=str(self.say(key, count=count, share=percent_at_least(each.score))),
                )
                for count, each in known.items()
            ],
            enough=round((ENOUGH - low) / (1 - low), 3),
            missing=len(sizes) - len(known),
            # The rest of a large network's curve waits until the reader reaches for the control.
            cheap=self.fitted.neurons.n_weights < 50_000,
        )

    def extend_curve(self) -> None:
        """Fit the missing size that is closest to the one shown."""
        if (sparsifier := self.sparsifier) and self.fitted:
            size = max(self.fitted.sizes, default=1)
            sizes = sparsifier.readable(len(self.fitted.sizes))
            missing = [count for count in sizes if sizes[count] not in sparsifier.graphs]
            if missing:
                sparsifier.graph(sizes[min(missing, key=lambda count: abs(count - size))])

    def _controls(self, *, live: bool) -> out.Controls:
        record, sizes = self.record, self.fitted.sizes if self.fitted else ()
        snapshot = self.sparsifier.snapshot if self.sparsifier and live else None
        fixed = "" if snapshot else "ui.needs_model" if live else "ui.needs_python"
        size, widest = (
            max(each, default=0) for each in (sizes, record.widths[: len(sizes) or None])
        )
        controls = self._sized(size, max(size, min(READABLE, widest)), fixed)
        missing = controls["missing"]
        missing["graph"] = record.no_neurons_note
        if live:
            missing["python"] = ""
        if snapshot and not self._has_x and record.row is None:
            missing["local"] = str(self.say("ui.needs_x"))
        if snapshot and snapshot.positions is None:
            missing["global"] = str(self.say("ui.needs_data"))
        if snapshot and self._live and self._live.raw:
            controls["reading"] = "raw" if record.regression else "classes"
        label = str(size) if len(set(sizes)) < 2 else "+".join(map(str, sizes))
        if len(record.widths) > 1 and not (self.fitted and self.fitted.graph.method == "paper"):
            controls["layers"] = self._layers(sizes or (1,))
        return controls | {"sizeLabel": label, "scope": record.scope}

    def _layers(self, sizes: tuple[int, ...]) -> out.Layers:
        """One layer gets its best size again. All layers get few enough to stay readable."""
        zeros, size = [0] * (len(self.record.widths) - 1), max(sizes)
        searched = self.sparsifier and self.sparsifier.settings.method is None
        one = None if searched else [size, *zeros]
        return out.Layers(
            shown="one" if len(sizes) == 1 else "all",
            one=one,
            all=min(size, READABLE // 2),
            later=zeros,
        )
