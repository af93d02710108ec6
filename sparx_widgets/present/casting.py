"""Make the subject of an explanation from a study, and give its arguments their ids."""

from dataclasses import replace

from sparx_widgets.present.cast import Cast, cast_in_order
from sparx_widgets.present.layout import arrange
from sparx_widgets.present.sparx_debate import sparx_debate
from sparx_widgets.present.subject import Subject
from sparx_widgets.sparx.size import Sizes
from sparx_widgets.sparx.study import Study


def subject_of(study: Study, sizes: Sizes | None, target: int) -> Subject:
    """Fit the graph of this size, or of the best size, and name its arguments."""
    reading, graph = study.reading, study.graph(sizes)
    subject = Subject(
        graph=graph,
        schema=reading.schema,
        outputs=reading.outputs,
        case=reading.case if study.local else None,
        target=target,
        cast=cast_in_order([range(width) for width in graph.network.widths]),
        notes=reading.notes,
        rows=None if reading.data is None else (len(reading.data.codes), reading.data.total),
        hopeless=sizes is None and not graph.faithfulness.faithful,
    )
    return replace(subject, cast=_first_cast(subject))


def _first_cast(subject: Subject) -> Cast:
    """Name the arguments from top to bottom of the order with the fewest crossings."""
    return cast_in_order([order.tolist() for order in arrange(sparx_debate(subject))[1:-1]])
