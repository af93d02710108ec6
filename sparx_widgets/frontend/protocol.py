"""What Python and the front end tell each other. ``js/src/protocol.ts`` is generated from this."""

from typing import Any, Literal, NotRequired, TypedDict

from sparx_widgets.options import ScreenPart
from sparx_widgets.qaf.building import PlainDebate
from sparx_widgets.qaf.nodes import Kind

Value = str | float | bool | None
Scope = Literal["local", "global"]
Panel = Literal["", "what_if", "changes"]


class WordPayload(TypedDict):
    """``size`` is its magnitude, as a share of the largest. A card shows some under its name."""

    text: str
    amount: str
    supports: bool | None
    size: float
    onCard: bool
    inner: "list[WordPayload]"


class CloudPayload(TypedDict):
    title: NotRequired[str]
    words: list[WordPayload]
    rest: str


class Effect(TypedDict):
    """What a node does for the verdict. ``size`` is a share of the largest among its kind."""

    amount: str
    supports: bool | None
    size: float


class Check(TypedDict):
    """A condition in an argument's name. Across all cases, ``met`` is None."""

    text: str
    met: bool | None


class Card(TypedDict):
    """An argument with an effect. ``gauge`` has its strength and its usual one, from 0 to 1."""

    name: str
    checklist: list[Check]
    gauge: list[float]


class GraphNode(TypedDict):
    """The ``size`` of a ``picture`` is its side, as a share of the largest.

    A card shows its ``badge``, which is its id unless given.
    """

    id: str
    badge: NotRequired[str]
    kind: Kind
    label: str
    title: str
    emphasis: NotRequired[str]
    value: NotRequired[str]
    silent: NotRequired[bool]
    remark: NotRequired[str]
    effect: NotRequired[Effect]
    cloud: NotRequired[CloudPayload]
    card: NotRequired[Card]
    picture: NotRequired[str]
    icon: NotRequired[str]
    size: NotRequired[float]
    supports: NotRequired[bool]


class LinkPayload(TypedDict):
    """``stop`` is the first setting of the link filter that shows it. A weight has a ``label``.

    A link with a ``state`` is as wide as its effect, and shows by its end whether it supports.
    """

    source: str
    target: str
    supports: bool | None
    width: float
    stop: int
    title: str
    label: NotRequired[str]
    state: NotRequired[Literal["full", "weak", "defeated"]]


class Token(TypedDict):
    """A stretch of a text. A word has an ``effect``, and a ``node`` if it has a row too.

    Each text of a pair begins with a token that is its ``heading``.
    """

    text: str
    heading: NotRequired[bool]
    title: NotRequired[str]
    node: NotRequired[str]
    effect: NotRequired[Effect]
    unread: NotRequired[bool]


class StripPayload(TypedDict):
    """A variable of a sequence, with a number for each step.

    Heights run from 0 to 1, and ``scale`` has the values at those two. Effects run from −1 to 1.
    """

    node: str
    name: str
    scale: list[str]
    heights: list[float]
    usual: list[float]
    effects: list[float]
    titles: list[str]


class SourcePayload(TypedDict):
    """What is explained, with its reasons on it: a text, strips, or pictures with their captions.

    Strips have an ``axis``, which names their first and their last step. Effects are ``sided``
    for one case, and sizes across all.
    """

    tokens: list[Token]
    strips: list[StripPayload]
    axis: list[str]
    sided: bool
    pictures: list[list[str]]
    key: str


class Stop(TypedDict):
    """A setting of the link filter, with what it hides in either view."""

    share: float
    graph: str
    clouds: str


class BadgePayload(TypedDict):
    text: str
    detail: str
    state: Literal["good", "fair", "doubtful"]


class SidesPayload(TypedDict):
    """The headings of ranked rows. Mean sizes have no ``attacks``."""

    supports: str
    attacks: str
    rest: str
    unit: str


class Topic(TypedDict):
    """The questions to offer about a node."""

    title: str
    questions: list[str]


