"""The result of `explain_image`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.errors import OptionError
from sparx_widgets.frontend.presenter import ImagePresenter
from sparx_widgets.methods.image.contributions import ImageRecord
from sparx_widgets.methods.image.groups import Group
from sparx_widgets.methods.image.relevance import ImageRelevance
from sparx_widgets.options import GROUPS, IMAGE_GROUPING, PICTURES, RULE, STEPS
from sparx_widgets.results.base import Result


@dataclass(frozen=True, eq=False, repr=False)
class ImageExplanation(Result):
    """A class's logit, shared out among parts of an image. It displays as the widget."""

    _record: ImageRecord
    _relevance: ImageRelevance | None = None
    _count: int = 0
    """How many groups were asked for. A small activation may have fewer."""

    @cached_property
    def presenter(self) -> ImagePresenter:
        return ImagePresenter(self._record, self._say, self._relevance)

    @property
    def options(self) -> dict[str, Any]:
        own = {
            "rule": self._record.grouped.rule,
            "grouping": self.grouping,
            "groups": len(self.groups),
        }
        return super().options | own | {"pictures": self._record.pictures}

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

    def with_options(self, **changes: Any) -> "ImageExplanation":
        """Return this explanation with other `options`. The backbone does not run again."""
        record, now = self._record, self._record.grouped
        given = self._options_with(
            changes, self.options | {"groups": self._count or len(now.groups)}
        )
        grouping, rule = IMAGE_GROUPING(given["grouping"]), RULE(given["rule"])
        wanted = record.outputs.index(given["target"]), grouping, GROUPS(given["groups"]), rule
        if wanted != (now.target, now.grouping, self._count or len(now.groups), now.rule):
            record = replace(record, grouped=self._live.grouped(*wanted))
        result = replace(self, _record=record, _count=wanted[2], _say=self._wording(changes))
        if (pictures := PICTURES(changes.get("pictures", record.pictures))) == record.pictures:
            return result
        return (
            result.visualise()
            if pictures == "icons"
            else result._with_icons([""] * len(result.groups))
        )

    def compare_groupings(self) -> pd.DataFrame:
        """Return how faithful each grouping is, by removing its groups one at a time.

        ``removal_error`` is ‖relevance − true effect‖ / ‖true effect‖ over the groups, and
        ``explained`` is their summed strength as a share of the score.
        """
        results = {
            name: self.with_options(grouping=name)._record.grouped
            for name in IMAGE_GROUPING.choices
        }
        rows = [
            (
                each.rule_error or each.removal_error,
                1 - each.remainder / (each.score or 1.0),
                each.reconstruction_error or np.nan,
            )
            for each in results.values()
        ]
        columns = ["removal_error", "explained", "reconstruction_error"]
        return pd.DataFrame(rows, pd.Index(list(results), name="grouping"), columns)

    def visualise(
        self, steps: int = STEPS.default, progress: Callable[[float], None] | None = None
    ) -> "ImageExplanation":
        """Return this explanation with a picture of what each group looks for.

        Each step runs the backbone forwards and backwards, so this takes a while the first time.
        ``progress`` is called with the share that is done; by default a progress bar shows it.
        """
        from tqdm.auto import tqdm

        steps, live = STEPS(steps), self._live
        with tqdm(total=steps, desc="Feature visualisation", disable=progress is not None) as bar:
            for share in live.draw_icons(self.groups, steps):
                (progress or (lambda _: bar.update()))(share)
        return self._with_icons([live.icons[g.direction.tobytes(), steps] for g in self.groups])

    def _with_icons(self, icons: Sequence[str]) -> "ImageExplanation":
        groups = tuple(replace(g, icon=icon) for g, icon in zip(self.groups, icons, strict=True))
        grouped = replace(self._record.grouped, groups=groups)
        return replace(self, _record=replace(self._record, grouped=grouped))

    @property
    def _live(self) -> ImageRelevance:
        if self._relevance is None:
            raise OptionError("This was loaded from a file. Call explain_image to change it.")
        return self._relevance
