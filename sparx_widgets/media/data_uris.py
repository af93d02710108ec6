"""Photos as data URIs, whole and in parts."""

import base64
import io
from collections.abc import Iterable

import numpy as np
from PIL import Image

from sparx_widgets.arrays import Array
from sparx_widgets.data.parts import Input, Part

JPEG = "data:image/jpeg;base64,"
SIDE = 224


def to_uri(pixels: Array) -> str:
    """Return height × width × RGB, from 0 to 1, as a JPEG whose longer side is 224 px at most."""
    picture, content = Image.fromarray(np.round(255 * pixels).astype(np.uint8)), io.BytesIO()
    picture.thumbnail((SIDE, SIDE))
    picture.save(content, "jpeg", quality=72)
    return JPEG + base64.b64encode(content.getvalue()).decode()


def from_uri(uri: str) -> Array:
    """Return the pixels of such a URI."""
    content = io.BytesIO(base64.b64decode(uri.removeprefix(JPEG), validate=True))
    return np.asarray(Image.open(content, formats=["jpeg"]).convert("RGB")) / 255


def photo_input(photo: str, regions: Iterable[tuple[str, str, Array]]) -> Input:
    """Return a part for each region, given as its id, its name and its mask."""
    pixels = from_uri(photo)
    parts = (Part(key, name, picture=_masked(pixels, mask)) for key, name, mask in regions)
    return Input(tuple(parts), photo)


def _masked(pixels: Array, mask: Array) -> str:
    """Return the photo, greyed out where a group is not active."""
    size = pixels.shape[1], pixels.shape[0]
    smooth = Image.fromarray(mask.astype(np.float32)).resize(size, Image.Resampling.BICUBIC)
    active = np.clip(1.6 * np.asarray(smooth), 0, 1)[:, :, None]
    # The grey keeps the photo's outlines, and the active part is lit so that dark things show.
    grey = 0.3 + 0.2 * pixels.mean(2, keepdims=True)
    return to_uri(active * pixels**0.7 + (1 - active) * grey)
