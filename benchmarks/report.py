"""Print results as Markdown, ready for the docs."""

from collections.abc import Iterable, Mapping
from typing import Any


def print_table(title: str, rows: Iterable[Mapping[str, Any]]) -> None:
    """Print a title and a table whose columns are the keys of the rows."""
    rows = list(rows)
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(map(_cell, row.values()) for row in rows)]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return (
        f"{value:.4f}" if abs(value) < 1 else f"{value:.2f}" if abs(value) < 100 else f"{value:.0f}"
    )
