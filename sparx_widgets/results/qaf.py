"""A debate: one that is built by hand, or the framework of an explanation's graph."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import IO, TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from sparx_widgets.arrays import frozen
from sparx_widgets.errors import OptionError, require
from sparx_widgets.figures.saving import saved
from sparx_widgets.files import PathLike, write_atomically
from sparx_widgets.frontend.weights import check_drawn
from sparx_widgets.narration.wording import Wording
from sparx_widgets.qaf import building
from sparx_widgets.qaf.attribution import by_gradient, by_removal
from sparx_widgets.qaf.contest import contested
from sparx_widgets.qaf.framework import Framework
from sparx_widgets.storage.debates import debate_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class QAF(Framework):
    """A quantitative argumentation framework: arguments that attack and support each other.

    Build one with `from_relations`, or take a network's from `Explanation.qaf`. It never changes.
    A support is a relation with a positive weight, and an attack one with a negative weight.

    Examples
    --------
    >>> qaf = QAF.from_relations({("sun", "picnic"): 2, ("wasps", "picnic"): -1})
    >>> round(qaf.evaluate({"sun": 1, "wasps": 1})["picnic"], 2)
    0.73
    """

    @classmethod
    def from_relations(
        cls,
        relations: Mapping[tuple[str, str], float],
        *,
        base_scores: Mapping[str, float] | None = None,
        biases: Mapping[str, float] | None = None,
        activation: Any = "logistic",
    ) -> Self:
        """Build a debate without cycles. The arguments that nothing points to are its inputs.

        An argument's strength is φ(bias + Σ weight × strength), over all that point to it. Its base
        score is φ(bias): the strength that it has on its own.

        Parameters
        ----------
        relations : mapping
            The weight of each ``(source, target)``.
        base_scores, biases : mapping, optional
            One or the other for some arguments. By default the bias is 0. An input's base score is
            its strength wherever ``x`` gives none.
        activation : str, pair or mapping
            The function φ, such as ``"relu"`` or ``("leaky_relu", 0.1)``, or one for some ids.

        Raises
        ------
        SparxError
            For a cycle, an unknown id, a base score that φ cannot give, or too large a debate.
        """
        return building.from_relations(cls, relations, base_scores, biases, activation)

    def __repr__(self) -> str:
        attacks, supports = (int((self._weights * sign > 0).sum()) for sign in (-1, 1))
        counts = f"{len(self.ids)} arguments, {attacks} attacks, {supports} supports"
        return f"QAF({counts}, by the signs of the weights)"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, QAF) and building.to_plain(self) == building.to_plain(other)

    def __hash__(self) -> int:
        return hash(self.ids)

    def attributions(self, x: Any, argument: str) -> pd.DataFrame:
        """Return what each other argument, and each relation, does to an argument's strength.

        The index has ids, and ``"source → target"`` for relations. ``removal`` is how much lower
        the strength would be without it. ``gradient`` is how fast the strength grows with its base
        score or its weight. ``x`` is as for `evaluate`.
        """
        values = self._one_input(x)
        about = self._position(argument)
        relations = self.relations
        table = {
            "kind": ["argument"] * len(self.ids) + ["relation"] * len(relations),
            "source": [*self.ids, *(each.source for each in relations)],
            "target": [*[None] * len(self.ids), *(each.target for each in relations)],
            "removal": by_removal(self, values, about) + 0.0,
            "gradient": by_gradient(self, values, about) + 0.0,
        }
        index = [*self.ids, *(f"{each.source} → {each.target}" for each in relations)]
        return pd.DataFrame(table, index)[np.arange(len(index)) != about]

    def contest(self, x: Any, argument: str, strength: float) -> Self:
        """Return the debate with the least change of weights that gives an argument this strength.

        The least change is that with the smallest sum of squares. It is found by a local search
        from several starts, so a smaller one may exist. Base scores stay as they are.

        Raises
        ------
        OptionError
            If no weights can give that strength. It says why.
        """
        if not (isinstance(strength, numbers.Real) and np.isfinite(strength)):
            raise OptionError(f"strength must be a finite number, not {strength!r}.")
        return contested(self, self._one_input(x), self._position(argument), float(strength))

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each attack and support, with its ``weight``."""
        sides = {"support": self.supports, "attack": self.attacks}
        rows = [(r.source, r.target, side, r.weight) for side, own in sides.items() for r in own]
        frame = pd.DataFrame(rows, columns=["source", "target", "relation", "weight"])
        frame.attrs["support"] = "a positive weight"
        return frame

    def to_networkx(self) -> Any:
        """Return a ``networkx.DiGraph``, whose edges have a ``weight``.

        Its nodes have a ``layer``. All but the inputs also have a ``base_score``, a ``bias`` and an
        ``activation``.
        """
        graph = require("networkx", "to_networkx()").DiGraph()
        for each, influence in zip(self.arguments, self._influences, strict=True):
            known = {"layer": each.layer, "base_score": each.base_score, "bias": each.bias}
            known_too = {
                "activation": influence.name if each.layer else None,
                "label": self._labels.get(each.id),
            }
            graph.add_node(
                each.id, **{k: v for k, v in (known | known_too).items() if v is not None}
            )
        graph.add_weighted_edges_from(
            (each.source, each.target, each.weight) for each in self.relations
        )
        return graph

    def plot(self, x: Any = None, path: PathLike | None = None) -> "Figure":
        """Return the debate at the input ``x`` as a figure, and write it to an SVG, PDF or PNG."""
        from sparx_widgets.figures.views import draw_debate

        check_drawn(self)
        return saved(
            draw_debate(replace(self, _values=frozen(self._one_input(x))), Wording()), path
        )

    def save(self, path: PathLike | IO[bytes]) -> None:
        """Write the debate as JSON, for `load`."""
        write_atomically(path, debate_bytes(self))
