"""Every field of a saved explanation. Nothing that is not declared here gets into a file.

A field is filled from the attribute of the same name, and is read back into it. If you rename that
attribute, keep the file's spelling with ``field(name="old")``. A field that a later version added
has a default, which is what earlier files get.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from sparx_widgets import limits
from sparx_widgets.arrays import Array, Indices, frozen
from sparx_widgets.media.data_uris import JPEG
from sparx_widgets.qaf.building import PlainDebate

Plain = str | int | float | bool
Count = Annotated[int, Meta(ge=0, le=limits.VALUES)]
"""A size for which memory is set aside, so that a small file must not name any number there."""
Jpeg = Annotated[str, Meta(pattern=rf"\A({JPEG}[A-Za-z0-9+/=]+)?\Z")]
"""A picture must be in the file itself, so that showing it fetches nothing."""


def _no_numbers() -> Array:
    return frozen([])


def _check_labels(labels: Indices) -> None:
    """Memory is set aside for as many groups as the highest label says."""
    if len(labels) and not 0 <= labels.min() <= labels.max() < len(labels):
        raise ValueError("There are more groups than neurons")


class SavedActivation(Struct):
    name: str
    parameter: Array


class SavedHead(Struct):
    kind: Literal["binary", "softmax", "multilabel", "regression"]
    link: SavedActivation
    threshold: float = 0.5
    smoothing: float = 0.0


class SavedMLP(Struct):
    weights: list[Array]
    biases: list[Array]
    functions: list[SavedActivation]
    head: SavedHead


class SavedPass(Struct):
    row: Array
    silenced: Indices
    hidden: Array
    logits: Array


class SavedRecording(Struct):
    head: SavedHead
    watched: str = field(name="layer")
    sizes: tuple[Count, Count, Count]
    passes: list[SavedPass]
    cost: Annotated[int, Meta(ge=1)] = 1


class SavedFeature(Struct):
    name: str
    kind: Literal["number", "category", "component", "region", "series"]
    encoded: list[int]
    used: bool
    levels: list[str]
    frequencies: Array
    mean: float
    spread: float
    low: float
    high: float
    integer: bool
    guessed: bool
    profile: Array
    shares: Array
    date: bool = False
    identifier: bool = False
    ranks: list[int] = field(default_factory=list)


class SavedPassage(Struct):
    text: str
    feature: int


class SavedSchema(Struct):
    features: list[SavedFeature]
    reference: Array
    source: Literal["data", "pipeline", "default"]
    medium: Literal["columns", "sequence", "words", "pixels"] = "columns"
    shape: list[Count] = field(default_factory=list)
    spans: list[SavedPassage] = field(default_factory=list)
    variables_first: bool = False


class SavedCutoff(Struct):
    value: float
    above: bool


class SavedOutputs(Struct):
    labels: list[Plain]
    names: list[str]
    head_name: str = ""
    guessed: bool = False
    cutoff: SavedCutoff | None = None


class SavedCase(Struct):
    codes: Array
    encoded: Array
    filled: Array
    logits: Array = field(default_factory=_no_numbers)
    verdict: int | None = None
    outcome: Array = field(default_factory=_no_numbers)


class SavedFinding(Struct):
    key: str
    values: dict[str, str]


class SavedClaim(Struct):
    node: str
    name: str
    relation: Literal["is", "at_least", "at_most"]
    value: str


class SavedEvidence(Struct):
    conditions: list[SavedClaim]
    cases: int
    total: int
    observed: Array
    spread: Array
    predicted: Array
    overall: Array
    levels: "list[SavedEvidence]" = field(default_factory=list)


class SavedTrend(Struct):
    shape: Literal["rises", "falls", "u_shaped", "peaks", "levels", "none"]
    values: Array
    means: Array
    spreads: Array
    shares: Array


class SavedEffects(Struct):
    features: list[int]
    values: Array
    errors: Array
    typical: Array
    trends: list[SavedTrend]
    source: Literal["data", "row", "rows", "pipeline", "zero"]
    rows: tuple[int, int]
    against: list[str]
    standing: Array
    shared: bool
    skipped: float
    times: Array = field(default_factory=_no_numbers)
    usual: Array = field(default_factory=_no_numbers)


class SavedFlows(Struct):
    values: Array
    groups: Indices
    remainder: Array

    def __post_init__(self) -> None:
        _check_labels(self.groups)


class SavedResponse(Struct):
    codes: Array
    outputs: Array


class SavedCondition(Struct):
    position: int
    levels: list[str]
    values: list[Plain | None]
    others: list[str]
    low: float
    high: float
    step: float
    missing: bool


class SavedRule(Struct):
    conditions: Annotated[list[SavedCondition], Meta(min_length=2, max_length=3)]
    weights: Array
    uncertainty: float
    cases: int
    output: float
    effect: float
    error: float
    corners: Array
    observed: Array


class SavedRules(Struct):
    found: list[SavedRule]
    rows: int
    additive: bool
    explained: float
    rare: bool
    lack: str


class SavedRuleFlows(Struct):
    rules: SavedRules
    values: Array
    errors: Array


class SavedReasons(Struct):
    """Each mapping goes by the position of an output, but ``responses`` by that of a feature."""

    values: list[Plain | None]
    columns: dict[str, SavedEffects]
    components: dict[str, SavedEffects]
    groups: dict[str, SavedFlows]
    held: dict[str, Array] = field(default_factory=dict)
    held_at: Literal["mean", "zero"] = "mean"
    responses: dict[str, SavedResponse] = field(default_factory=dict)
    rules: dict[str, SavedRuleFlows] = field(default_factory=dict)


class SavedFaithfulness(Struct):
    input_output: float
    structural: float
    intervention: float
    agreement: float
    complexity: int
    baseline: float | None
    explained: float
    rows: int
    held_out: bool
    reasons: float | None = None
    by_output: list[float] = field(default_factory=list)


class SavedStats(Struct):
    mean: Array
    spread: Array
    slope: Array
    energy: Array
    error: Array


class SavedGraph(Struct):
    """The model itself is there as ``mlp``, or as the ``recording`` of a traced network."""

    network: SavedMLP
    clusters: list[Indices]
    method: Literal["refined", "paper", "traced"]
    faithfulness: SavedFaithfulness
    stats: list[SavedStats]
    output_mean: Array
    output_spread: Array
    fit: Literal["own", "shared", "afresh"] = "own"
    mlp: SavedMLP | None = None
    recording: SavedRecording | None = None

    def __post_init__(self) -> None:
        for labels in self.clusters:
            _check_labels(labels)

    @property
    def original(self) -> SavedMLP | SavedRecording | None:
        return self.mlp or self.recording


class SavedNaming(Struct):
    ids: list[list[str]]
    order: list[list[str]]
    names: dict[str, str]


class SavedActivity(Struct):
    conditions: list[SavedCondition]
    accounted: float
    inside: float
    outside: float


class SavedCarriers(Struct):
    arguments: list[str]
    removed: float
    others: float


class SavedLayerEffects(Struct):
    effects: Array
    links: Array
    pushes: Array
    usual: Array
    spread: Array
    high: Array
    low: Array


class SavedArgumentEffects(Struct):
    layers: list[SavedLayerEffects]
    flows: Array


class SavedUnitGroup(Struct):
    number: int
    strength: float
    effect: float
    mask: Array
    direction: Array
    icon: Jpeg


class SavedImageGroups(Struct):
    target: int
    grouping: Literal["filters", "nmf"]
    rule: Literal["epsilon", "paper"]
    score: float
    groups: list[SavedUnitGroup]
    reconstruction_error: float | None
    rule_error: float | None = None


class Content(Struct, tag_field="kind", kw_only=True):
    """What a file of any kind has. ``templates`` are those that the user has reworded."""

    templates: dict[str, str]
    outputs: SavedOutputs


class _OfAModel(Content, kw_only=True):
    schema: SavedSchema
    target: Count
    notes: list[str]
    findings: list[SavedFinding] = field(default_factory=list)


class _WithReasons(_OfAModel, kw_only=True):
    case: SavedCase | None
    unedited: SavedCase | None
    rows: tuple[int, int] | None
    row: int | None
    evidence: dict[str, SavedEvidence]
    other_evidence: dict[str, dict[str, SavedEvidence]] = field(default_factory=dict)
    reasons: SavedReasons | None = None


class ReasonsContent(_WithReasons, tag="reasons", kw_only=True):
    head: SavedHead
    no_neurons_note: str


class SparxContent(_WithReasons, tag="sparx", kw_only=True):
    graph: SavedGraph
    naming: SavedNaming
    none_faithful: bool
    activities: dict[str, SavedActivity] = field(default_factory=dict)
    carriers: dict[str, list[SavedCarriers]] = field(default_factory=dict)
    argument_effects: dict[str, SavedArgumentEffects] = field(default_factory=dict)
    turns: dict[str, SavedCase] = field(default_factory=dict)
    debate: PlainDebate | None = None


class RelevanceContent(_OfAModel, tag="relevance", kw_only=True):
    mlp: SavedMLP
    case: SavedCase
    rule: Literal["epsilon", "paper"]
    size: Count
    clusters: list[Indices] | None
    ids: list[list[str]]

    def __post_init__(self) -> None:
        for labels in self.clusters or ():
            _check_labels(labels)


class ImageContent(Content, tag="image", kw_only=True):
    grouped: SavedImageGroups
    photo: Jpeg
    logits: Array
    exclusive: bool
    regression: bool = False
    guessed: bool = False


AnyContent = ReasonsContent | SparxContent | RelevanceContent | ImageContent
