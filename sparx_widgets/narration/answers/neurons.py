"""The answers about nodes that stand for neurons: an argument of a graph, or a group."""

import numpy as np

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.data.checks import layers_hold, require_layers
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import OptionError
from sparx_widgets.methods import inspection
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx import questions
from sparx_widgets.methods.sparx.activity import Activity
from sparx_widgets.methods.sparx.questions import NEEDS_DATA, silenced
from sparx_widgets.narration.answers.base import Answers, Keys
from sparx_widgets.narration.details import Details, traits_text
from sparx_widgets.narration.effects import output_text
from sparx_widgets.narration.numbers import amount, percent
from sparx_widgets.narration.rules.conditions import conditions_data
from sparx_widgets.narration.steps import Answer, step
from sparx_widgets.narration.wording import Text, joined
from sparx_widgets.neurons.network import Network
from sparx_widgets.qaf.nodes import GroupNode

_IN_A_TABLE = 8
_IN_A_SENTENCE = 12
_LOOSE = 0.5
"""An argument that accounts for less of its neurons' activity than this is a loose fit."""


class NeuronAnswers(Answers):
    """What groups and arguments have in common."""

    def offers(self, question: str) -> bool:
        if question == "members":
            return self._has_neurons
        if question == "silence":
            record = self.record
            holds = self._has_neurons and layers_hold(record.findings, overall=record.case is None)
            return holds and self._knows_silenced()
        return super().offers(question)

    def details(self, snapshot: Snapshot | None) -> Details:
        if not self._has_neurons:
            return Details()
        record, say = self.record, self.debate.say
        facts = [(say("facts.neurons"), self._neurons_text())]
        if snapshot and snapshot.data and medium_of(record.schema).named_features:
            network = record.neurons_for("Opening an argument")
            some = inspection.some_rows(network, len(snapshot.data.codes))
            key, scores = self._response(network, snapshot.data.encoded[some])
            traits = inspection.typical_cases(snapshot, snapshot.data.codes[some], scores)
            facts.append((say(key, claim=self.debate.claim), traits_text(record, say, traits)))
        if self.offers("silence"):
            facts.append((say("facts.silenced"), self._silenced_text()))
        return Details(tuple((str(heading), str(text)) for heading, text in facts))

    def _response(self, network: Network, encoded: Array) -> tuple[str, Array]:
        """Return the key of a heading, and how strongly the node responds to each of some rows."""
        raise NotImplementedError

    def _silenced_text(self) -> Text:
        raise NotImplementedError

    def _knows_silenced(self) -> bool:
        return bool(self.record.case or self.rows())

    @property
    def _has_neurons(self) -> bool:
        return bool(self.node.members) and isinstance(self.record, ReasonsRecord)

    def _require_neurons(self) -> None:
        if not self._has_neurons:
            raise self._has_no_neurons()

    @property
    def _layer(self) -> int:
        return self.debate.place(self.node.id)[0] - 1

    @property
    def _neurons(self) -> Mask:
        members = list(map(int, self.node.members))
        return np.isin(np.arange(self.record.widths[self._layer]), members)

    def _neurons_text(self) -> Text:
        """List the neurons, and say where they lie in the other view."""
        record, say, members = self.record, self.debate.say, self.node.members
        listed = ", ".join(members[:_IN_A_SENTENCE])
        if len(members) > _IN_A_SENTENCE:
            listed += ", …"
        key = "facts.traced" if record.layer else "facts.count"
        total, where = record.widths[self._layer], record.layer or self._layer + 1
        first = say(key, count=len(members), total=total, layer=where, listed=listed)
        view, key = self._other_view
        other = self.narrative.views.get(view)
        if self._layer or not other or not any(each.members for each in other.whole.nodes(1)):
            return first
        debate, terms = other.whole, []
        shared = {node: len({*members} & {*node.members}) for node in debate.layers[1]}
        for node in filter(shared.get, sorted(shared, key=lambda node: -shared[node])[:2]):
            name = debate.called(node) if isinstance(node, GroupNode) else debate.name(node)
            terms.append(say("term", name=name, amount=shared[node]))
        return joined([first, say(key, names=say.listing(terms))])

    @property
    def _other_view(self) -> tuple[str, str]:
        """The view that divides the same neurons in another way, and the key of what is said."""
        raise NotImplementedError

    def _change_text(self, outputs: dict[str, float]) -> Text:
        """Say how the target's output goes from ``before`` to ``after``."""
        record = self.record
        values = {when: output_text(record, value) for when, value in outputs.items()}
        if values["before"] == values["after"]:
            key = "facts.stays" if record.case else "facts.stays.overall"
        else:
            key = "facts.moves" if record.case else "facts.moves.overall"
        return self.debate.say(key, name=record.outputs.names[record.target], **values)


