"""What Python and the front end tell each other. ``js/src/protocol.ts`` is generated from this."""

from typing import Literal, NotRequired, TypedDict

from sparx_widgets.graph.arguments import Kind
from sparx_widgets.options import Part

Value = str | float | bool | None
Scope = Literal["local", "global"]
Panel = Literal["", "what_if", "changes"]


class Word(TypedDict):
    """``size`` is its magnitude, as a share of the largest. It may take neither side."""

    text: str
    amount: str
    supports: bool | None
    size: float
    inner: "list[Word]"


class Cloud(TypedDict):
    title: NotRequired[str]
    words: list[Word]
    rest: str


class Driver(TypedDict):
    text: str
    supports: bool


class GraphNode(TypedDict):
    """The ``size`` of a ``picture`` is its side, as a share of the largest."""

    id: str
    kind: Kind
    label: str
    title: str
    emphasis: NotRequired[str]
    value: NotRequired[str]
    silent: NotRequired[bool]
    drivers: NotRequired[list[Driver]]
    cloud: NotRequired[Cloud]
    picture: NotRequired[str]
    icon: NotRequired[str]
    size: NotRequired[float]
    supports: NotRequired[bool]


class Link(TypedDict):
    """``stop`` is the first setting of the link filter at which it shows."""

    source: str
    target: str
    supports: bool
    width: float
    stop: int
    title: str


class Stop(TypedDict):
    """A setting of the link filter, with what it hides in either view."""

    share: float
    graph: str
    clouds: str


class Step(TypedDict):
    """Each span is some text, and then the node that it names, if any."""

    title: str
    spans: list[list[str]]
    about: str | None
    nodes: list[str]
    counter: NotRequired[str]


class Answer(TypedDict):
    """``leadsTo`` is the node that the next question is about."""

    step: Step
    table: list[list[str]]
    leadsTo: str | None


class Verdict(TypedDict):
    name: str
    model: str
    aside: str
    trust: str
    context: str
    faithful: bool
    warnings: list[str]
    notes: list[str]


class Request(TypedDict, total=False):
    """The traits that make Python recompute."""

    clusters: int | list[int] | None
    target: Value
    scope: Scope
    row: int | None
    edits: dict[str, Value]
    names: dict[str, str]
    groups: int
    rule: str
    grouping: str
    pictures: str


class Choice(TypedDict):
    """A row of buttons that sets a trait."""

    trait: str
    name: str
    value: str
    options: dict[str, str]


class Target(TypedDict):
    value: Value
    name: str


class Controls(TypedDict):
    """``missing`` says why a scope, or what needs the model or Python, is out of reach."""

    size: int
    sizeLabel: str
    sizeTrait: Literal["clusters", "groups"]
    largest: int
    choices: list[Choice]
    targets: list[Target]
    target: int
    scope: Scope | None
    missing: dict[str, str]


class Topic(TypedDict):
    """The questions to offer about a node."""

    title: str
    questions: list[str]


class Payload(TypedDict):
    """All that is drawn. While the traits differ from those ``answered``, Python is busy."""

    answered: Request
    verdict: Verdict
    headings: list[str]
    layers: list[list[GraphNode]]
    links: list[Link]
    stops: list[Stop]
    featureCloud: Cloud
    story: list[Step]
    asides: list[Step]
    photo: str
    controls: Controls
    labels: dict[str, str]
    questions: dict[str, str]
    topics: dict[str, Topic]


class Point(TypedDict):
    size: int
    height: float
    faithful: bool
    title: str


class Curve(TypedDict):
    """Faithfulness against size. ``enough`` is a height, and ``missing`` a count of points."""

    points: list[Point]
    enough: float
    missing: int
    cheap: bool


class Field(TypedDict):
    name: str
    value: Value
    was: str
    edited: bool
    options: list[str] | None


class Suggestion(TypedDict):
    text: str
    edits: dict[str, Value]


class Rows(TypedDict):
    """The neighbours of a row of the data, and whether there is an x of the user's to return to."""

    previous: int
    next: int
    own: bool


class Editor(TypedDict):
    """The what-if panel, as it is for this ``panel`` and these ``locked`` features."""

    panel: Panel
    locked: list[str]
    fields: list[Field]
    more: str
    rows: Rows | None
    changes: list[Suggestion]
    remark: str


class Traits(Request):
    """A widget's state. ``_answers`` goes by question and node, with a space between."""

    _payload: Payload
    _answers: dict[str, Answer]
    links: float
    view: Literal["graph", "clouds"]
    step: int
    show: list[Part]
    dialogue: list[list[str]]
    selected: NotRequired[str | None]
    error: NotRequired[str]
    panel: NotRequired[Panel]
    locked: NotRequired[list[str]]
    _editor: NotRequired[Editor | None]
    _curve: NotRequired[Curve | None]
    _progress: NotRequired[float | None]
    _marker: NotRequired[str]
