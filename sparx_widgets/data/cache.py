"""What is computed once from some rows. The cache of an explainer's data serves all its cases."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.models.predictor import Prediction, Predictor

if TYPE_CHECKING:
    from sparx_widgets.methods.counterfactuals.dependents import Dependent
    from sparx_widgets.methods.reasons.rules import Rules
    from sparx_widgets.methods.sparx.sparsifier import Settings, Sparsifier


@dataclass(eq=False, repr=False)
class Cache:
    """Each field is filled on first use, by the function that its description names."""

    predictions: dict[Predictor, Prediction] = field(default_factory=dict)
    """What a model gives for the rows, from `Rows.prediction`."""
    rules: "dict[tuple[Predictor, int], Rules]" = field(default_factory=dict)
    """A model's rules for an output, from `rules_of`."""
    sparsifiers: "dict[tuple[Predictor, Settings], Sparsifier]" = field(default_factory=dict)
    """What has a model's graphs of all cases, from `sparsifier_of`."""
    dependents: "list[Dependent] | None" = None
    """The columns that follow from others, from `dependents_of`."""
    can_swap: dict[bytes, bool] = field(default_factory=dict)
    """Whether rows can be mixed after their encoding, by each input's owner, from `mixer_of`."""
    telling_rows: dict[int, Indices] = field(default_factory=dict)
    """The rows on which shortcuts are tried, by their number, from `telling_rows`."""
    standardised: Array | None = None
    """The encoded rows as control variates, from `Game`."""
