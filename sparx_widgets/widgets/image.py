"""The image widget."""

from collections.abc import Mapping
from typing import Any

import ipywidgets

from sparx_widgets.api import explain_image
from sparx_widgets.options import IMAGE_GROUPING, PICTURES
from sparx_widgets.results.image import ImageExplanation
from sparx_widgets.widgets.base import DebateWidget, checked_as, synced
from sparx_widgets.widgets.display import Beside


class ImageWidget(DebateWidget[ImageExplanation]):
    """Show which parts of an image support and attack a class.

    It takes the arguments of `explain_image`, or an `ImageExplanation`. The options ``target``,
    ``grouping`` and ``groups`` are traits. Setting ``pictures`` from ``"masks"`` to ``"icons"``
    runs feature visualisation.
    """

    _REQUEST = ("target", "grouping", "groups", "pictures", "templates")
    grouping, groups, pictures, _progress = synced(), synced(), synced(), synced()
    _check_pictures = checked_as("pictures", PICTURES)

    def __init__(self, model: Any, image: Any = None, **options: Any) -> None:
        pictures = options.pop("pictures", None)
        super().__init__(ImageExplanation, explain_image, (model, image), options)
        self.pictures = pictures or self.pictures

    def side_by_side(self) -> ipywidgets.Box:
        """Return both groupings of this image, which keep to the same class."""
        show = ["verdict", "target", "size"]
        pair = [
            ImageWidget(self._explanation, grouping=name, show=show)
            for name in IMAGE_GROUPING.choices
        ]
        ipywidgets.link((pair[0], "target"), (pair[1], "target"))
        return Beside(pair, 560)

    def _revised(self, asked: Mapping[str, Any]) -> ImageExplanation:
        if asked.get("pictures") != "icons":
            return super()._revised(asked)
        try:
            return super()._revised({**asked, "pictures": "masks"}).visualise(progress=self._report)
        finally:
            self._progress = None

    def _report(self, share: float) -> None:
        self._progress = share
