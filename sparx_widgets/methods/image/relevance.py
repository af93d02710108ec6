"""One pass of an image classifier, explained for any class and grouping."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.media.data_uris import SIDE, to_uri
from sparx_widgets.methods.image.groups import Factors, Group, factorise, strongest_filters
from sparx_widgets.threads import one_thread

if TYPE_CHECKING:
    from sparx_widgets.media.photo import Photo
    from sparx_widgets.neurons.readers.vision import SplitClassifier


@dataclass(frozen=True, eq=False)
class ImageGroups:
    """A class's logit, shared out among groups."""

    target: int
    grouping: str
    rule: str
    score: float
    groups: tuple[Group, ...]
    reconstruction_error: float | None
    rule_error: float | None = None
    """The `removal_error` of the relevance, if the measured effects replaced it as the strengths.

    That happens when relevance gives an NMF factor the opposite sign to its effect.
    """

    @property
    def contradicted(self) -> list[Group]:
        """The groups whose removal moves the score the other way than their strength says."""
        floor = 0.02 * max(max(abs(g.strength), abs(g.effect)) for g in self.groups)
        opposed = (g for g in self.groups if g.strength * g.effect < 0)
        return [g for g in opposed if max(abs(g.strength), abs(g.effect)) > floor]

    @property
    def remainder(self) -> float:
        """What the groups leave of the score."""
        return self.score - sum(group.strength for group in self.groups)

    @property
    def removal_error(self) -> float:
        """‖strength − effect‖ / ‖effect‖ over the groups."""
        return _error(*np.array([(group.strength, group.effect) for group in self.groups]).T)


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
        score, opposed = float(self.classifier.logits[target]), strengths * effects < 0
        # The paper does not say how to give relevance to a factor, and a factor can collect much of
        # the bias. If that gives any the wrong sign, the effects of removal are used instead.
        error = _error(strengths, effects) if grouping == "nmf" and opposed.any() else None
        strengths = strengths if error is None else effects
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
        return ImageGroups(target, grouping, rule, score, groups, factors.error, error)


def _error(told: Array, true: Array) -> float:
    return float(np.linalg.norm(told - true)) / max(float(np.linalg.norm(true)), 1e-9)


def _scaled(values: Array) -> Array:
    """Return a map from 0 to 1, no finer than the photo is shown."""
    if max(values.shape) > SIDE:
        picture = Image.fromarray(values.astype(np.float32))
        picture.thumbnail((SIDE, SIDE), Image.Resampling.BOX)
        values = np.asarray(picture, dtype=float)
    return frozen((values / (values.max() or 1.0)).round(6))