class Picture(TypedDict):
    """One view. With ``sides``, its first layer is ranked rows with bars.

    There, a link whose ``stop`` is not 0 is a lesser flow, which shows while one of its ends is
    picked. Otherwise the link filter has ``stops``. With ``clouds``, each group is drawn as its
    cloud, and with a ``photo`` the first layer is its parts. ``rules`` can be picked, to light the
    arguments that carry them. Only a graph whose numbers are effects has ``uncaptured``.
    """

    headline: str
    aside: str
    subline: str
    badges: list[BadgePayload]
    warnings: list[str]
    notes: list[str]
    key: str
    headings: list[str]
    rules: list[GraphNode]
    sides: SidesPayload | None
    layers: list[list[GraphNode]]
    links: list[LinkPayload]
    stops: list[Stop]
    featureCloud: NotRequired[CloudPayload]
    uncaptured: NotRequired[str]
    source: SourcePayload | None
    clouds: bool
    photo: str
    topics: dict[str, Topic]


class StepPayload(TypedDict):
    """Each span is some text, and then the node that it names, if any."""

    title: str
    spans: list[list[str]]
    about: str | None
    nodes: list[str]
    view: str
    counter: NotRequired[str]


class AnswerPayload(TypedDict):
    step: StepPayload
    table: list[list[str]]


class Mark(TypedDict):
    """A point of a chart, with ``x`` and ``y`` from 0 to 1."""

    x: float
    y: float
    label: str
    amount: str
    own: bool


class ChartPayload(TypedDict):
    """A curve if it is ``ordered``, and else a mark for each level."""

    title: str
    ordered: bool
    marks: list[Mark]


class DetailsPayload(TypedDict):
    """What a click on a node shows. Each fact is a heading and a sentence."""

    facts: list[list[str]]
    chart: ChartPayload | None


class RequestTraits(TypedDict, total=False):
    """The traits that make Python recompute."""

    clusters: int | list[int] | None
    target: Value
    task: str | None
    scope: Scope
    row: int | None
    edits: dict[str, Value]
    names: dict[str, str]
    rejected: list[list[str | dict[str, Any]]]
    corrected: bool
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


class Layers(TypedDict):
    """The values of ``clusters`` for ``one`` layer of arguments and for ``all`` of a deep network.

    With one layer, ``clusters`` is its size and then these ``later`` ones.
    """

    shown: Literal["one", "all"]
    one: list[int] | None
    all: int
    later: list[int]


class Controls(TypedDict):
    """``missing`` says why a scope, the graph, Reject, or what needs a kernel is not there."""

    views: list[str]
    size: int
    sizeLabel: str
    sizeTrait: Literal["clusters", "groups"]
    largest: int
    layers: NotRequired[Layers]
    reading: NotRequired[Literal["raw", "classes"]]
    choices: list[Choice]
    targets: list[Target]
    target: int
    scope: Scope | None
    missing: dict[str, str]


class Sheet(TypedDict):
    """What the editor of a debate needs beside the debate itself.

    ``own`` is the model's debate, if it is from one. ``words`` are templates for the browser.
    """

    own: PlainDebate | None
    note: str
    edit: str
    """Says how the case was edited, if it was."""
    words: dict[str, str]
    most: list[int]
    """How many arguments and relations it may have."""


class WeightsPlace(TypedDict):
    """The argument that is picked in a debate, and how many updates are made. None is all."""

    picked: str | None
    update: int | None


class RepairPayload(TypedDict):
    """What a repair did. The pictures are of the ``corrected`` model, or else of the original."""

    title: str
    missed: str
    sentences: list[str]
    table: list[list[str]]
    code: str
    corrected: bool


