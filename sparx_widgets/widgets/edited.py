"""Keep what a reader has done to a graph's debate while another graph is on the screen."""

from sparx_widgets.qaf.building import PlainDebate


def _key(own: PlainDebate) -> str:
    """Labels are left out, since a graph stays the same when an argument is renamed."""
    return repr([[each | {"label": ""} for each in own["arguments"]], own["relations"]])


class EditedDebates:
    """The edited debate of each graph that has one."""

    def __init__(self) -> None:
        self._kept: dict[str, PlainDebate | None] = {}

    def turn(
        self, left: PlainDebate | None, edited: PlainDebate | None, now: PlainDebate | None
    ) -> PlainDebate | None:
        """Keep the edits of the debate that is ``left``, and return those of the next, if any."""
        if left and edited:
            self._kept[_key(left)] = edited
        if not (now and (found := self._kept.get(_key(now)))):
            return None
        labels = {each["id"]: each["label"] for each in now["arguments"]}
        arguments = [each | {"label": labels.get(each["id"], "")} for each in found["arguments"]]
        return found | {"arguments": arguments}
