"""The image widget."""

from collections.abc import Mapping
from typing import Any

import ipywidgets

from sparx_widgets.api import explain_image
from sparx_widgets.options import IMAGE_GROUPING, PICTURES
from sparx_widgets.results.image import ImageExplanation
from sparx_widgets.widgets.display import Beside
from sparx_widgets.widgets.explanation import ExplanationWidget
from sparx_widgets.widgets.jobs import Job
from sparx_widgets.widgets.traits import checked_as, synced


class ImageWidget(ExplanationWidget[ImageExplanation]):
    """Show which parts of an image support and attack a class.

    It takes the arguments of `explain_image`, or an `ImageExplanation`. The options ``target``,
    ``rule``, ``grouping`` and ``groups`` are traits. Setting ``pictures`` from ``"masks"`` to
    ``"icons"`` runs feature visualisation.
    """

    _REQUEST = ("target", "rule", "grouping", "groups", "pictures", "templates")
    rule, grouping, groups, pictures = (synced() for _ in range(4))
    _check_pictures = checked_as("pictures", PICTURES)

    def __init__(self, model: Any, image: Any = None, **options: Any) -> None:
        super().__init__(ImageExplanation, explain_image, (model, image), options)

    def _take_up(self, asked: Mapping[str, Any]) -> Job | None:
        if asked.get("pictures") != "icons":
            return super()._take_up(asked)
        masks = self._revised({**asked, "pictures": "masks"})
        return Job(
            masks.presenter.icon_steps(), lambda: masks.visualise(progress=lambda _: None), asked
        )

    def side_by_side(self) -> ipywidgets.Box:
        """Return both groupings of this image, which keep to the same class."""
        show = ["verdict", "target", "size"]
        pair = [
            ImageWidget(self._explanation, grouping=name, show=show)
            for name in IMAGE_GROUPING.choices
        ]
        ipywidgets.link((pair[0], "target"), (pair[1], "target"))
        say = self._explanation.presenter.say
        return Beside(
            pair, 560, [str(say(f"ui.grouping.{name}")) for name in IMAGE_GROUPING.choices]
        )
