"""The result of `explain_many`."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sparx_widgets import limits
from sparx_widgets.data.labels import paired
from sparx_widgets.errors import OptionError, SparxError, guess, listing
from sparx_widgets.figures.saving import saved
from sparx_widgets.files import PathLike, write_atomically
from sparx_widgets.frontend.page import Picker, offline_page
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.narration.effects import claim_of
from sparx_widgets.narration.rules.debate import conditions_met
from sparx_widgets.narration.wording import Wording
from sparx_widgets.options import scale_of
from sparx_widgets.progress import tracked
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.frames import rules_frame
from sparx_widgets.results.to_shap import shap_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_WARNINGS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Explanations:
    """The explanations of many rows, in order. A failed row has None, and is in `errors`."""

    _items: tuple[Explanation | None, ...]
    errors: dict[int, SparxError]
    """By position, why a row could not be explained."""
    _rows: pd.DataFrame

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, position: Any) -> Any:
        return self._items[position]

    def __iter__(self) -> Iterator[Explanation | None]:
        return iter(self._items)

    def __repr__(self) -> str:
        return f"Explanations({len(self):,} rows, {len(self.errors):,} failed)"

    @property
    def warnings(self) -> list[str]:
        """The warnings of all the rows, each once."""
        return list(dict.fromkeys(text for each in self._items if each for text in each.warnings))

    def effects(self, target: Any = None, *, scale: str | None = "log-odds") -> pd.DataFrame:
        """Return each feature's effect on one class or output, with the index of the rows.

        Parameters
        ----------
        target : label or name, optional
            By default the class that most of the rows were explained about.
        scale : {"log-odds", "probability"} or None
            With None or "probability", effects are those of ``reasons()``. A regression's are
            always in its own units.
        """
        records = self._records
        regression = next(iter(records.values())).regression
        index = scale_of(
            None if regression and scale == "log-odds" else scale, regression=regression
        )
        table = effects_table(records, self._target(target), index)
        return table.set_axis(self._rows.index[table.index])

    def rules(self, target: Any = None) -> pd.DataFrame:
        """Return which rows meet each of the model's rules, as True or False.

        The columns are the ids of `Explanation.rules`, and ``attrs["rules"]`` has their words.
        """
        index = self._target(target)
        first = replace(next(iter(self._records.values())), target=index)
        found, table = first.rule_flows().rules.found, rules_frame(first, Wording())
        met = [
            [all(conditions_met(each, rule)) for rule in found] for each in self._records.values()
        ]
        frame = pd.DataFrame(met, self._rows.index[list(self._records)], table.index, bool)
        frame.attrs = {"rules": table["rule"].to_dict(), "note": table.attrs["note"]}
        return frame

    def summary(self, by: Any = None, target: Any = None) -> pd.DataFrame:
        """Return how much and how often each feature supports and attacks, the weightiest first.

        ``by`` is a column of the rows, or a group for each row. ``support`` and ``attack`` are
        means over all rows, and add up to ``effect``. ``supports`` and ``attacks`` are shares.
        """
        effects = self.effects(target).set_axis(list(self._records))
        return summarise(effects, None if by is None else self._groups(by)[effects.index])

    def to_shap(self, target: Any = None, *, scale: str | None = None) -> Any:
        """Return the reasons of the explained rows as one ``shap.Explanation``."""
        index = self._target(target)
        records = [replace(record, target=index) for record in self._records.values()]
        if medium_of(records[0].schema).text(records[0].schema):
            raise OptionError("Each text has its own words. Call to_shap() on one explanation.")
        return shap_rows(records, scale_of(scale, regression=records[0].regression))

    def plot(self, path: PathLike | None = None, *, by: Any = None, target: Any = None) -> "Figure":
        """Return the summary as bars, and write it to an SVG, PDF or PNG ``path``."""
        from sparx_widgets.figures.canvas import with_warnings
        from sparx_widgets.figures.summary import draw_summary

        index, first = self._target(target), next(iter(self._records.values()))
        claim, name = claim_of(first, say := Wording(), index), first.outputs.names[index]
        unit = say("plot.value" if first.regression else "plot.log_odds", claim=claim, name=name)
        axis = say("plot.mean_effect", measure=unit)
        figure = draw_summary(self.summary(by, target), str(claim), str(axis))
        return saved(with_warnings(figure, self.warnings[:_MOST_WARNINGS]), path)

    def save_html(self, path: PathLike | IO[bytes]) -> None:
        """Write one page that works offline, with a menu of these cases and of all cases.

        It holds no row of ``data``. Rows that could not be explained are left out.
        """
        cases = {position: each for position, each in enumerate(self._items, 1) if each}
        limits.within(len(cases), limits.CASES_ON_A_PAGE, "cases on a page", "Explain fewer rows.")
        first = next(iter(cases.values()))
        say, screens = first._say, {}
        for number, each in tracked(list(cases.items()), "Writing the page"):
            headline = each.presenter.narrative.views["reasons"].headline
            name = str(say("page.case", number=number, headline=headline))
            screens[name] = each.presenter.offline(each._view(None, None))
        if first._sparsifier.snapshot.positions is not None:
            target = first._record.outputs.labels[self._target(None)]
            overall = first.with_options(scope="global", target=target)
            screens[str(say("ui.global"))] = overall.presenter.offline(overall._view(None, None))
        own, *others = screens.values()
        title = str(say("page.title", count=len(cases)))
        picker = Picker(str(say("page.pick")), list(screens), others)
        page = offline_page(title, str(say("language")), list(screens), [], own, picker)
        write_atomically(path, page.encode(errors="replace"))

    @property
    def _records(self) -> dict[int, ReasonsRecord]:
        return {position: each._record for position, each in enumerate(self._items) if each}

    def _target(self, target: Any) -> int:
        records = list(self._records.values())
        if target is not None:
            return records[0].outputs.index(target)
        return int(np.bincount([record.target for record in records]).argmax())

    def _groups(self, by: Any) -> pd.Series:
        if isinstance(by, Hashable) and by in self._rows:
            return self._rows[by].reset_index(drop=True)
        if not isinstance(by, pd.Series | Mapping) and (np.ndim(by) != 1 or len(by) != len(self)):
            raise OptionError(
                f"by must be one of the columns {listing(self._rows)}, or a group for each of the "
                f"{len(self):,} rows. {guess(by, self._rows)}".strip()
            )
        return pd.Series(paired(by, self._rows, "by"), name=getattr(by, "name", None) or "group")


def effects_table(records: Mapping[int, ReasonsRecord], target: int, scale: int) -> pd.DataFrame:
    """Return each feature's effect on the target, with a row for each record."""
    # A rare indicator column has its name in all rows, if any of them shows it.
    shown = {feature.name for record in records.values() for feature in record.schema.features}
    rows = []
    for record in records.values():
        effects = replace(record, target=target).require_effects()
        features = (record.schema.features[position] for position in effects.features)
        names = (f.private_name if f.private_name in shown else f.name for f in features)
        rows.append(dict(zip(names, effects.values[scale].tolist(), strict=True)))
    return pd.DataFrame(rows, pd.Index(list(records), name="row")).fillna(0.0)


def summarise(effects: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
    """Return means and shares by feature, or by group and feature."""
    effects = effects[effects.abs().mean().sort_values(ascending=False, kind="stable").index]

    def of(part: pd.DataFrame) -> pd.DataFrame:
        columns = {
            "effect": part.mean(),
            "support": part.clip(lower=0).mean(),
            "attack": part.clip(upper=0).mean(),
            "supports": (part > 0).mean(),
            "attacks": (part < 0).mean(),
            "rows": len(part),
        }
        return pd.DataFrame(columns).rename_axis("feature")

    if groups is None:
        return of(effects)
    parts = effects.groupby(groups, dropna=False, observed=True)
    return pd.concat({group: of(part) for group, part in parts}, names=[groups.name])
