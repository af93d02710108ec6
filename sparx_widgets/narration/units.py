"""The unit in which a view writes its numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sparx_widgets.narration.numbers import (
    FIVE_DIGITS,
    LARGEST,
    MINUS,
    SMALLEST,
    amount,
    signed,
    with_sign,
)
from sparx_widgets.narration.wording import Wording


@dataclass(frozen=True)
class Unit:
    """Calling it writes an effect. All but scores have the decimals that the ``largest`` needs."""

    say: Wording
    kind: Literal["score", "points", "value"] = "score"
    """A graph's scores, percentage points of a probability, or a regression's own units."""
    largest: float = 0.0
    sided: bool = True
    """False for mean sizes, which speak neither for nor against."""

    def __call__(self, value: float, *, named: bool = False, sided: bool | None = None) -> str:
        """``named`` adds the name of the unit."""
        if self.kind == "score":
            return signed(value)
        size = abs(value) * self._scale
        comma = "," if self.largest * self._scale >= FIVE_DIGITS else ""
        if SMALLEST <= self.largest * self._scale < LARGEST:
            text = f"{size:{comma}.{self._digits}f}" if self._steps(value) else "0"
        else:
            text = amount(size)
        text = (
            with_sign(value, text)
            if (self.sided or value < 0 if sided is None else sided)
            else text
        )
        return self.with_name(text) if named else text

    def margin(self, error: float, *, named: bool = False) -> str:
        """Write an error. One that is not zero is at least one of the last digit."""
        return self(
            max(error, self._step) if self._steps(self.largest) else error, named=named, sided=False
        )

    def with_name(self, text: str) -> str:
        """Add the name of the unit to a number as it is written."""
        return str(self.say("unit.points", amount=text)) if self.kind == "points" else text

    def rounded(self, value: float) -> float:
        """Return a value as it is written."""
        return self._steps(value) * self._step

    def read(self, text: str) -> float:
        """Return the value that was written so."""
        return float(text.replace(MINUS, "-").replace(",", "")) / self._scale

    def adding_up(self, values: Sequence[float], total: float) -> list[str]:
        """Write some values so that, as they are printed, they add up to a rounded ``total``.

        Those that are nearest to the next figure are rounded the other way.
        """
        steps = np.array([self._steps(value) for value in values])
        missing = self._steps(total) - int(steps.sum())
        if self.kind == "score" or not missing:
            return [self(value) for value in values]
        way = np.sign(missing)
        order = np.argsort(way * (steps - np.divide(values, self._step)), kind="stable")
        np.add.at(steps, np.resize(order, abs(missing)), way)
        return [self(count * self._step) for count in steps.tolist()]

    @property
    def _scale(self) -> int:
        return 100 if self.kind == "points" else 1

    @property
    def _digits(self) -> int:
        """Points get two figures, and other units three. Zero is for what cannot be written so."""
        largest = self.largest * self._scale
        if not SMALLEST <= largest < LARGEST:
            return 0
        magnitude = int(np.floor(np.log10(largest * 1.0005)))
        return max(1, 1 - magnitude) if self.kind == "points" else max(0, 2 - magnitude)

    @property
    def _step(self) -> float:
        return 10.0**-self._digits / self._scale

    def _steps(self, value: float) -> int:
        return round(value / self._step) if self.largest < LARGEST else 0
