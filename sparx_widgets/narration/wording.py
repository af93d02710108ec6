"""Fill templates, keeping track of which words name which node."""

import difflib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from string import Formatter
from typing import NamedTuple

from sparx_widgets.errors import OptionError, quoted
from sparx_widgets.narration.templates import TEMPLATES


class Span(NamedTuple):
    """A stretch of text, which may name a node."""

    text: str
    node: str | None = None


class Text(tuple[Span, ...]):
    """A phrase or some sentences."""

    def __str__(self) -> str:
        return "".join(span.text for span in self)


def mention(text: object, node: str | None) -> Text:
    """Return words that point at a node."""
    return Text([Span(str(text), node)])


def joined(parts: Iterable[Text], separator: str = " ") -> Text:
    """Join the parts that are not empty."""
    spans: list[Span] = []
    for part in filter(None, parts):
        spans += [Span(separator), *part] if spans else part
    return Text(spans)


@dataclass(frozen=True)
class Wording:
    """The templates in use. Calling it fills one; users' text is never read as a template."""

    overrides: Mapping[str, str] = field(default_factory=dict)
    kinds: tuple[str, ...] = ()
    """A template whose key starts with one of these is preferred, unless only the plain one is
    reworded. They name the kind of input and of output."""

    def __post_init__(self) -> None:
        if not isinstance(self.overrides, Mapping):
            raise OptionError("templates must map keys of sparx_widgets.TEMPLATES to new text.")
        known = {key: text for key, text in self.overrides.items() if key in TEMPLATES}
        for key in self.overrides.keys() - known.keys():
            # A translation may be older than this release, and its other templates still hold.
            close = difflib.get_close_matches(str(key), TEMPLATES, 1, 0)
            warnings.warn(
                f"There is no template {key!r}, so it is not used. The nearest is {close[0]!r}.",
                stacklevel=2,
            )
        object.__setattr__(self, "overrides", known)
        for key, template in self.overrides.items():
            _check(key, template)

    def __call__(self, key: str, /, **values: object) -> Text:
        spans: list[Span] = []
        known = self.overrides if key in self.overrides else TEMPLATES
        key = next((own for kind in self.kinds if (own := f"{kind}.{key}") in known), key)
        for literal, name, _, _ in Formatter().parse(self.overrides.get(key, TEMPLATES[key])):
            if literal:
                spans.append(Span(literal))
            if name is not None:
                value = values[name]
                spans += value if isinstance(value, Text) else [Span(str(value))]
        return Text(spans)

    def listing(self, items: Sequence[Text]) -> Text:
        """Return "a, b and c"."""
        if len(items) < 2:
            return joined(items)
        return self("list.two", first=joined(items[:-1], str(self("list.comma"))), last=items[-1])


def _check(key: str, template: object) -> None:
    """Refuse a template that could not be filled, before anything is drawn with it."""
    if not isinstance(template, str):
        raise OptionError(f"The template {key!r} must be text, not {quoted(template)}.")
    allowed = [f"{{{name}}}" for _, name, _, _ in Formatter().parse(TEMPLATES[key]) if name]
    try:
        fields = [part[1:] for part in Formatter().parse(template) if part[1] is not None]
    except ValueError as error:
        raise OptionError(
            f"The template {key!r} has a stray brace. Write {{{{ or }}}} for one."
        ) from error
    for name, spec, conversion in fields:
        written = f"{{{name}{f'!{conversion}' if conversion else ''}{f':{spec}' if spec else ''}}}"
        if written not in allowed:
            raise OptionError(
                f"The template {key!r} has the unknown placeholder {written}. It can use "
                f"{', '.join(dict.fromkeys(allowed)) or 'none'}."
            )
