"""What differs between a table, a sequence, a text and pixels, once they have been read.

To add a kind, subclass `Medium`, list it in `_MEDIA`, and let its reader name it in the schema.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.data.edits import changed, edited
from sparx_widgets.data.mixing import Mixer
from sparx_widgets.data.schema import Case, Passage, Schema
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.media.pixels import arranged, brightness, ink, regions
from sparx_widgets.media.text_snapshot import rewritten
from sparx_widgets.methods.reasons.effects import OUTPUT, Effects
from sparx_widgets.methods.reasons.record import ReasonsRecord, Record
from sparx_widgets.methods.reasons.regions import RegionReasons, by_region
from sparx_widgets.methods.reasons.shapley import Game
from sparx_widgets.methods.reasons.text_games import CorpusGame, SentenceGame
from sparx_widgets.models.pairs import SEPARATOR
from sparx_widgets.qaf.nodes import FeatureNode, GroupNode, Node

_STRIPS = 6
Edited = tuple[Snapshot | None, str | None]
"""The snapshot of an edited case or else the new text. Both are None if nothing changes."""


class Heat(NamedTuple):
    """Values that are drawn in colour over a faint picture. Both are height × width."""

    darkness: Array
    values: Array
    strength: float = 1.0
    """How far the largest values cover the picture."""


class Strip(NamedTuple):
    """One variable of a sequence. Each array has a number for each step."""

    node: Node
    values: Array
    usual: Array
    effects: Array
    spread: float
    """How much one value varies from case to case."""


@dataclass(frozen=True, eq=False)
class Shading:
    """The input itself, on which its reasons are shown: as a text, strips or a picture."""

    passages: Sequence[Passage] = ()
    picture: Array | None = None
    heat: Heat | None = None
    thumbnails: Mapping[str, Heat] = field(default_factory=dict)
    """A small heat map for some nodes, by id."""
    strips: Sequence[Strip] = ()


class Medium:
    """A table. Other kinds of input override what differs for them."""

    named_features = True
    """Whether one feature means something to a reader, so that it gets evidence and a chart."""
    has_rules = True
    """Whether reasons flow through rules. If not, they flow through groups of neurons."""
    same_features = True
    """Whether all cases have the same features, so that one graph can serve them all."""
    cloud_cards = False
    """Whether a group of neurons is drawn as its word cloud."""
    share_features = False
    """Whether features are there or not, so that the mean of one is written as a share."""

    def game(
        self, snapshot: Snapshot, mixer: Mixer, target: int, samples: int | None
    ) -> Game | CorpusGame:
        """Return the game whose Shapley values are the reasons."""
        return Game(snapshot.predictor, mixer, target)

    def rows(self, schema: Schema, case: Case | None, features: Sequence[int]) -> Array | None:
        """Return drawn rows × these features, of 0 and 1, unless each feature is a row."""
        return None

    def told(self, record: Record, name: Callable[[str, str], str]) -> Record:
        """Return the record with the features that are spoken of.

        ``name`` words a region, given its kind and its zone.
        """
        return record

    def text(self, schema: Schema) -> str | None:
        """Return the case, if it is a text that is edited as a whole."""
        return None

    def edit(self, snapshot: Snapshot, edits: Mapping[str, Any]) -> Edited:
        """Return what some edits make of a snapshot's case."""
        after = edited(snapshot, edits)
        assert snapshot.case is not None and after.case is not None
        return after if changed(snapshot.case.codes, after.case.codes) else None, None

    def fields(self, schema: Schema, effects: Callable[[], Effects], most: int) -> list[int]:
        """Return the positions of the features that the what-if panel has a field for."""
        usable = [i for i, feature in enumerate(schema.variables) if feature.used]
        return usable if len(usable) <= most else effects().strongest_first[:most]

    def source(self, record: ReasonsRecord, drawn: Sequence[Node]) -> Shading | None:
        """Return the input to show above the reasons, given the record as it is `told`."""
        return None

    def argument_heats(
        self, record: ReasonsRecord, inputs: Callable[[], Mapping[str, Array]]
    ) -> Mapping[str, Heat]:
        """Return a heat map of each argument. ``inputs`` gives what each gets from each feature."""
        return {}


