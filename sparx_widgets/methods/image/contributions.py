"""Read the groups of an image as an argument graph."""

from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.methods.image.relevance import ImageGroups
from sparx_widgets.models.outputs import Outputs
from sparx_widgets.neurons.head import Head
from sparx_widgets.qaf.graph import ArgumentGraph, terms_of
from sparx_widgets.qaf.nodes import OUTCOME, OthersNode, OutcomeNode, PictureNode

REST = "others-0"


@dataclass(frozen=True, eq=False)
class ImageRecord:
    """Everything that the explanation of an image is made from."""

    grouped: ImageGroups
    photo: str
    logits: Array
    exclusive: bool
    outputs: Outputs
    regression: bool = False
    guessed: bool = False
    """Whether a note must say how the outputs are read, since the model does not tell."""

    @property
    def target(self) -> int:
        """The class that is argued about."""
        return self.grouped.target

    @property
    def pictures(self) -> str:
        """Whether the groups are shown by their ``"masks"`` or by ``"icons"``."""
        return "icons" if self.grouped.groups[0].icon else "masks"

    @property
    def predictions(self) -> Array:
        """The model's probability for each class, or its values."""
        if self.regression:
            return self.logits
        return Head("softmax" if self.exclusive else "multilabel")(self.logits)


def image_graph(grouped: ImageGroups) -> ArgumentGraph:
    """Let each group, and what they leave over, support or attack the score."""
    nodes = [PictureNode(f"group-{g.number}", g.strength, icon=g.icon) for g in grouped.groups]
    layer = (*nodes, OthersNode(REST, grouped.remainder))
    edges = np.array([[node.strength for node in layer]], dtype=float)
    outcome = OutcomeNode(OUTCOME, grouped.score, drivers=tuple(terms_of(layer, edges[0])))
    return ArgumentGraph((layer, (outcome,)), (edges,), np.sign(edges[0]), edges, True)