class ArgumentAnswers(NeuronAnswers):
    """About a hidden argument."""

    def members(self) -> Answer:
        """List an argument's neurons, with how closely it follows each."""
        self._require_neurons()
        record, debate, node = self._fitted, self.debate, self.node
        say, data = debate.say, questions.members(record, node.id)
        activity = record.activities.get(node.id, Activity())
        data["conditions"] = conditions_data(activity.conditions, record.schema, record.case)
        data["accounted"] = activity.accounted if activity.conditions else None
        neurons, match = data["neurons"], data["match"]
        key = "members.count" if len(neurons) > 1 else "members.one"
        sentences = [
            say(key, id=debate.name(node), count=len(neurons), match=percent(match)),
            say("members.loose") if match < _LOOSE else Text(),
            say("members.listed", count=_IN_A_TABLE) if len(neurons) > _IN_A_TABLE else Text(),
        ]
        rows = [tuple(str(say(key)) for key in ("table.neuron", "table.match", "table.activation"))]
        rows += [
            (str(each["neuron"]), percent(each["match"]), amount(each["activation"] or 0))
            for each in neurons[:_IN_A_TABLE]
        ]
        table = tuple(row[: 3 if debate.local else 2] for row in rows)
        return Answer(step(say("members.title", id=node.id), sentences, node.id), data, table)

    def silence(self) -> Answer:
        """Set an argument to zero in the graph, and its neurons in the model."""
        self._require_neurons()
        record, debate, node = self._fitted, self.debate, self.node
        say, (data, upshot) = debate.say, questions.silence(record, node.id, self.rows())
        table: list[tuple[str, ...]] = [("", str(say("table.before")), str(say("table.after")))]
        table += [
            (str(say(key)), *(output_text(record, value) for value in data[whose].values()))
            for key, whose in (("table.graph", "graph"), ("table.model", "model"))
        ]
        key = "silence.local" if debate.local else "silence.global"
        names = {"id": debate.name(node), "name": debate.name(debate.outcome)}
        sentences = [say(key, **names), say(f"silence.{upshot}")]
        return Answer(
            step(say("silence.title", id=node.id), sentences, node.id), data, tuple(table)
        )

    def _response(self, network: Network, encoded: Array) -> tuple[str, Array]:
        return "facts.active", network.activations(encoded)[self._layer][:, self._neurons].mean(1)

    def _silenced_text(self) -> Text:
        return self._change_text(silenced(self.record, self._layer, self._neurons, self.rows()))

    @property
    def _other_view(self) -> tuple[str, str]:
        return "reasons", "facts.in_groups"

    @property
    def _is_argued(self) -> bool:
        return True

    @property
    def _leaning(self) -> int:
        return -1 if self.node.silent else 1

    @property
    def _opposing(self) -> int:
        return -1

    @property
    def _why_keys(self) -> Keys:
        return ("answer.silent", "answer.silent_anyway") if self.node.silent else super()._why_keys


class GroupAnswers(NeuronAnswers):
    """About a group of the model's own neurons."""

    def members(self) -> Answer:
        self._require_neurons()
        neurons = [{"neuron": int(each)} for each in self.node.members]
        told = step(self._called, [self._neurons_text()], self.node.id)
        return Answer(told, {"about": self.node.id, "layer": 0, "neurons": neurons})

    def silence(self) -> Answer:
        """Hold its neurons where they are in the reference, which its total is measured from."""
        self._require_neurons()
        record, about = self.record, self.node.id
        require_layers(record.findings, "Silencing", overall=record.case is None)
        if not len(held := record.silenced()):
            raise OptionError(NEEDS_DATA)
        outputs = {"before": float(held[0]), "after": float(held[self.debate.place(about)[1] + 1])}
        key = "facts.held" if record.reasons.held_at == "mean" else "facts.zeroed"
        sentences = [self._change_text(outputs), self.debate.say(key)]
        # Without a group that supports an output, that should fall.
        moved = self.debate.unit.rounded(outputs["after"] - outputs["before"])
        if record.case and moved * (self.node.net or 0) > 0:
            sentences.append(self.debate.say("facts.opposite"))
        told = step(self._called, sentences, about)
        return Answer(told, {"about": about, "model": outputs})

    def _response(self, network: Network, encoded: Array) -> tuple[str, Array]:
        pushes = inspection.pushes(network, encoded, self._neurons, self.record.target)
        if self.record.case and self._leaning < 0:
            return "facts.against", -pushes
        return "facts.for", pushes

    def _silenced_text(self) -> Text:
        return self.silence().step.spans

    def _knows_silenced(self) -> bool:
        return super()._knows_silenced() or bool(len(self.record.silenced()))

    @property
    def _other_view(self) -> tuple[str, str]:
        return "graph", "facts.in_graph"

    @property
    def _rests_on(self) -> str:
        """A group rests on the feature that flows through it most."""
        return self.node.drivers[0].node if self.node.drivers else self.node.id

    @property
    def _leaning(self) -> int:
        return -1 if (self.node.net or 0) < 0 else 1

    @property
    def _why_keys(self) -> Keys:
        return "group.because", "group.because.none"

    @property
    def _against_keys(self) -> Keys:
        return "group.held", "group.held.none"
