"""The result of `explain_image`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets import options
from sparx_widgets.errors import OptionError
from sparx_widgets.inputs.image.pictures import to_uri
from sparx_widgets.methods.image.groups import Group
from sparx_widgets.methods.image.relevance import ImageRelevance
from sparx_widgets.render.payload import Json
from sparx_widgets.render.presenter import choice, plain_payload
from sparx_widgets.results.base import KEEP, Result
from sparx_widgets.text.image import ImageRecord, stage_image
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.wording import Wording

MOST_GROUPS = 10
_CLASSES_OFFERED = 20


@dataclass(frozen=True, eq=False, repr=False)
class ImageExplanation(Result):
    """A class's logit, shared out among parts of an image. It displays as the widget."""

    _record: ImageRecord
    _viewing: ImageRelevance | None = None
    _count: int = 0
    """How many groups were asked for. A small activation may have fewer."""

    @property
    def score(self) -> float:
        """The target's logit: the groups' strengths plus the remainder."""
        return self._record.grouped.score

    @property
    def groups(self) -> tuple[Group, ...]:
        """The arguments, from the strongest supporter to the strongest attacker."""
        return self._record.grouped.groups

    @property
    def remainder(self) -> float:
        """What the groups leave of the score: other units, and biases."""
        return self._record.grouped.remainder

    @property
    def grouping(self) -> str:
        """``"filters"`` or ``"nmf"``."""
        return self._record.grouped.grouping

    def with_options(
        self,
        *,
        target: Any = KEEP,
        grouping: str = KEEP,
        groups: int = KEEP,
        rule: str = KEEP,
        templates: Any = KEEP,
    ) -> "ImageExplanation":
        """Return this explanation with other options. The backbone does not run again."""
        record, now = self._record, self._record.grouped
        count = self._count if groups is KEEP else options.GROUPS(groups)
        if templates is not KEEP:
            record = replace(record, say=Wording(templates))
        wanted = (
            self._index if target is KEEP else record.outputs.index(target),
            now.grouping if grouping is KEEP else options.IMAGE_GROUPING(grouping),
            count,
            now.rule if rule is KEEP else options.RULE(rule),
        )
        if wanted != (self._index, now.grouping, self._count, now.rule):
            record = replace(record, grouped=self._live.grouped(*wanted))
        return replace(self, _record=record, _count=count)

    def compare_groupings(self) -> pd.DataFrame:
        """Return how faithful each grouping is, by removing its groups one at a time.

        ``removal_error`` is ‖strength − true effect‖ / ‖true effect‖ over the groups, and
        ``explained`` is their summed strength as a share of the score.
        """
        results = {
            name: self.with_options(grouping=name)._record.grouped
            for name in options.IMAGE_GROUPING.choices
        }
        rows = [
            (
                each.removal_error,
                1 - each.remainder / (each.score or 1.0),
                each.reconstruction_error or np.nan,
            )
            for each in results.values()
        ]
        columns = ["removal_error", "explained", "reconstruction_error"]
        return pd.DataFrame(rows, pd.Index(list(results), name="grouping"), columns)

    def visualise(
        self, steps: int = 128, progress: Callable[[float], None] | None = None
    ) -> "ImageExplanation":
        """Return this explanation with a picture of what each group looks for.

        Each step runs the backbone forwards and backwards, so this takes a while. ``progress``
        is called with the share that is done; by default a progress bar shows it.
        """
        from tqdm.auto import tqdm

        from sparx_widgets.methods.image.icons import visualise

        steps, directions = (
            options.STEPS(steps),
            np.array([g.direction for g in self.groups]),
        )
        with tqdm(total=steps, desc="Feature visualisation", disable=progress is not None) as bar:
            icons = visualise(
                self._live.classifier, directions, steps, progress or (lambda _: bar.update())
            )
        return self._with_icons([to_uri(icon) for icon in icons])

    def _with_icons(self, icons: Sequence[str]) -> "ImageExplanation":
        groups = tuple(replace(g, icon=icon) for g, icon in zip(self.groups, icons, strict=True))
        grouped = replace(self._record.grouped, groups=groups)
        return replace(self, _record=replace(self._record, grouped=grouped))

    @property
    def _pictures(self) -> str:
        return "icons" if self.groups[0].icon else "masks"

    @property
    def _index(self) -> int:
        return self._record.grouped.target

    @property
    def _live(self) -> ImageRelevance:
        if self._viewing is None:
            raise OptionError("This was loaded from a file. Call explain_image to change it.")
        return self._viewing

    @cached_property
    def _narrative(self) -> Narrative:
        return stage_image(self._record)

    def _payload(self, share: float, *, live: bool) -> Json:
        record, say = self._record, self._record.say
        choices = [
            choice(say, "grouping", self.grouping, options.IMAGE_GROUPING.choices),
            choice(say, "pictures", self._pictures, ("masks", "icons")),
        ]
        controls = {
            "size": len(self.groups),
            "sizeTrait": "groups",
            "largest": MOST_GROUPS,
            "choices": choices,
        }
        fixed = "" if live and self._viewing else "ui.needs_kernel"
        payload = plain_payload(self._narrative, 1.0, record.outputs, self._index, controls, fixed)
        likeliest = np.argsort(-record.logits, kind="stable")[:_CLASSES_OFFERED].tolist()
        offered = list(dict.fromkeys([*likeliest, self._index]))
        targets = [payload["controls"]["targets"][index] for index in offered]
        payload["controls"] |= {"targets": targets, "target": offered.index(self._index)}
        return payload

    def _ipython_display_(self) -> None:
        from sparx_widgets.widgets.image import ImageWidget

        ImageWidget(self)._ipython_display_()
