"""The image widget."""

from typing import Any

import ipywidgets
import traitlets

from sparx_widgets import options
from sparx_widgets.api import explain_image
from sparx_widgets.errors import OptionError
from sparx_widgets.render.payload import Json
from sparx_widgets.results.image import ImageExplanation
from sparx_widgets.widgets.base import DebateWidget, checks
from sparx_widgets.widgets.display import Beside


class ImageWidget(DebateWidget[ImageExplanation]):
    """Show which parts of an image support and attack a class.

    It takes the arguments of `explain_image`, or an `ImageExplanation`. The options ``target``,
    ``grouping`` and ``groups`` are traits. Setting ``pictures`` from ``"masks"`` to ``"icons"``
    runs feature visualisation.
    """

    _REQUEST = ("target", "grouping", "groups", "pictures", "templates")
    grouping: Any = traitlets.Any().tag(sync=True)
    groups: Any = traitlets.Any().tag(sync=True)
    pictures: Any = traitlets.Any().tag(sync=True)
    _progress: Any = traitlets.Any(None).tag(sync=True)

    def __init__(self, model: Any, image: Any = None, **options: Any) -> None:
        pictures = options.pop("pictures", None)
        super().__init__(ImageExplanation, explain_image, (model, image), options)
        self.pictures = pictures or self.pictures

    def side_by_side(self) -> ipywidgets.Box:
        """Return both groupings of this image, which keep to the same class."""
        show = ["verdict", "target", "size"]
        pair = [
            ImageWidget(self._explanation, grouping=name, show=show)
            for name in options.IMAGE_GROUPING.choices
        ]
        ipywidgets.link((pair[0], "target"), (pair[1], "target"))
        return Beside(pair, 560)

    def _shown(self) -> Json:
        explanation = self._explanation
        own = {"grouping": explanation.grouping, "groups": len(explanation.groups)}
        return super()._shown() | own | {"pictures": explanation._pictures}

    def _revised(self, asked: Json) -> ImageExplanation:
        options = {name: value for name, value in asked.items() if name != "pictures"}
        explanation = self._explanation.with_options(**options)
        if asked.get("pictures") == "masks":
            return explanation._with_icons([""] * len(explanation.groups))
        if asked.get("pictures") != "icons":
            return explanation
        try:
            return explanation.visualise(progress=self._report)
        finally:
            self._progress = None

    def _report(self, share: float) -> None:
        self._progress = share

    @checks("pictures")
    def _check_pictures(self, proposal: Any) -> str:
        if proposal.value not in ("masks", "icons"):
            raise OptionError(f"pictures must be 'masks' or 'icons', not {proposal.value!r}.")
        return str(proposal.value)