class Payload(TypedDict):
    """All that is drawn. While the traits differ from those ``answered``, Python is busy.

    ``views`` has no graph until that is fitted. ``rejectable`` has the name by which each such
    node is rejected, and ``directable`` that of each which can be taught a direction.
    """

    answered: RequestTraits
    language: str
    warnings: list[str]
    views: dict[str, Picture]
    story: list[StepPayload]
    asides: list[StepPayload]
    controls: Controls
    labels: dict[str, str]
    questions: dict[str, str]
    sheet: NotRequired[Sheet]
    repair: NotRequired[RepairPayload]
    rejectable: NotRequired[dict[str, str]]
    directable: NotRequired[dict[str, str]]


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
    """A field for a whole text has its heading as ``prose``. Only a feature can be locked.

    A field without ``options`` takes a number, or else a line of ``text``. A number that can be
    dragged has a ``slider``: its lowest value, its highest value and its step.
    """

    name: str
    value: Value
    was: str
    edited: bool
    options: list[str] | None
    text: bool
    prose: NotRequired[str]
    slider: NotRequired[list[float]]
    lockable: bool
    flag: str


class Suggestion(TypedDict):
    text: str
    edits: dict[str, Value]


class Neighbours(TypedDict):
    """The neighbours of a row of the data, and whether there is an x of the user's to return to."""

    previous: int
    next: int
    own: bool


class Editor(TypedDict):
    """The what-if panel, as it is for this ``panel``, ``goal`` and ``locked`` features.

    ``result`` is what all edits do together. A regression's goal is a number, and ``aim`` is the
    one in use. A classifier's is one of the ``goals``. The ``others`` get a field on request.
    """

    panel: Panel
    locked: list[str]
    goal: Value
    goals: list[Target]
    aim: Value
    result: str
    fields: list[Field]
    others: list[str]
    rows: Neighbours | None
    changes: list[Suggestion]
    remark: str


class AuditBar(TypedDict):
    """One or two amounts. Each has a size, as a signed share of the room for its bar."""

    label: str
    amounts: list[str]
    sizes: list[float]


class AuditEffects(TypedDict):
    """A bar for each feature, in one column or in several that have headings."""

    title: str
    columns: list[str]
    bars: list[AuditBar]


class AuditCard(TypedDict):
    """A subgroup, with the two means that differ in it."""

    id: str
    cases: str
    conditions: list[str]
    bars: list[AuditBar]
    sentence: NotRequired[str]
    effects: NotRequired[AuditEffects]


class AuditGroup(TypedDict):
    """Each cell has a figure and its interval."""

    id: str
    name: str
    cells: list[list[str]]


class AuditGroups(TypedDict):
    """The ``gap`` is between the two rows at the places in ``pair``."""

    header: list[str]
    rows: list[AuditGroup]
    pair: list[int]
    gap: AuditEffects


class AuditSection(TypedDict):
    title: str
    sentences: list[str]
    cards: list[AuditCard]
    groups: NotRequired[AuditGroups]
    effects: NotRequired[AuditEffects]
    notes: list[str]


class AuditPayload(TypedDict):
    """An audit's findings. Only if it is ``live`` can they open a case."""

    language: str
    headline: str
    subline: str
    sections: list[AuditSection]
    notes: list[str]
    labels: dict[str, str]
    live: bool


class Traits(RequestTraits):
    """A widget's state. ``_answers`` goes by question, node and view, with spaces between.

    A `QAFWidget` has a ``_sheet`` in place of the payload. ``_debate`` is the one that is edited.
    An audit has ``_audit`` in its place, and the ``pair`` of groups that it compares.
    """

    _payload: Payload
    _answers: dict[str, AnswerPayload]
    _details: dict[str, DetailsPayload]
    links: float
    view: str
    step: int
    show: list[ScreenPart]
    dialogue: list[list[str]]
    selected: NotRequired[str | None]
    error: NotRequired[str]
    title: NotRequired[str]
    panel: NotRequired[Panel]
    locked: NotRequired[list[str]]
    goal: NotRequired[Value]
    _editor: NotRequired[Editor | None]
    _sheet: NotRequired[Sheet | None]
    _audit: NotRequired[AuditPayload | None]
    pair: NotRequired[list[str] | None]
    _debate: NotRequired[PlainDebate | None]
    _weights_place: NotRequired[WeightsPlace | None]
    _fields: NotRequired[list[str]]
    _suggested: NotRequired[list[str]]
    _curve: NotRequired[Curve | None]
    _progress: NotRequired[float | None]
    _marker: NotRequired[str]
    _still_version: NotRequired[int]
