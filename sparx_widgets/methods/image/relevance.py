"""One pass of an image classifier, explained for any class and grouping."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.inputs.image.pictures import to_uri
from sparx_widgets.methods.image.groups import Factors, Group, factorise, strongest_filters
from sparx_widgets.threads import one_thread

if TYPE_CHECKING:
    from sparx_widgets.inputs.image.photos import Photo
    from sparx_widgets.network.readers.vision import SplitClassifier


@dataclass(frozen=True, eq=False)
class ImageGroups:
    """A class's logit, shared out among groups."""

    target: int
    grouping: str
    rule: str
    score: float
    groups: tuple[Group, ...]
    reconstruction_error: float | None

    @property
    def remainder(self) -> float:
        """What the groups leave of the score."""
        return self.score - sum(group.strength for group in self.groups)

    @property
    def removal_error(self) -> float:
        """‖strength − effect‖ / ‖effect‖ over the groups."""
        told, true = np.array([(group.strength, group.effect) for group in self.groups]).T
        return float(np.linalg.norm(told - true)) / max(float(np.linalg.norm(true)), 1e-9)


class ImageRelevance:
    """Keeps the activation and its factors, so that the backbone never runs again."""

    def __init__(self, classifier: "SplitClassifier", photo: "Photo") -> None:
        self.classifier, self.photo = classifier, photo
        self._factors: dict[int, Factors] = {}
        self.icons: dict[tuple[bytes, int], str] = {}
        """The pictures that have been made, by direction and number of steps."""

    def draw_icons(self, groups: Sequence[Group], steps: int) -> Iterator[float]:
        """Add the `icons` that these groups lack, and yield the share that is done."""
        from sparx_widgets.methods.image.icons import visualise

        missing = [g.direction for g in groups if (g.direction.tobytes(), steps) not in self.icons]
        if missing:
            pictures = yield from visualise(self.classifier, self.photo, np.array(missing), steps)
            for direction, picture in zip(missing, pictures, strict=True):
                self.icons[direction.tobytes(), steps] = to_uri(picture)

    def grouped(self, target: int, grouping: str, count: int, rule: str) -> ImageGroups:
        """Return the groups, from the strongest supporter to the strongest attacker."""
        from sparx_widgets.methods.image import head

        activations = head.activation_array(self.classifier)
        relevance = head.head_relevance(self.classifier, target, rule)
        if grouping == "nmf" and count not in self._factors:
            with one_thread():
                self._factors[count] = factorise(activations, count)
        factors = (
            self._factors[count]
            if grouping == "nmf"
            else strongest_filters(activations, relevance, count)
        )
        strengths = np.einsum("gchw,chw->g", factors.shares, relevance)
        effects = head.removal_effects(self.classifier, target, factors.shares)
        groups = tuple(
            Group(
                factors.numbers[g],
                float(strengths[g]),
                float(effects[g]),
                _scaled(factors.maps[g]),
                frozen(factors.directions[g]),
            )
            for g in np.argsort(-strengths, kind="stable")
        )
        return ImageGroups(
            target, grouping, rule, float(self.classifier.logits[target]), groups, factors.error
        )


def _scaled(values: Array) -> Array:
    return frozen(values / (values.max() or 1.0))
