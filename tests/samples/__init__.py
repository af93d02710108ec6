"""Files of each format version. Those of a released version are never edited."""

from pathlib import Path

SAMPLES = Path(__file__).parent
