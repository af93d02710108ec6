"""The image widget."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import ipywidgets

from sparx_widgets.api import explain_image
from sparx_widgets.options import IMAGE_GROUPING, PICTURES
from sparx_widgets.results.image import ImageExplanation
from sparx_widgets.widgets.base import DebateWidget, checked_as, synced
from sparx_widgets.widgets.display import Beside

_STEPS_PER_TURN = 2


class ImageWidget(DebateWidget[ImageExplanation]):
    """Show which parts of an image support and attack a class.

    It takes the arguments of `explain_image`, or an `ImageExplanation`. The options ``target``,
    ``rule``, ``grouping`` and ``groups`` are traits. Setting ``pictures`` from ``"masks"`` to
    ``"icons"`` runs feature visualisation.
    """

    _REQUEST = ("target", "rule", "grouping", "groups", "pictures", "templates")
    rule, grouping, groups, pictures, _progress = (synced() for _ in range(5))
    _drawing: Iterator[float] | None = None
    _check_pictures = checked_as("pictures", PICTURES)

    def __init__(self, model: Any, image: Any = None, **options: Any) -> None:
        pictures = options.pop("pictures", None)
        super().__init__(ImageExplanation, explain_image, (model, image), options)
        self.pictures = pictures or self.pictures
        self.on_msg(self._advance)

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Take changes from the browser. Its pictures are made in turns, so that it can cancel."""
        changes = dict(sync_data)
        if self._drawing and changes.keys() & set(self._REQUEST):
            self._stop_drawing()
        begin = self.pictures == "masks" and changes.get("pictures") == "icons"
        super().set_state(changes | {"pictures": "masks"} if begin else changes)
        if begin:
            self._drawing, self._progress = self._explanation.presenter.icon_steps(), 0.0
            self._advance(self, "advance", None)

    def _advance(self, widget: Any, message: Any, buffers: Any) -> None:
        if message != "advance" or self._drawing is None:
            return
        try:
            if done := list(islice(self._drawing, _STEPS_PER_TURN)):
                self._progress = done[-1]
            else:
                self._drawing, self.pictures = None, "icons"
        except BaseException as error:
            self._stop_drawing()
            self._fail(error)

    def _stop_drawing(self) -> None:
        self._drawing = self._progress = None
        self.send_state("pictures")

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

    def _revised(self, asked: Mapping[str, Any]) -> ImageExplanation:
        if asked.get("pictures") != "icons":
            return super()._revised(asked)
        try:
            return super()._revised({**asked, "pictures": "masks"}).visualise(progress=self._report)
        finally:
            self._progress = None

    def _report(self, share: float) -> None:
        self._progress = share
