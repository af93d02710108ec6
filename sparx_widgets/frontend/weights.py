"""A debate with weights: what its editor needs, and its picture for the painter."""

import numpy as np

from sparx_widgets import limits
from sparx_widgets.frontend import protocol as out
from sparx_widgets.narration.numbers import amount, signed
from sparx_widgets.narration.templates import TEMPLATES
from sparx_widgets.narration.wording import Wording
from sparx_widgets.qaf.building import PlainDebate
from sparx_widgets.qaf.framework import Argument, Framework

_SHARED = (
    "language",
    "term",
    "list.two",
    "list.comma",
    "ui.back",
    "ui.next",
    "ui.download",
    "ui.picture",
    "ui.page",
    "ui.old_still",
)


def sheet_of(
    say: Wording, own: PlainDebate | None = None, note: str = "", edit: str = ""
) -> out.Sheet:
    """Return the editor's templates and limits, and any debate that is a model's ``own``."""
    keys = (key for key in TEMPLATES if key.startswith("debate.") or key in _SHARED)
    words = {key.removeprefix("debate."): say.overrides.get(key, TEMPLATES[key]) for key in keys}
    return out.Sheet(
        own=own,
        note=note,
        edit=edit,
        words=words,
        most=[limits.DRAWN_ARGUMENTS, limits.DRAWN_RELATIONS],
    )


def check_drawn(framework: Framework) -> None:
    """Refuse a debate that is too large to draw."""
    way_out = "Draw a smaller debate. For a network, SparxWidget has one in its Weights view."
    limits.within(len(framework.ids), limits.DRAWN_ARGUMENTS, "arguments", way_out)
    limits.within(len(framework._weights), limits.DRAWN_RELATIONS, "relations", way_out)


def debate_picture(
    framework: Framework, say: Wording, note: str = "", update: int | None = None
) -> out.Picture:
    """Return the strengths at the inputs' own values, with all weights and base scores.

    They are the final ones, or else those after so many steps of ``update``.
    """
    strengths, labels, count = framework.evaluate(), framework._labels, len(framework.layers)
    if update is not None and 0 <= update <= count:
        layers = list(framework.iterations())[update]
        strengths = dict(zip(framework.ids, np.hstack(layers).ravel().tolist(), strict=True))
        step = say("debate.update" if update else "debate.start", number=update, count=count)
        note = f"{step}. {note}".strip()

    def node(argument: Argument) -> out.GraphNode:
        key, strength = argument.id, amount(strengths[argument.id])
        drawn = out.GraphNode(id=key, kind="argument", label=labels.get(key, key), title=key)
        if not argument.layer:
            return drawn | {
                "kind": "feature",
                "effect": {"amount": strength, "supports": None, "size": 0},
            }
        base = str(say("debate.base", score=amount(argument.base_score or 0)))
        return drawn | {"badge": key if key in labels else "", "value": strength, "remark": base}

    depths, relations = range(len(framework.layers) + 1), framework.relations
    largest = max((abs(each.weight) for each in relations), default=0) or 1.0
    return out.Picture(
        headline="",
        aside="",
        subline="",
        badges=[],
        warnings=[],
        notes=[note],
        key=str(say("debate.key")),
        headings=[
            str(say("debate.layer" if depth else "debate.inputs", layer=depth)) for depth in depths
        ],
        rules=[],
        sides=None,
        layers=[
            [node(each) for each in framework.arguments if each.layer == depth] for depth in depths
        ],
        links=[
            out.LinkPayload(
                source=r.source,
                target=r.target,
                supports=r.weight >= 0,
                width=abs(r.weight) / largest,
                stop=0,
                title="",
                label=signed(r.weight),
            )
            for r in relations
        ],
        stops=[],
        source=None,
        clouds=False,
        photo="",
        topics={},
    )
