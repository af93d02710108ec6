"""The reasons of one case, or of all, for any output. Each is computed when it is first needed."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.data.edits import plain_value
from sparx_widgets.data.mixing import Mixer, mixer_of
from sparx_widgets.data.parts import code_text
from sparx_widgets.data.reference import usual_reference
from sparx_widgets.data.rows import Reference
from sparx_widgets.data.schema import Case
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.inspection import Response, response, some_rows
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.reasons.effects import Effects, StoredReasons
from sparx_widgets.methods.reasons.groups import Flows, group_flows
from sparx_widgets.methods.reasons.rules import RuleFlows, Rules
from sparx_widgets.methods.reasons.shapley import Estimate, Game
from sparx_widgets.methods.reasons.times import over_time, stretch_of
from sparx_widgets.methods.reasons.trends import trend_of
from sparx_widgets.methods.rules.finding import known_rules, rules_of
from sparx_widgets.methods.rules.flows import rule_flows
from sparx_widgets.methods.rules.mixes import Mixes
from sparx_widgets.progress import finished
from sparx_widgets.threads import one_thread

_RULES_SAVED = 8


class _Found(NamedTuple):
    effects: Effects
    estimate: Estimate


class _Stage(NamedTuple):
    """Effects that are still being estimated."""

    rest: Iterator[tuple[float, Estimate]]
    done: float
    so_far: _Found


class Attributor:
    """Computes the reasons of a case, or of all the data if there is none, and keeps them."""

    held_at = "mean"

    def __init__(
        self,
        snapshot: Snapshot,
        case: Case | None,
        reference: Reference | None,
        seed: int,
        samples: int | None = None,
    ) -> None:
        """Without a ``reference``, the usual one is taken. ``samples`` counts a text's variants."""
        self.snapshot, self.case, self.reference = snapshot, case, reference
        self.seed, self.samples = seed, samples
        # These two go by the target, and by whether the effects are those of components.
        self._final: dict[tuple[int, bool], _Found] = {}
        self._unfinished: dict[tuple[int, bool], _Stage] = {}
        # These two go by the target.
        self._by_neuron: dict[int, Array] = {}
        self._rule_flows: dict[int, RuleFlows] = {}
        # These two go by the target, and by the most groups.
        self._by_group: dict[tuple[int, int], Flows] = {}
        self._silenced: dict[tuple[int, int], Array] = {}
        self._can_swap = False
        self._swapping: Mixer | None = None
        self._overall: Attributor | None = None

    @property
    def values(self) -> tuple[Any, ...]:
        """The case's value of each variable, as the user would give it, and of each series."""
        schema = self.snapshot.schema
        codes = enumerate(schema.with_means(self.case.codes) if self.case else ())
        used = schema.features
        return tuple(
            plain_value(self.snapshot, i, code) if used[i].used else None for i, code in codes
        )

    def about(self, edited: Snapshot | None, reference: Reference | None) -> "Attributor":
        """Return the attributor of an edit of the case and a reference, for the same model."""
        snapshot, case = (edited, edited.case) if edited else (self.snapshot, self.case)
        return Attributor(snapshot, case, reference, self.seed, self.samples)

    def overall(self) -> "Attributor":
        """Return the attributor of all the data, for the same reference."""
        if self.case is None:
            return self
        if self._overall is None:
            snapshot = self.snapshot.overall()
            self._overall = Attributor(snapshot, None, self.reference, self.seed, self.samples)
        return self._overall

    def effects(self, target: int, *, components: bool = False) -> Effects:
        """Return the effects of the user's columns, or of the ``components`` that they become."""
        return self._estimated(target, components and self.snapshot.schema.has_components).effects

    def estimate(self, target: int, *, components: bool = False) -> Estimate:
        """Return the values behind the effects, which across all cases are those of single rows."""
        return self._estimated(target, components and self.snapshot.schema.has_components).estimate

    @one_thread()
    def flows(self, target: int, most: int) -> Flows:
        """Return the effects divided among at most this many groups of neurons."""
        effects, neurons = self.effects(target).values[0], self.snapshot.predictor.neurons
        if not (neurons and neurons.widths and len(effects)):
            return Flows(effects[:, None], frozen([], np.intp))
        if self._mirrors(target):
            other = self.flows(1, most)
            opposite = Flows(frozen(-other.values), other.groups, frozen(-other.remainder))
            return opposite if self.case else other
        if target not in self._by_neuron:
            estimate = self.estimate(target)
            if (found := estimate.flows) is None:
                game = Game(self.snapshot.predictor, self.mixer(), target)
                found = game.flows(estimate, np.random.default_rng([self.seed, 2]))
            # Grouping makes them add up again, and every row of explain_many keeps its own.
            self._by_neuron[target] = found.astype(np.float32)
        if (target, most) not in self._by_group:
            flows, traced = self._by_neuron[target].astype(float), neurons.layer
            schema = self.snapshot.schema
            rows = medium_of(schema).rows(schema, self.case, self.effects(target).features)
            self._by_group[target, most] = group_flows(
                flows, effects, most, remainder=bool(traced), rows=rows
            )
        return self._by_group[target, most]

    def knows_rules(self, target: int) -> bool:
        """Whether `rules` needs no search."""
        if self._mirrors(target):
            return self.knows_rules(1)
        searched = medium_of(self.snapshot.schema).has_rules
        return not searched or known_rules(self.snapshot, target) is not None

    def rules(self, target: int) -> Rules:
        """Return the model's rules for an output. All cases of one explainer share them."""
        if not medium_of(self.snapshot.schema).has_rules:
            return Rules(lack="medium")
        if self._mirrors(target):
            return self.rules(1).opposite()
        return rules_of(self.snapshot, target)

    @one_thread()
    def rule_flows(self, target: int) -> RuleFlows:
        """Return those rules, and how much of the effects passes through each."""
        if self._mirrors(target):
            return self.rule_flows(1).opposite(local=bool(self.case))
        if not (rules := self.rules(target)).found:
            return RuleFlows(rules)
        if target not in self._rule_flows:
            mixes = Mixes(self.snapshot.predictor, self.mixer())
            rng = np.random.default_rng([self.seed, 4])
            self._rule_flows[target] = rule_flows(mixes, target, rules, self.estimate(target), rng)
        return self._rule_flows[target]

    def has_effects(self, target: int) -> bool:
        """The model is at hand, so the effects on any output can be had."""
        return True

    @one_thread()
    def silenced(self, target: int, most: int) -> Array:
        """Return the output, and then that with each group held at the reference's mean.

        Across all cases these are means over some rows of the data.
        """
        if (network := self.snapshot.predictor.neurons) is None:
            return frozen([])
        if (target, most) not in self._silenced:
            mixer = self.mixer()
            groups = self.flows(target, most).groups
            cases = mixer.cases
            others = mixer.reference
            at, some = np.empty(0), some_rows(network, len(others.codes), np.inf)
            if len(groups):
                hidden = network.activations(others.encoded[some])[0]
                at = np.average(hidden, 0, others.shares[some])
            step = some_rows(network, len(cases.codes))
            layers = network.forward(cases.encoded[step])
            held = [network.held(layers, 0, groups == label, at) for label in np.unique(groups)]
            outputs = np.array([network.head(each)[:, target] for each in (layers[-1], *held)])
            self._silenced[target, most] = frozen(np.average(outputs, 1, cases.shares[step]))
        return self._silenced[target, most]

    def response(self, position: int) -> Response | None:
        """Return the model's outputs as one feature of the case varies."""
        feature = self.snapshot.schema.features[position]
        varies = feature.kind in ("number", "category") and feature.used and not feature.identifier
        return response(self.snapshot, self.case, position) if self.case and varies else None

    def saved(self, targets: Sequence[int], most: int, charted: Iterable[int]) -> StoredReasons:
        """Return the reasons for these outputs, without anything of single rows of the data.

        ``charted`` are the positions of the features whose `response` is kept. Only the first few
        outputs keep their rules, since each takes a search.
        """
        keys = {str(target): target for target in sorted(targets)}
        mixed = keys if self.snapshot.schema.has_components else {}
        return StoredReasons(
            self.values,
            {key: self.effects(target) for key, target in keys.items()},
            {key: self.effects(target, components=True) for key, target in mixed.items()},
            {key: self.flows(target, most) for key, target in keys.items()},
            {key: self.silenced(target, most) for key, target in keys.items()},
            {str(position): found for position in charted if (found := self.response(position))},
            {str(target): self.rule_flows(target) for target in sorted(targets[:_RULES_SAVED])},
        )

    def mixer(self, *, components: bool = False) -> Mixer:
        """Return what mixes the case, or each row of the data, with the reference."""
        if self._swapping and (components or self._can_swap):
            return self._swapping
        snapshot = self.snapshot
        data = snapshot.data and (snapshot.data.weighted or snapshot.data)
        cases = snapshot.rows_of(self.case) if self.case else data
        assert cases is not None
        reference = self.reference or usual_reference(snapshot, self.seed)
        # Whether encoded inputs can be swapped takes a pass through the pipeline to find out.
        mixer = mixer_of(snapshot, reference, cases, swap=components or self._can_swap)
        if not components:
            self._can_swap = mixer.owners is not None
        # Made-up rows for a reference are not kept, since each case has its own.
        if mixer.owners is not None and (self.reference or snapshot.data):
            self._swapping = mixer
        return mixer

    def _mirrors(self, target: int) -> bool:
        """What speaks for one of two classes speaks against the other by just as much."""
        return target == 0 and self.snapshot.predictor.has_two_classes

    def estimated_as(self, target: int) -> int:
        """Return the output whose effects are estimated, to get those on the ``target``."""
        return 1 if self._mirrors(target) else target

    def is_final(self, target: int) -> bool:
        """Whether the effects on an output are known as closely as they will be."""
        return (self.estimated_as(target), False) in self._final

    def sharpen(self, target: int) -> None:
        """Do one more stage of the work on an output's effects, unless they are final."""
        if not self.is_final(target):
            self._advance(self.estimated_as(target), components=False)

    def so_far(self, target: int) -> tuple["Attributor", float]:
        """Return the attributor that has the effects as they are known now, and the share done."""
        own = self.estimated_as(target)
        if (own, False) not in self._unfinished:
            self.sharpen(target)
        if self.is_final(target):
            return self, 1.0
        stage, early = self._unfinished[own, False], self.about(None, self.reference)
        early._final[own, False] = stage.so_far
        return early, stage.done

    def _estimated(self, target: int, components: bool) -> _Found:
        if (key := (target, components)) not in self._final and self._mirrors(target):
            estimate = self._estimated(1, components).estimate.opposite()
            self._final[key] = self._found(self.mixer(components=components), estimate, target)
        if key not in self._final:
            finished(self._stages(target, components=components), "Finding the reasons")
        return self._final[key]

    def _stages(self, target: int, *, components: bool) -> Generator[float, None, None]:
        while (target, components) not in self._final:
            yield self._advance(target, components=components)

    @one_thread()
    def _advance(self, target: int, *, components: bool) -> float:
        # The stages are put back only afterwards, so that work which is interrupted starts again.
        earlier = self._unfinished.pop((target, components), None)
        mixer = self.mixer(components=components)
        if earlier:
            stages = earlier.rest
        else:
            game = medium_of(self.snapshot.schema).game(self.snapshot, mixer, target, self.samples)
            stages = game.stages(np.random.default_rng([self.seed, 1]), local=bool(self.case))
        done, estimate = next(stages)
        found = self._found(mixer, estimate, target)
        if done < 1:
            self._unfinished[target, components] = _Stage(stages, done, found)
        else:
            self._final[target, components] = found
        return float(done)

    @one_thread()
    def _found(self, mixer: Mixer, estimate: Estimate, target: int) -> _Found:
        effects = self._summed_up(mixer, estimate, self._times(mixer, estimate, target))
        return _Found(effects, estimate)

    def _times(self, mixer: Mixer, estimate: Estimate, target: int) -> Array:
        if mixer.components:
            return np.empty(0)
        if self._mirrors(target):
            return self.effects(1).times * (-1 if self.case else 1)
        rng = np.random.default_rng([self.seed, 6])
        return over_time(self.snapshot.predictor, mixer, target, estimate, rng)

    def _summed_up(self, mixer: Mixer, estimate: Estimate, times: Array) -> Effects:
        schema, values = self.snapshot.schema, estimate.values
        reference, trends, against = mixer.reference, [], []
        cases = mixer.cases.take(estimate.cases)
        codes, chosen = schema.with_means(cases.codes), reference.source in ("row", "rows")
        for player, position in enumerate(mixer.players):
            feature = schema.features[position]
            component = feature.kind == "component"
            if self.case is None:
                own = cases.encoded[:, feature.encoded[0]] if component else codes[:, position]
                if len(times):
                    own = cases.codes[:, mixer.groups[player][stretch_of(times[player])]].mean(1)
                trends.append(trend_of(feature, own, values[0, :, player], estimate.shares))
            if reference.source == "row" and not (component or schema.series):
                known = reference.encoder.codebook.features[position]
                against.append(code_text(known, reference.codes[0, position]))
        return Effects(
            mixer.players,
            frozen(values[:, 0] if self.case else estimate.shares @ abs(values)),
            frozen(estimate.errors),
            frozen(estimate.typical),
            tuple(trends),
            reference.source,
            (len(reference.codes), reference.total),
            tuple(against),
            frozen(self._standing(mixer, times) if self.case else []),
            estimate.length < len(mixer.players),
            estimate.skipped,
            frozen(times),
            frozen(reference.shares @ reference.codes if schema.series and chosen else []),
        )

    def _standing(self, mixer: Mixer, times: Array) -> Array:
        """A series stands as its mean does, over the steps in which it matters."""
        features = self.snapshot.schema.features
        others = mixer.reference.codes
        own = mixer.codes[0]
        shares, places = np.full(len(features), np.nan), list(mixer.players)
        if len(times):
            steps = [
                group[stretch_of(each)] for group, each in zip(mixer.groups, times, strict=True)
            ]
            own, others = (np.stack([c[..., s].mean(-1) for s in steps], -1) for c in (own, others))
            features, places = tuple(features[i] for i in places), list(range(len(places)))
        weights = mixer.reference.shares
        below, same, above = (
            weights @ compare(others, own) for compare in (np.less, np.equal, np.greater)
        )
        levels = [feature.kind == "category" for feature in features[: len(own)]]
        with np.errstate(invalid="ignore"):
            shares[: len(own)] = np.where(levels, same, below + same / 2) / (below + same + above)
        return shares[places]
