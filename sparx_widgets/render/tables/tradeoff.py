"""Size against faithfulness (section 8.1), as a table, a plot, and the size control's curve."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import pandas as pd

from sparx_widgets.methods.sparx.faithfulness import ENOUGH
from sparx_widgets.methods.sparx.size import READABLE, evenly
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from sparx_widgets.render.figures.palette import ACCENT, MUTED
from sparx_widgets.text.numbers import percent
from sparx_widgets.text.wording import Wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Tradeoff(pd.DataFrame):
    """A table of the faithfulness measures, indexed by the number of arguments per layer."""

    def plot(self) -> "Figure":
        """Draw agreement and the three errors against size, and return the figure."""
        from matplotlib.ticker import PercentFormatter

        from sparx_widgets.render.figures.canvas import new_figure

        figure = new_figure(9, 2.6)
        score = "explained" if self["baseline"].isna().all() else "agreement"
        titles = {
            score: "Explained variance" if score == "explained" else "Agreement",
            "input_output": "Input-output error",
            "structural": "Structural error",
            "intervention": "Intervention error",
        }
        for axes, (column, title) in zip(figure.subplots(1, 4), titles.items(), strict=True):
            axes.plot(self.index, self[column], "o-", color=ACCENT, markersize=4, clip_on=False)
            axes.set_title(title, fontsize=10)
            axes.set(xticks=self.index, xlabel="arguments per layer")
            axes.spines[["top", "right"]].set_visible(False)
            if column != score:
                axes.set_ylim(bottom=0)
                continue
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axes.axhline(ENOUGH, color=MUTED, linewidth=0.8, linestyle=":", label="faithful")
            if score == "agreement":
                guess = self["baseline"].iloc[0]
                axes.axhline(guess, color=MUTED, linewidth=0.8, linestyle="--", label="guessing")
            axes.set_ylim(top=1)
            axes.legend(frameon=False, fontsize=8, loc="center right")
        return figure


def readable_counts(sparsifier: Sparsifier) -> range:
    """Return the numbers of arguments per layer that the curve covers."""
    return range(1, min(READABLE, max(sparsifier.snapshot.mlp.widths, default=1)) + 1)


def tradeoff_table(sparsifier: Sparsifier, counts: Iterable[int]) -> Tradeoff:
    """Fit a graph of each size, and tabulate its faithfulness."""
    widths = sparsifier.snapshot.mlp.widths
    measured = {count: sparsifier.graph(evenly(widths, count)).faithfulness for count in counts}
    rows = [asdict(each) | {"faithful": each.faithful} for each in measured.values()]
    table = pd.DataFrame(rows, pd.Index(list(measured), name="arguments"))
    return Tradeoff(table.drop(columns=["rows", "held_out"]).astype({"baseline": float}))


def unfitted_counts(sparsifier: Sparsifier) -> list[int]:
    """Return the sizes that the curve still lacks."""
    widths = sparsifier.snapshot.mlp.widths
    return [
        count
        for count in readable_counts(sparsifier)
        if evenly(widths, count) not in sparsifier.graphs
    ]


def curve_payload(sparsifier: Sparsifier, say: Wording) -> dict[str, Any]:
    """Return the points that are known so far, with heights from 0 to 1."""
    widths = sparsifier.snapshot.mlp.widths
    graphs = ((n, sparsifier.graphs.get(evenly(widths, n))) for n in readable_counts(sparsifier))
    known = {count: graph.faithfulness for count, graph in graphs if graph}
    low = max(0.0, min([0.93, *(each.score for each in known.values())]))
    key = (
        "curve.variance" if sparsifier.snapshot.mlp.head.kind == "regression" else "curve.agreement"
    )
    return {
        "points": [
            {
                "size": count,
                "height": round(max(0.0, each.score - low) / (1 - low), 3),
                "faithful": each.faithful,
                "title": str(say(key, count=count, share=percent(each.score))),
            }
            for count, each in known.items()
        ],
        "enough": round((ENOUGH - low) / (1 - low), 3),
        "missing": len(unfitted_counts(sparsifier)),
        # The rest of a large network's curve waits until the reader reaches for the control.
        "cheap": sum(w.size for w in sparsifier.snapshot.mlp.weights) < 50_000,
    }
