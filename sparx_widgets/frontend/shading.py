"""The input itself with its reasons on it: a shaded text, strips over time, or a heat map."""

import base64
import io
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from sparx_widgets.arrays import Array
from sparx_widgets.data.parts import quantity
from sparx_widgets.data.schema import UNREAD, Passage
from sparx_widgets.frontend import palette
from sparx_widgets.frontend import protocol as out
from sparx_widgets.methods.medium import Heat, Strip, medium_of
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.contributions import contributions
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.models.pairs import SEPARATOR
from sparx_widgets.narration.effects import as_told
from sparx_widgets.narration.narrative import Narrative, View

_UNREAD_SHOWN = 160
"""How many letters are shown of a part of a text that the model does not read."""
_STEPS_WITH_TITLES = 100
"""A longer sequence has no tooltip for each step, to keep the payload small."""
_Colours = tuple[str, str]
"""For positive values, and for negative ones."""


def add_source(payload: out.Payload, record: ReasonsRecord, narrative: Narrative) -> None:
    """Add the text or the picture that is explained, and a small heat map to each node."""
    medium, views = medium_of(record.schema), payload["views"]
    if isinstance(record, SparxRecord):
        heats = medium.argument_heats(record, partial(_inputs, record))
        _add_thumbnails(views["graph"], heats, (palette.SUPPORT, palette.ATTACK))
    if (view := narrative.views.get("reasons")) is None:
        return
    views["reasons"]["clouds"] = medium.cloud_cards
    source = medium.source(as_told(record, narrative.say), list(view.drawn.nodes()))
    if source is None:
        return
    shown = out.SourcePayload(
        tokens=_tokens(source.passages, view),
        strips=[],
        axis=[],
        sided=view.drawn.local,
        pictures=[],
        key="",
    )
    if source.strips:
        shown |= _strips(source.strips, view, chosen=bool(len(record.require_effects().usual)))
    colours = (palette.FOR, palette.AGAINST) if record.case else (palette.INK, palette.INK)
    if source.picture is not None and source.heat:
        keys = ("heat.picture", "heat.reasons", "heat.key")
        keys = keys if record.case else ("heat.mean", "heat.sizes", "heat.key.overall")
        first, second, key = (str(narrative.say(each, claim=view.drawn.claim)) for each in keys)
        shown["pictures"] = [
            [_uri(source.picture), first],
            [_painted(source.heat, colours), second],
        ]
        shown["key"] = key
    views["reasons"]["source"] = shown
    _add_thumbnails(views["reasons"], source.thumbnails, colours)


def _strips(strips: Sequence[Strip], view: View, *, chosen: bool) -> Any:
    """Return the fields of a sequence's source, whose reference the user may have ``chosen``."""
    debate, say, steps = view.drawn, view.drawn.say, len(strips[0].values)
    largest, drawn = max(abs(strip.effects).max() for strip in strips) or 1.0, []
    key = "time.step.overall" if not debate.local else "time.step.chosen" if chosen else "time.step"
    for node, values, usual, effects, spread in strips:
        both = np.array([values, usual])
        # A mean varies little over time, which must not look like a large change.
        span, middle = max(float(np.ptp(both)), 2 * spread) or 1.0, (both.min() + both.max()) / 2
        heights = (0.5 + (both - middle) / span).round(2).tolist()
        titles = [
            say(
                key,
                name=node.name,
                step=step + 1,
                value=quantity(value, spread),
                usual=quantity(mean if debate.local else value, 10 * spread),
                amount=debate.unit(effect, named=True),
            )
            for step, (value, mean, effect) in enumerate(zip(values, usual, effects, strict=True))
            if steps <= _STEPS_WITH_TITLES
        ]
        shades = (effects / largest).round(2).tolist()
        drawn.append(
            out.StripPayload(
                node=node.id,
                name=node.name,
                scale=[quantity(middle + side * span / 2, 10 * span) for side in (-1, 1)],
                heights=heights[0],
                usual=heights[1],
                effects=shades,
                titles=list(map(str, titles)),
            )
        )
    axis = [str(say("time.start")), str(say("time.end", last=steps))]
    keys = (
        ("time.key.chosen", "time.key.chosen.overall")
        if chosen
        else ("time.key", "time.key.overall")
    )
    told = say(keys[not debate.local], claim=debate.claim)
    return {"strips": drawn, "axis": axis, "key": str(told)}


def _add_thumbnails(picture: out.Picture, heats: Mapping[str, Heat], colours: _Colours) -> None:
    for node in (node for layer in picture["layers"] for node in layer if node["id"] in heats):
        node["picture"] = _painted(heats[node["id"]], colours)


def _inputs(record: SparxRecord) -> dict[str, Array]:
    """Return by id what each argument of a graph gets from each feature."""
    effects = contributions(record)[1]
    return {
        key: np.array([each.values[layer][row] for each in effects])
        for layer, ids in enumerate(record.naming.ids)
        for row, key in enumerate(ids)
    }


def from_uri(uri: str) -> Array:
    """Return the pixels of one of these pictures."""
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2])))) / 255


def _tokens(spans: Sequence[Passage], view: View) -> list[out.Token]:
    reasons, tokens = {n.position: n for n in view.whole.features}, list[out.Token]()
    unit, rows = view.whole.unit, view.ids
    uses = np.bincount([span.feature for span in spans if span.feature >= 0])
    for span in spans:
        token = out.Token(text=span.text)
        if span.feature == UNREAD:
            # The part that is shown is the one beside the words that are read.
            more = "…" if len(span.text) > _UNREAD_SHOWN else ""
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
    return _as_two_texts(tokens, view) if any(SEPARATOR in s.text for s in spans) else tokens


def _as_two_texts(tokens: list[out.Token], view: View) -> list[out.Token]:
    first, second = (
        out.Token(text=str(view.whole.say(key)), heading=True)
        for key in ("sentence.first", "sentence.second")
    )
    parted = [first]
    for token in tokens:
        before, found, after = token["text"].partition(SEPARATOR)
        parted += [token | {"text": before}, second, token | {"text": after}] if found else [token]
    return parted


def _painted(heat: Heat, colours: _Colours) -> str:
    """Return the picture in faint grey, with its values in colour."""
    values = heat.values
    positive, negative = (np.array(ImageColor.getrgb(each)) / 255 for each in colours)
    # The few strongest pixels would leave all others pale.
    top = np.quantile(abs(values[values != 0]), 0.98) if values.any() else 1.0
    cover = heat.strength * np.minimum(abs(values) / top, 1)[..., None]
    colour = np.where(values[..., None] > 0, positive, negative)
    return _uri((1 - cover) * (1 - 0.2 * heat.darkness[..., None]) + cover * colour)


def _uri(pixels: Array) -> str:
    rgb = np.broadcast_to(np.round(255 * pixels).astype(np.uint8), (*pixels.shape[:2], 3))
    content = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(rgb)).save(content, "png")
    return "data:image/png;base64," + base64.b64encode(content.getvalue()).decode()