class Sequences(Medium):
    """Rows whose values are steps in time."""

    named_features = has_rules = False

    def fields(self, schema: Schema, effects: Callable[[], Effects], most: int) -> list[int]:
        found = effects()
        steps = np.array([schema.series[position] for position in found.features], np.intp)
        # Of steps that matter alike, the later ones come first.
        order = np.argsort(abs(found.times).ravel(), kind="stable")[::-1]
        return list(map(int, steps.ravel()[order][:most]))

    def source(self, record: ReasonsRecord, drawn: Sequence[Node]) -> Shading | None:
        schema, effects, strips = record.schema, record.require_effects(), []
        features = schema.features
        for row in [node for node in drawn if isinstance(node, FeatureNode)][:_STRIPS]:
            steps = schema.series[row.position]
            means = np.array([features[step].mean for step in steps])
            usual = effects.usual[steps] if len(effects.usual) else means
            usual = np.where(np.isnan(usual), means, usual)
            values = record.case.codes[steps] if record.case else means
            times = effects.times[effects.features.index(row.position)]
            values, spread = (
                np.where(np.isnan(values), means, values),
                features[row.position].spread,
            )
            strips.append(Strip(row, values, usual, times, spread))
        return Shading(strips=strips) if strips else None


class Words(Medium):
    """One text, or all the texts of the data."""

    has_rules = same_features = False
    cloud_cards = share_features = True

    def game(
        self, snapshot: Snapshot, mixer: Mixer, target: int, samples: int | None
    ) -> Game | CorpusGame:
        if snapshot.case is None:
            return CorpusGame(snapshot, target)
        # The words of two texts count mostly together, so that their reasons take longer to settle.
        patience = 3 if SEPARATOR in self.text(snapshot.schema) else 1
        return SentenceGame(snapshot.predictor, mixer, target, samples, patience)

    def rows(self, schema: Schema, case: Case | None, features: Sequence[int]) -> Array | None:
        return None if schema.lumped is None else np.eye(schema.lumped, schema.lumped + 1)

    def fields(self, schema: Schema, effects: Callable[[], Effects], most: int) -> list[int]:
        return []

    def text(self, schema: Schema) -> str:
        return "".join(span.text for span in schema.spans)

    def edit(self, snapshot: Snapshot, edits: Mapping[str, Any]) -> Edited:
        text = rewritten(self.text(snapshot.schema), edits)
        return None, None if text == self.text(snapshot.schema) else text

    def source(self, record: ReasonsRecord, drawn: Sequence[Node]) -> Shading | None:
        return Shading(record.schema.spans) if record.schema.spans else None


class Pixels(Medium):
    """Rows that have a ``shape``."""

    named_features = has_rules = False

    def rows(self, schema: Schema, case: Case | None, features: Sequence[int]) -> Array:
        return np.array([np.isin(features, own) for own in regions(schema, case).values()], float)

    def fields(self, schema: Schema, effects: Callable[[], Effects], most: int) -> list[int]:
        return []

    def told(self, record: Record, name: Callable[[str, str], str]) -> Record:
        return by_region(record, name)

    def source(self, record: ReasonsRecord, drawn: Sequence[Node]) -> Shading:
        reasons = record.reasons
        assert isinstance(reasons, RegionReasons)
        effects = reasons.pixels.effects(record.target)
        assert effects is not None
        pixels, flows = effects.features, reasons.pixels.flows(record.target, record.most_groups)
        groups = (node for node in drawn if isinstance(node, GroupNode))
        columns = zip(groups, [*flows.values.T, flows.remainder], strict=False)
        thumbnails = {group.id: _heat(record, pixels, own) for group, own in columns}
        for row in (node for node in drawn if isinstance(node, FeatureNode)):
            # A row shows where its region is, in the colour of its side.
            inside = reasons.members[row.position - reasons.first, list(pixels)]
            heat = _heat(record, pixels, inside * np.sign(row.net or 0))
            thumbnails[row.id] = heat._replace(strength=0.8)
        own, inked = brightness(record.schema, record.case), ink(record.schema, record.case)
        own = own[..., :3] if own.shape[2] > 1 else own if inked is None else 1 - inked[..., None]
        return Shading((), own, _heat(record, pixels, effects.values[OUTPUT]), thumbnails)

    def argument_heats(
        self, record: ReasonsRecord, inputs: Callable[[], Mapping[str, Array]]
    ) -> Mapping[str, Heat]:
        if record.schema.has_components:
            return {}
        pixels = [i for i, feature in enumerate(record.schema.features) if feature.encoded]
        return {key: _heat(record, pixels, values) for key, values in inputs().items()}


def _heat(record: ReasonsRecord, pixels: Sequence[int], values: Array) -> Heat:
    schema, every = record.schema, np.zeros(len(record.schema.variables))
    every[list(pixels)] = values
    inked = ink(schema, record.case)
    darkness = 1 - brightness(schema, record.case).mean(2) if inked is None else inked
    return Heat(darkness, arranged(every, schema.shape).sum(2))


_MEDIA = {"columns": Medium(), "sequence": Sequences(), "words": Words(), "pixels": Pixels()}


def medium_of(schema: Schema) -> Medium:
    """Return what knows the kind of input that a schema describes."""
    return _MEDIA[schema.medium]
