"""How the widgets declare their traits, and check new values."""

from collections.abc import Callable
from typing import Any, NoReturn

import traitlets

from sparx_widgets.arrays import plain
from sparx_widgets.errors import OptionError, SparxError, quoted
from sparx_widgets.options import Option


class RefusedError(OptionError, traitlets.TraitError):
    """traitlets undoes a batch of changes only for its own kind of error."""


class Checked(traitlets.Any):
    """A trait whose validator also sees None, which traitlets would otherwise let through."""

    allow_none = False


class _Briefly(traitlets.TraitType[Any, Any]):
    """traitlets would print a value of the wrong type in full, even a whole table."""

    def error(self, obj: Any, value: Any, *_: Any, **__: Any) -> NoReturn:
        raise RefusedError(f"{self.name} must be {self.info()}, not {quoted(value)}.")


class Dict(_Briefly, traitlets.Dict):
    """A trait that holds a dict."""


class List(_Briefly, traitlets.List):
    """A trait that holds a list."""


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
