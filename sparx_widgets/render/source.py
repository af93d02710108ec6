"""The input itself with its reasons on it: a shaded text, or a heat map."""

import base64
import io
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image, ImageColor

from sparx_widgets.arrays import Array
from sparx_widgets.inputs.base import UNREAD
from sparx_widgets.inputs.image.regions import brightness, ink
from sparx_widgets.inputs.tabular.pixels import arranged
from sparx_widgets.methods.reasons.effects import OUTPUT
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.reasons.regions import RegionReasons
from sparx_widgets.methods.sparx.contributions import contributions
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.render import palette
from sparx_widgets.render import protocol as out
from sparx_widgets.text.reasons.overview import Overview

_UNREAD_SHOWN = 160


def source_payload(view: Overview) -> out.Source | None:
    """Return the text or the picture, if the input is one."""
    record, say = view.record, view.say
    if record.schema.spans:
        return {"tokens": _tokens(view), "pictures": [], "key": ""}
    if not isinstance(record.reasons, RegionReasons):
        return None
    keys = ("picture", "reasons", "key") if record.case else ("mean", "sizes", "key.overall")
    first, second, key = (str(say(f"heat.{each}", claim=view.claim)) for each in keys)
    own, drawn = brightness(record.schema, record.case), ink(record.schema, record.case)
    own = own[..., :3] if own.shape[2] > 1 else own if drawn is None else 1 - drawn[..., None]
    heat = _heat(record, *_pixel_effects(record))
    return {"tokens": [], "pictures": [[_uri(own), first], [heat, second]], "key": key}


def overview_pictures(view: Overview) -> dict[str, str]:
    """Return by id a small heat map for each region that has a row, and for each group."""
    record, reasons = view.record, view.record.reasons
    if not isinstance(reasons, RegionReasons):
        return {}
    pixels, flows = (
        _pixel_effects(record)[0],
        reasons.pixels.flows(record.target, record.most_groups),
    )
    columns = [*flows.values.T, flows.remainder]
    pictures = {
        g.id: _heat(record, pixels, own) for g, own in zip(view.groups, columns, strict=False)
    }
    for row in view.shown:
        # A row shows where its region is, in the colour of its side.
        inside = reasons.members[row.position - reasons.first, list(pixels)]
        pictures[row.id] = _heat(record, pixels, inside * np.sign(row.effect), strength=0.8)
    return pictures


def argument_pictures(record: SparxRecord) -> dict[str, str]:
    """Return by id what each argument of a graph gets from each pixel."""
    if not record.schema.shape or record.schema.has_components:
        return {}
    effects = contributions(record)[1]
    pixels = [i for i, feature in enumerate(record.schema.features) if feature.encoded]
    colours = palette.SUPPORT, palette.ATTACK
    return {
        key: _heat(record, pixels, np.array([e.values[layer][row] for e in effects]), colours)
        for layer, ids in enumerate(record.naming.ids)
        for row, key in enumerate(ids)
    }


def from_uri(uri: str) -> Array:
    """Return the pixels of one of these pictures."""
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2])))) / 255


def _tokens(view: Overview) -> list[out.Token]:
    reasons, tokens = {reason.position: reason for reason in view.reasons}, list[out.Token]()
    largest = max(abs(reason.effect) for reason in view.reasons) or 1.0
    spans = view.record.schema.spans
    uses = np.bincount([span.feature for span in spans if span.feature >= 0])
    for span in spans:
        token = out.Token(text=span.text)
        if span.feature == UNREAD:
            # The part that is shown is the one beside the words that are read.
            more = "…" * (len(span.text) > _UNREAD_SHOWN)
            text = span.text[:_UNREAD_SHOWN] + more if tokens else more + span.text[-_UNREAD_SHOWN:]
            token |= {"text": text, "unread": True, "title": str(view.say("sentence.unread"))}
        elif reason := reasons.get(span.feature):
            # Words that count as one share their effect.
            size, amount = (
                abs(reason.effect) / largest / uses[span.feature],
                view.size(reason.effect),
            )
            side = view.side(reason.effect)
            token["effect"] = {
                "amount": view.size(reason.effect, unit=False),
                "supports": side,
                "size": round(float(size), 3),
            }
            token["title"] = f"{reason.label}: {amount}"
            if reason in view.shown:
                token["node"] = reason.id
        tokens.append(token)
    return tokens


def _pixel_effects(record: ReasonsRecord) -> tuple[Sequence[int], Array]:
    assert isinstance(record.reasons, RegionReasons)
    effects = replace(record, reasons=record.reasons.pixels).require_effects()
    return effects.features, effects.values[OUTPUT]


def _heat(
    record: ReasonsRecord,
    pixels: Sequence[int],
    values: Array,
    colours: tuple[str, str] | None = None,
    strength: float = 1.0,
) -> str:
    """Return the picture in faint grey, with a value for some of its pixels in colour."""
    schema, every = record.schema, np.zeros(len(record.schema.variables))
    every[list(pixels)] = values
    heat, drawn = arranged(every, schema.shape).sum(2), ink(schema, record.case)
    darkness = 1 - brightness(schema, record.case).mean(2) if drawn is None else drawn
    colours = colours or ((palette.FOR, palette.AGAINST) if record.case else (palette.INK,) * 2)
    positive, negative = (np.array(ImageColor.getrgb(each)) / 255 for each in colours)
    # The few strongest pixels would leave all others pale.
    top = np.quantile(abs(heat[heat != 0]), 0.98) if heat.any() else 1.0
    cover = strength * np.minimum(abs(heat) / top, 1)[..., None]
    colour = np.where(heat[..., None] > 0, positive, negative)
    return _uri((1 - cover) * (1 - 0.2 * darkness[..., None]) + cover * colour)


def _uri(pixels: Array) -> str:
    rgb = np.broadcast_to(np.round(255 * pixels).astype(np.uint8), (*pixels.shape[:2], 3))
    content = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(rgb)).save(content, "png")
    return "data:image/png;base64," + base64.b64encode(content.getvalue()).decode()
