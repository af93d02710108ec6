"""Files that releases wrote. They are never edited."""

from pathlib import Path

SAMPLES = Path(__file__).parent
