"""What a widget sends to the browser, and the messages that it gets from there."""

import base64
import json
import zlib


def payload(widget):
    """Return all that is drawn."""
    return json.loads(zlib.decompress(base64.b64decode(sent(widget, "payload"))))


def sent(widget, name):
    """Return a part of the state that only the browser reads, such as the ``"editor"``."""
    return widget.get_state(f"_{name}")[f"_{name}"]


def receive(widget, message):
    """Hand the widget a message, as ipywidgets does when a browser has sent one."""
    widget._handle_custom_msg(message, [])


def scores(explanation):
    """Return the whole graph with weight × strength on its edges, whatever the screen shows."""
    whole = explanation.presenter.narrative.graph.whole
    return getattr(whole, "scores", whole)
