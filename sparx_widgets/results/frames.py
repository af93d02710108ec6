"""A debate as pandas tables. They hold every node, also those that the picture lumps together."""

from collections.abc import Sequence

import pandas as pd

from sparx_widgets.errors import OptionError
from sparx_widgets.narration.names import Debate
from sparx_widgets.qaf.graph import Term


def debate_frame(debate: Debate, what: str, effects: Sequence[Term] | None = None) -> pd.DataFrame:
    """Return a row for each link, argument or feature. Features may have better ``effects``."""
    later = [(depth, node) for depth, layer in enumerate(debate.layers) for node in layer if depth]
    if what == "links":
        links = [
            (
                depth,
                term.phrase if depth == 1 else term.node,
                node.label if node.kind == "outcome" else node.id,
                "support" if term.value > 0 else "attack" if term.value < 0 else "none",
                term.value,
            )
            for depth, node in later
            for term in debate.incoming(node.id)
        ]
        frame = pd.DataFrame(
            links, columns=["layer", "source", "target", "relation", "contribution"]
        )
        frame.attrs["support"] = "a positive contribution"
        return frame
    if what == "arguments":
        rows = [(n.id, depth, n.label, len(n.members), n.base, n.strength) for depth, n in later]
        columns = ["argument", "layer", "name", "neurons", "base", "strength"]
        return pd.DataFrame(rows, columns=columns).astype({"strength": float}).set_index("argument")
    if what == "features":
        labels = {term.node: term.phrase for term in debate.outcome.drivers}
        if effects and not debate.local:
            # A category's number is the column's mean size, which is no one level's effect.
            labels |= {part.id: part.name for part in debate.input.parts if part.levels}
        pairs = [(labels[term.node], term.value) for term in effects or debate.outcome.drivers]
        return pd.DataFrame(pairs, columns=["feature", "effect"]).set_index("feature")
    raise OptionError(f"what must be 'links', 'arguments' or 'features', not {what!r}.")
