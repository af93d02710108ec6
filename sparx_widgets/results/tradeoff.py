"""Size against faithfulness (section 8.1), as a table and a plot."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

import pandas as pd

from sparx_widgets.frontend.palette import ACCENT, MUTED
from sparx_widgets.methods.sparx.faithfulness import ENOUGH, Faithfulness

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Tradeoff(pd.DataFrame):
    """A table of the faithfulness measures, indexed by the number of arguments per layer."""

    def plot(self) -> "Figure":
        """Draw agreement and the four errors against size, and return the figure."""
        from matplotlib.ticker import PercentFormatter

        from sparx_widgets.figures.canvas import new_figure

        figure = new_figure(10.5, 2.6)
        score = "explained" if self["baseline"].isna().all() else "agreement"
        titles = {
            score: "Explained variance" if score == "explained" else "Agreement",
            "input_output": "Input-output error",
            "structural": "Structural error",
            "intervention": "Intervention error",
            "reasons": "Distance of the reasons",
        }
        for axes, (column, title) in zip(figure.subplots(1, 5), titles.items(), strict=True):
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


def tradeoff_table(measured: Mapping[int, Faithfulness]) -> Tradeoff:
    """Tabulate the faithfulness at each size."""
    rows = [asdict(each) | {"faithful": each.faithful} for each in measured.values()]
    table = pd.DataFrame(rows, pd.Index(list(measured), name="arguments"))
    return Tradeoff(table.drop(columns=["rows", "held_out"]).astype({"baseline": float}))
