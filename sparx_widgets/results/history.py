"""Where an explanation has been, so that going back shows what was shown."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sparx_widgets.methods.sparx.fitting import fit_record
from sparx_widgets.methods.sparx.naming import counterparts, inherited
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import Sizes
from sparx_widgets.methods.sparx.sparsifier import Sparsifiers


@dataclass(frozen=True)
class History:
    """The last record of each case and size that was left, the latest last."""

    records: tuple[SparxRecord, ...] = ()

    def move(
        self,
        now: SparxRecord,
        sparsifiers: Sparsifiers,
        scope: str,
        row: int | None,
        sizes: Sizes | None,
    ) -> tuple[SparxRecord, "History"]:
        """Return the record of another scope, row or size, and the history that ends in ``now``."""
        others = (r for r in self.records if (_case(r), r.sizes) != (_case(now), now.sizes))
        records, sparsifier = (*others, now), sparsifiers.get(local=scope == "local", row=row)
        new = replace(fit_record(sparsifier, sizes, now.target), row=row)
        same_case = [r for r in records if _case(r) == _case(new)]
        last = (same_case or records)[-1]
        seen = next((r for r in same_case if r.sizes == new.sizes), None)
        new = replace(
            new, naming=seen.naming if seen else inherited(new.graph, last.graph, last.naming)
        )
        if same_case:
            new = replace(new, none_faithful=new.none_faithful or (seen or last).none_faithful)
        if seen:
            new = replace(new, most_groups=seen.most_groups, reasons=seen.reasons)
        if same_case and row == now.row:
            new = replace(new, case=last.case, unedited=last.unedited)
        elif same_case:
            new = replace(new, target=last.target)
        elif row != now.row and _follows_verdict(now):
            new = replace(new, target=sparsifier.snapshot.target())
        return new, History(records)

    def renamed(self, now: SparxRecord, names: Mapping[str, str]) -> "History":
        """Pass new names on to the same arguments elsewhere, unless they were named otherwise."""

        def following(other: SparxRecord) -> SparxRecord:
            theirs = dict(other.naming.names)
            for layer, row, match in counterparts(now.graph, other.graph):
                ours, key = now.naming.ids[layer][row], other.naming.ids[layer][match]
                old, new = now.naming.names.get(ours), names.get(ours)
                if new != old and theirs.get(key) == old:
                    theirs[key] = new or ""
            return replace(other, naming=other.naming.with_names(theirs))

        return self if names == now.naming.names else History(tuple(map(following, self.records)))


def _case(record: SparxRecord) -> tuple[str, int | None]:
    return record.scope, record.row if record.case else None


def _follows_verdict(record: SparxRecord) -> bool:
    """Browsing follows the verdict, unless the reader had turned to another class."""
    unedited = replace(record, case=record.unedited or record.case)
    return record.graph.network.head.exclusive and unedited.favourite == record.target
