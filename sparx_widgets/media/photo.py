"""The user's image as the model's input, and as a photo to show that has the same crop."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps

from sparx_widgets import limits
from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError, SparxError, cause

_IMAGENET = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


@dataclass(frozen=True, eq=False)
class Photo:
    """A batch of one, and the input values that stand for black and white in each channel."""

    batch: torch.Tensor
    black: Array
    white: Array
    channels_last: bool

    def as_input(self, batch: torch.Tensor) -> torch.Tensor:
        """Reorder a channels-first batch into the order that the model takes."""
        return batch.permute(0, 2, 3, 1) if self.channels_last else batch

    def pixels(self) -> Array:
        """Return height × width × RGB, from 0 to 1."""
        values = self.batch[0].detach().cpu().double().numpy().transpose(1, 2, 0)
        shades = np.clip((values - self.black) / (self.white - self.black + 1e-12), 0, 1)
        return shades if shades.shape[2] == 3 else np.repeat(shades.mean(2, keepdims=True), 3, 2)


@torch.inference_mode(False)
def read_photo(image: Any, preprocess: Callable[[Any], Any] | None, *, grey: bool) -> Photo:
    """Take a preprocessed tensor as it is, and anything else through ``preprocess``."""
    if preprocess is None:
        channels_first = isinstance(image, np.ndarray) and image.ndim > 2 and image.shape[-3] <= 3
        if not (channels_first or isinstance(image, torch.Tensor | Mapping)):
            raise DataError(
                "A photo needs the model's own resizing and normalising. Pass that as "
                "preprocess=, or pass the preprocessed tensor."
            )
        batch, last = _channels_first(_batch(image))
        return Photo(batch, *_guess_range(batch), last)
    picture = _open(image).convert("L" if grey else "RGB")

    def prepared(each: Image.Image) -> tuple[torch.Tensor, bool]:
        try:
            result = preprocess(each)
        except Exception as error:
            raise DataError(f"preprocess fails on a PIL image ({cause(error)}).") from error
        return _channels_first(_batch(result))

    batch, last = prepared(picture)
    ends = (prepared(Image.new(picture.mode, picture.size, c))[0] for c in ("black", "white"))
    black, white = (end[0].flatten(1).median(1).values.cpu().double().numpy() for end in ends)
    black, white = (black, white) if np.all(white != black) else _guess_range(batch)
    return Photo(batch, black, white, last)


def _open(image: Any) -> Image.Image:
    """Return an upright picture of eight bits, on white where it was transparent."""
    try:
        if isinstance(image, str | os.PathLike) or hasattr(image, "read"):
            with Image.open(image) as file:
                return _open(file)
        if not isinstance(image, Image.Image):
            image = Image.fromarray(_eight_bits(np.asarray(image).squeeze()))
        limits.check_picture(image.height, image.width, photo=True)
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith(("I", "F")):
            return _open(np.asarray(image))
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    except SparxError:
        raise
    except (OSError, TypeError, ValueError, Image.DecompressionBombError) as error:
        raise DataError(
            f"Cannot read the image ({cause(error)}). Pass a path, a file, a PIL image, or an "
            "array of height × width × channels."
        ) from error


def _eight_bits(array: np.ndarray) -> np.ndarray:
    height, width = array.shape[:2]
    limits.check_picture(height, width, photo=True)
    if array.dtype.kind in "bf":
        scales, wanted = (1, 255), "from 0 to 1, or from 0 to 255"
    else:
        deep = array.dtype.kind == "u" and array.dtype.itemsize == 2
        scales, wanted = (65535 if deep else 255, 65535), "from 0 to 255, or from 0 to 65,535"
    if not 0 <= array.min() <= array.max() <= scales[1]:
        raise ValueError(f"its values must lie {wanted}")
    full = scales[int(array.max() > scales[0])]
    return array if array.dtype == np.uint8 else np.round(array * (255 / full)).astype(np.uint8)


def _channels_first(batch: torch.Tensor) -> tuple[torch.Tensor, bool]:
    """Return a batch with its channels first, and whether the model takes them last."""
    last = batch.shape[1] > 4 >= batch.shape[3]
    batch = batch.permute(0, 3, 1, 2) if last else batch
    limits.check_picture(*batch.shape[2:])
    return batch, last


def _batch(value: Any) -> torch.Tensor:
    value = value.get("pixel_values") if isinstance(value, Mapping) else value
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    if not isinstance(value, torch.Tensor | np.ndarray):
        raise DataError(f"The model's input must be a tensor, not {type(value).__name__}.")
    batch = value.detach().clone() if isinstance(value, torch.Tensor) else torch.tensor(value)
    batch = batch[(None,) * max(0, 4 - batch.ndim)]
    if batch.ndim != 4 or len(batch) != 1 or not batch.is_floating_point():
        raise DataError(
            "The model's input must be one image of floats, as channels × height × width, not "
            f"{batch.dtype} of the shape {tuple(batch.shape)}."
        )
    if not torch.isfinite(batch).all():
        raise DataError("The image holds NaN or infinity.")
    return batch


def _guess_range(batch: torch.Tensor) -> tuple[Array, Array]:
    """Guess the values of black and white, from the first common normalisation that fits.

    The guess only affects how the photo is shown, and no number.
    """
    values = batch[0].flatten(1).cpu().double().numpy()
    low, high, ones = values.min(1), values.max(1), np.ones(len(values))
    mean, spread = _IMAGENET
    ranges = [(0 * ones, ones), (-ones, ones), (-mean / spread, (1 - mean) / spread)]
    for black, white in ranges[: 3 if len(values) == 3 else 2]:
        if np.all(low >= black - 0.02) and np.all(high <= white + 0.02):
            return black, white
    return low.min() * ones, high.max() * ones
