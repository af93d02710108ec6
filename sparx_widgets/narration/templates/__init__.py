"""Every sentence of an explanation, as a template in English. Each topic has a file."""

from sparx_widgets.narration.templates.answers import ANSWERS
from sparx_widgets.narration.templates.audit import AUDIT
from sparx_widgets.narration.templates.checks import CHECKS
from sparx_widgets.narration.templates.debates import DEBATES
from sparx_widgets.narration.templates.graph import GRAPH
from sparx_widgets.narration.templates.media import MEDIA
from sparx_widgets.narration.templates.names import NAMES
from sparx_widgets.narration.templates.points import POINTS
from sparx_widgets.narration.templates.reasons import REASONS
from sparx_widgets.narration.templates.relevance import RELEVANCE
from sparx_widgets.narration.templates.repair import REPAIR
from sparx_widgets.narration.templates.rules import RULES
from sparx_widgets.narration.templates.screen import SCREEN

TEMPLATES: dict[str, str] = {
    **NAMES,
    **REASONS,
    **RULES,
    **GRAPH,
    **POINTS,
    **ANSWERS,
    **CHECKS,
    **SCREEN,
    **RELEVANCE,
    **REPAIR,
    **AUDIT,
    **DEBATES,
    **MEDIA,
}
