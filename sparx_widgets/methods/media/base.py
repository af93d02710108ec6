"""What differs between kinds of input, with the answers for a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sparx_widgets.arrays import Array
from sparx_widgets.data.edits import changed, edited
from sparx_widgets.data.mixing import Mixer
from sparx_widgets.data.schema import Case, Passage, Schema
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.reasons.effects import Effects
from sparx_widgets.methods.reasons.record import ReasonsRecord, Record
from sparx_widgets.methods.reasons.shapley import Game
from sparx_widgets.methods.reasons.text_games import CorpusGame
from sparx_widgets.qaf.graph import Node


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


@dataclass(frozen=True, eq=False)
class Source:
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

    def edit(
        self, snapshot: Snapshot, edits: Mapping[str, Any]
    ) -> tuple[Snapshot | None, str | None]:
        """Return the snapshot of the edited case or else the new text, if anything changes."""
        after = edited(snapshot, edits)
        assert snapshot.case is not None and after.case is not None
        return after if changed(snapshot.case.codes, after.case.codes) else None, None

    def fields(self, schema: Schema, effects: Callable[[], Effects], most: int) -> list[int]:
        """Return the positions of the features that the what-if panel has a field for."""
        usable = [i for i, feature in enumerate(schema.variables) if feature.used]
        return usable if len(usable) <= most else effects().strongest_first[:most]

    def source(self, record: ReasonsRecord, drawn: Sequence[Node]) -> Source | None:
        """Return the input to show above the reasons, given the record as it is `told`."""
        return None

    def argument_heats(
        self, record: ReasonsRecord, inputs: Callable[[], Mapping[str, Array]]
    ) -> Mapping[str, Heat]:
        """Return a heat map of each argument. ``inputs`` gives what each gets from each feature."""
        return {}
