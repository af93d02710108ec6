"""Let a widget be freed once neither Python nor a browser has it.

ipywidgets keeps every widget until it is closed, and ours hold their samples.
"""

import weakref
from typing import Any

import ipywidgets

ON_SCREEN: set[Any] = set()
"""The widgets that a browser shows, or is about to."""


def hold_weakly(widget: Any) -> None:
    """Replace the references that ipywidgets and the kernel have to a widget by weak ones."""
    if widget.comm is None:
        return
    module = ipywidgets.widgets.widget
    registry = module._instances if hasattr(module, "_instances") else module.Widget.widgets  # noqa: SLF001
    registry[widget.model_id] = weakref.proxy(widget)
    handle = weakref.WeakMethod(widget._handle_msg)  # noqa: SLF001
    widget.comm.on_msg(lambda message: (handle() or (lambda _: None))(message))
