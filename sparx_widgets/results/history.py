"""Where an explanation has been, so that going back shows what was shown."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.fitting import begin_record
from sparx_widgets.methods.sparx.naming import counterparts, inherited
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import Sizes
from sparx_widgets.methods.sparx.sparsifier import Sparsifier


@dataclass(frozen=True)
class History:
    """The last record of each case and size that was left, the latest last."""

    records: tuple[SparxRecord, ...] = ()

    def ahead(
        self,
        now: ReasonsRecord,
        sparsifier: Sparsifier,
        row: int | None,
        sizes: Sizes | None,
        *,
        resized: bool,
    ) -> ReasonsRecord:
        """Return what is known of another scope, row or size before its graph is fitted."""
        new = replace(begin_record(sparsifier, sizes, now.target), row=row)
        same_case = [r for r in (*self.records, now) if _case(r) == _case(new)]
        alike = (r for r in same_case if isinstance(r, SparxRecord) and r.sizes == sizes)
        seen = next(alike, None) if resized else now
        new = replace(new, most_groups=seen.most_groups) if seen else new
        if not same_case:
            follows = row != now.row and _follows_verdict(now)
            return replace(new, target=sparsifier.snapshot.target()) if follows else new
        last = same_case[-1]
        if row != now.row:
            return replace(new, target=last.target)
        return replace(
            new,
            case=last.case,
            unedited=last.unedited,
            reasons=last.reasons,
            rewritten=last.rewritten,
        )

    def entered(self, new: SparxRecord, now: SparxRecord) -> tuple[SparxRecord, "History"]:
        """Return a record with the names that it had or inherits, and the history up to ``now``."""
        others = (r for r in self.records if (_case(r), r.sizes) != (_case(now), now.sizes))
        records = (*others, now)
        same_case = [r for r in records if _case(r) == _case(new)]
        last = (same_case or records)[-1]
        seen = next((r for r in same_case if r.sizes == new.sizes), None)
        naming = seen.naming if seen else inherited(new.graph, last.graph, last.naming)
        hopeless = new.none_faithful or (bool(same_case) and (seen or last).none_faithful)
        return replace(new, naming=naming, none_faithful=hopeless), History(records)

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


def _case(record: ReasonsRecord) -> tuple[str, int | None]:
    return record.scope, record.row if record.case else None


def _follows_verdict(record: ReasonsRecord) -> bool:
    """Browsing follows the verdict, unless the reader had turned to another class."""
    unedited = replace(record, case=record.unedited or record.case)
    return record.model.head.exclusive and unedited.favourite == record.target
