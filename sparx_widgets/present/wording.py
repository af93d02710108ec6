"""Fill templates, keeping track of which words name which node."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from string import Formatter
from typing import NamedTuple

from sparx_widgets.present.templates import TEMPLATES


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

    def __call__(self, key: str, /, **values: object) -> Text:
        spans = []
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
