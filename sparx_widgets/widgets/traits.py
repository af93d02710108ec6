"""How the widgets declare their traits, and check new values."""

from collections.abc import Callable
from typing import Any

import traitlets

from sparx_widgets.arrays import plain
from sparx_widgets.errors import OptionError, SparxError
from sparx_widgets.options import Option


class RefusedError(OptionError, traitlets.TraitError):
    """traitlets undoes a batch of changes only for its own kind of error."""


class Checked(traitlets.Any):
    """A trait whose validator also sees None, which traitlets would otherwise let through."""

    allow_none = False


def checks(name: str) -> Callable[[Callable[[Any, Any], Any]], Any]:
    """Register a method, which takes and returns a value, as the validator of a trait."""

    def register(check: Callable[[Any, Any], Any]) -> Any:
        def validator(widget: Any, proposal: Any) -> Any:
            try:
                return check(widget, proposal.value)
            except SparxError as error:
                raise RefusedError(str(error)) from None

        return traitlets.validate(name)(validator)

    return register


def checked_as(name: str, option: Option, kind: Callable[[Any], Any] = plain) -> Any:
    """Return the validator of a trait that is an option, and is kept as this ``kind``."""
    return checks(name)(lambda _, value: kind(option(value)))


def synced(default: Any = None) -> Any:
    """Return a trait that the front end sees."""
    return traitlets.Any(default).tag(sync=True)
