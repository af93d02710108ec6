"""The input itself with its reasons on it: a shaded text, or a heat map."""

import base64
import io
from collections.abc import Mapping, Sequence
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
from sparx_widgets.text.names import Debate
from sparx_widgets.text.narrative import Narrative, View
from sparx_widgets.text.reasons.words import as_told

_UNREAD_SHOWN = 160


def add_source(payload: out.Payload, record: ReasonsRecord, narrative: Narrative) -> None:
    """Add the text or the picture that is explained, and a small heat map to each node."""
    small = argument_pictures(record) if isinstance(record, SparxRecord) else {}
    _add_pictures(payload["views"].get("graph"), small)
    if (view := narrative.views.get("reasons")) is None:
        return
    record, picture = as_told(record, narrative.say), payload["views"]["reasons"]
    picture["clouds"] = record.schema.medium == "words"
    if record.schema.spans:
        picture["source"] = {"tokens": _tokens(record, view), "pictures": [], "key": ""}
    elif isinstance(record.reasons, RegionReasons):
        picture["source"] = _heat_maps(record, view.drawn)
        _add_pictures(picture, _reasons_pictures(record, record.reasons, view.drawn))


def _add_pictures(picture: out.Picture | None, small: Mapping[str, str]) -> None:
    for node in (node for layer in (picture["layers"] if picture else ()) for node in layer):
        node.update({"picture": small[node["id"]]} if node["id"] in small else {})


def _heat_maps(record: ReasonsRecord, debate: Debate) -> out.Source:
    keys = (
        ("heat.picture", "heat.reasons", "heat.key")
        if record.case
        else ("heat.mean", "heat.sizes", "heat.key.overall")
    )
    first, second, key = (str(debate.say(each, claim=debate.claim)) for each in keys)
    own, drawn = brightness(record.schema, record.case), ink(record.schema, record.case)
    own = own[..., :3] if own.shape[2] > 1 else own if drawn is None else 1 - drawn[..., None]
    heat = _heat(record, *_pixel_effects(record))
    return {"tokens": [], "pictures": [[_uri(own), first], [heat, second]], "key": key}


def _reasons_pictures(
    record: ReasonsRecord, reasons: RegionReasons, drawn: Debate
) -> dict[str, str]:
    """Return by id a small heat map for each region that has a row, and for each group."""
    pixels, flows = (
        _pixel_effects(record)[0],
        reasons.pixels.flows(record.target, record.most_groups),
    )
    groups = (node for node in drawn.nodes() if node.kind == "group")
    columns = [*flows.values.T, flows.remainder]
    pictures = {g.id: _heat(record, pixels, own) for g, own in zip(groups, columns, strict=False)}
    for row in (node for node in drawn.layers[0] if node.kind == "feature"):
        # A row shows where its region is, in the colour of its side.
        inside = reasons.members[row.position - reasons.first, list(pixels)]
        pictures[row.id] = _heat(record, pixels, inside * np.sign(row.net or 0), strength=0.8)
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


def _tokens(record: ReasonsRecord, view: View) -> list[out.Token]:
    reasons, tokens = {n.position: n for n in view.whole.layers[0]}, list[out.Token]()
    unit, spans, rows = view.whole.unit, record.schema.spans, view.ids
    uses = np.bincount([span.feature for span in spans if span.feature >= 0])
    for span in spans:
        token = out.Token(text=span.text)
        if span.feature == UNREAD:
            # The part that is shown is the one beside the words that are read.
            more = "…" * (len(span.text) > _UNREAD_SHOWN)
            text = span.text[:_UNREAD_SHOWN] + more if tokens else more + span.text[-_UNREAD_SHOWN:]
            token |= {"text": text, "unread": True, "title": str(view.whole.say("sentence.unread"))}
        elif reason := reasons.get(span.feature):
            # Words that count as one share their effect.
            net = reason.net or 0
            size = abs(net) / (unit.largest or 1.0) / uses[span.feature]
            side = net > 0 if abs(net) > 1e-12 else None
            token["effect"] = {
                "amount": reason.amount,
                "supports": side,
                "size": round(float(size), 3),
            }
            token["title"] = f"{reason.label}: {unit.with_name(reason.amount)}"
            if reason.id in rows:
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
