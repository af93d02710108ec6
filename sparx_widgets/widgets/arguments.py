"""Turn the arguments of a widget into the explanation that it opens on."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sparx_widgets.errors import OptionError, guess, listing
from sparx_widgets.results.base import Result


def first_explanation(
    widget: str,
    kind: type,
    compute: Callable[..., Any],
    arguments: tuple[Any, ...],
    options: Mapping[str, Any],
    request: Sequence[str],
    views: Sequence[str],
) -> Any:
    """Return the first of the ``arguments`` if it is of this ``kind``, or else ``compute`` one.

    ``request`` and ``views`` name the widget's traits that change the explanation, and that do not.
    """
    own = list(inspect.signature(compute).parameters)[len(arguments) :]
    keywords = list(dict.fromkeys([*own, *request, *views]))
    if unknown := [name for name in options if name not in keywords]:
        raise TypeError(
            f"{widget} got the unknown keyword {listing(unknown)}. "
            f"{guess(unknown[0], keywords)}It takes {listing(keywords, 40)}."
        )
    changes = {name: options[name] for name in request if options.get(name) is not None}
    explanation, *rest = arguments
    if not isinstance(explanation, Result):
        explanation = compute(*arguments, **{n: options[n] for n in own if n in options})
        if "target" in changes:
            # It may have named a head, which ``compute`` has chosen by now.
            changes["target"] = explanation.target
        changes.pop("layer", None)
        changes.pop("task", None)
    elif not isinstance(explanation, kind):
        raise OptionError(
            f"A {type(explanation).__name__} has a widget of its own. Display it as it is."
        )
    elif options.keys() - {*request, *views} or any(each is not None for each in rest):
        raise OptionError(
            f"An explanation is already computed, so only {listing(request)} can still "
            "change. Pass the model to use the other arguments."
        )
    return explanation.with_options(**changes) if changes else explanation
