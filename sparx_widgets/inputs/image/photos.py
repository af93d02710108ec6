"""The user's image as the model's input, and as a photo to show that has the same crop."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError, cause

_IMAGENET = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


@dataclass(frozen=True, eq=False)
class Photo:
    """A batch of one, and the input values that stand for black and white in each channel."""

    batch: torch.Tensor
    black: Array
    white: Array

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
        batch = _batch(image)
        return Photo(batch, *_guess_range(batch))
    picture = _open(image).convert("L" if grey else "RGB")
    blanks = [Image.new(picture.mode, picture.size, colour) for colour in ("black", "white")]
    try:
        results = [preprocess(each) for each in (picture, *blanks)]
    except Exception as error:
        raise DataError(f"preprocess fails on a PIL image ({cause(error)}).") from error
    batch, *ends = map(_batch, results)
    black, white = (end[0].flatten(1).median(1).values.cpu().double().numpy() for end in ends)
    return (
        Photo(batch, black, white) if np.all(white != black) else Photo(batch, *_guess_range(batch))
    )


def _open(image: Any) -> Image.Image:
    """Return an upright picture, on white where it was transparent."""
    try:
        if isinstance(image, str | os.PathLike):
            with Image.open(image) as file:
                return _open(ImageOps.exif_transpose(file))
        if not isinstance(image, Image.Image):
            array = np.asarray(image)
            if array.dtype.kind == "f" and not 0 <= array.min() <= array.max() <= 255:
                raise ValueError("its values must lie from 0 to 1, or from 0 to 255")
            full = (
                65535
                if array.dtype == np.uint16
                else 1
                if array.dtype.kind in "bf" and array.max() <= 1
                else 255
            )
            image = Image.fromarray(np.round(array.squeeze() * (255 / full)).astype(np.uint8))
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith("I;16"):
            return _open(np.asarray(image).astype(np.uint16))
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    except (OSError, TypeError, ValueError, Image.DecompressionBombError) as error:
        raise DataError(
            f"Cannot read the image ({cause(error)}). Pass a path, a PIL image, or an array of "
            "height × width × channels."
        ) from error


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
    """Take the first usual scaling that fits. It colours the photo, and affects no number."""
    values = batch[0].flatten(1).cpu().double().numpy()
    low, high, ones = values.min(1), values.max(1), np.ones(len(values))
    mean, spread = _IMAGENET
    ranges = [(0 * ones, ones), (-ones, ones), (-mean / spread, (1 - mean) / spread)]
    for black, white in ranges[: 3 if len(values) == 3 else 2]:
        if np.all(low >= black - 0.02) and np.all(high <= white + 0.02):
            return black, white
    return low.min() * ones, high.max() * ones
