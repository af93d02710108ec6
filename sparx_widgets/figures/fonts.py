"""Fonts for figures: matplotlib's own, backed by installed ones for letters that it lacks."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

DEFAULT = "DejaVu Sans"


def families_for(texts: Iterable[str]) -> list[str]:
    """Return font families that together cover as much of the texts as can be."""
    letters = {letter for text in texts for letter in text if letter.isprintable()}
    return [DEFAULT, *sorted({_family_of(letter) for letter in letters} - {DEFAULT})]


def as_written(texts: Iterable[str]) -> dict[str, Any]:
    """Return the properties with which matplotlib draws these texts, and reads no TeX in them."""
    return {"parse_math": False, "usetex": False, "family": families_for(texts)}


def file_for(texts: Iterable[str]) -> str:
    """Return the one font file that covers most of the texts."""
    letters = set("".join(texts))
    files = [
        font_manager.findfont(font_manager.FontProperties(family=[name]))
        for name in families_for(letters)
    ]
    return max(files, key=lambda file: -len(missing_from(file, letters)))


def missing_from(file: str, texts: Iterable[str]) -> str:
    """Return the letters of the texts that a font file would draw as boxes."""
    letters = dict.fromkeys(c for text in texts for c in text if c.isprintable())
    return "".join(c for c in letters if not _open(file).get_char_index(ord(c)))


@cache
def _open(file: str) -> FT2Font:
    return FT2Font(file)


@cache
def _family_of(letter: str) -> str:
    upright = [font for font in font_manager.fontManager.ttflist if font.style == "normal"]
    # Last Resort has a box for every letter, and matplotlib falls back on it by itself.
    fonts = [font for font in upright if "Last Resort" not in font.name]
    for font in sorted(fonts, key=lambda f: (f.name != DEFAULT, "Sans" not in f.name, f.name)):
        try:
            if _open(str(font.fname)).get_char_index(ord(letter)):
                return font.name
        except (OSError, RuntimeError):
            continue
    return DEFAULT
