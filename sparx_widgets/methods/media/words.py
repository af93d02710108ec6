"""Texts. Each has its own words for features, and is compared with having none of them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.data.mixing import Mixer
from sparx_widgets.data.schema import Case, Schema
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.media.text_snapshot import rewritten
from sparx_widgets.methods.media.base import Medium, Source
from sparx_widgets.methods.reasons.effects import Effects
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.reasons.shapley import Game
from sparx_widgets.methods.reasons.text_games import CorpusGame, SentenceGame
from sparx_widgets.models.pairs import SEPARATOR
from sparx_widgets.qaf.graph import Node


class Words(Medium):
    """One text, or all the texts of the data."""

    has_rules = False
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

    def edit(self, snapshot: Snapshot, edits: Mapping[str, Any]) -> tuple[None, str | None]:
        text = rewritten(self.text(snapshot.schema), edits)
        return None, None if text == self.text(snapshot.schema) else text

    def source(self, record: ReasonsRecord, drawn: Sequence[Node]) -> Source | None:
        return Source(record.schema.spans) if record.schema.spans else None
