"""How large a problem may be. The limits keep time and memory bounded on a laptop."""

from sparx_widgets.errors import LimitError

NEURONS_PER_LAYER = 4096
NEURONS = 16384
HIDDEN_LAYERS = 16
INPUTS = 4096
OUTPUTS = 1000
SAMPLES = 100_000
VALUES = 200_000_000
"""The most activations that are held at once: samples times the number of neurons and inputs."""
PIXELS = 1024 * 1024
"""The size of an image model's input."""
PHOTO_PIXELS = 64_000_000
"""The size of a photo before it is scaled down."""
ACTIVATION = 8_000_000
"""The values in the layer of an image model that is explained."""
WORDS = 5000
LETTERS = 100_000
ARGUMENTS = 500
"""This and the next limit are for a debate that is built by hand."""
RELATIONS = 10_000
DRAWN_ARGUMENTS = 60
"""This and the next limit are for a debate that the widget draws."""
DRAWN_RELATIONS = 400
CASES_ON_A_PAGE = 200
ROWS = 10_000
"""A table with more rows is subsampled, and not refused."""
CELLS = 8_000_000
"""So is one with more values."""
AUDITED = 100_000_000
"""The most values in a table that is audited, since an audit takes all of its rows."""


def within(count: int, limit: int, what: str, way_out: str) -> None:
    """Refuse a count beyond its limit."""
    if count > limit:
        raise LimitError(f"{count:,} {what} is beyond the limit of {limit:,}. {way_out}")


def check_inputs(count: int) -> None:
    """Refuse too many columns, before or after preprocessing."""
    within(count, INPUTS, "inputs", "Explain a model that takes fewer features or components.")


def check_layers(widths: list[int]) -> None:
    """Refuse a network that is too large, given the widths of its hidden and output layers."""
    way_out = "Explain a smaller network, or the last few layers of this one."
    *hidden, outputs = widths
    within(len(hidden), HIDDEN_LAYERS, "hidden layers", way_out)
    within(max(hidden, default=0), NEURONS_PER_LAYER, "neurons in one layer", way_out)
    within(sum(hidden), NEURONS, "hidden neurons", way_out)
    within(outputs, OUTPUTS, "outputs", "Explain a network with only the outputs of interest.")


def check_picture(height: int, width: int, *, photo: bool = False) -> None:
    """Refuse a model's input, or a photo before its preprocessing, that has too many pixels."""
    limit, way_out = (PHOTO_PIXELS, "first") if photo else (PIXELS, "to the size it was trained on")
    what = f"pixels ({width:,} × {height:,}) in {'a photo' if photo else 'the input of a model'}"
    within(height * width, limit, what, f"Resize it {way_out}.")
