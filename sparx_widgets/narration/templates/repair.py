"""The templates on rejecting and teaching, and on the corrected model."""

REPAIR: dict[str, str] = {
    "ui.reject": "Reject",
    "ui.undo_repair": "Undo",
    "ui.model": "Which model",
    "ui.before": "Original",
    "ui.after": "Corrected",
    "ui.code": "To make it again in Python:",
    "repair.title": "Corrected without {rejected}",
    "repair.note": "This is a corrected copy of the model, trained to do without {rejected}.",
    "ui.rising": "Always raises",
    "ui.falling": "Always lowers",
    "ui.rising.hint": "Teach a copy of the model that a higher value never lowers this output",
    "ui.falling.hint": "Teach a copy of the model that a higher value never raises this output",
    "repair.title.taught": "Taught {taught}",
    "repair.copy": "This is a corrected copy of the model.",
    "repair.note.taught": "It was taught {taught}.",
    "repair.rising": "that {higher} never lowers {output}",
    "repair.falling": "that {higher} never raises {output}",
    "repair.higher": "a rise in {name}",
    "repair.later": "a later {name}",
    "repair.value": "the {name}",
    "repair.a_point": "a point",
    "repair.direction": "the direction of {name}",
    "repair.cases": "the labels of {count} cases",
    "repair.case": "the label of one case",
    "repair.reversed.rising": (
        "For {before} of the cases, {higher} could lower {output} by over {amount}. Now it can "
        "for {after}."
    ),
    "repair.reversed.falling": (
        "For {before} of the cases, {higher} could raise {output} by over {amount}. Now it can "
        "for {after}."
    ),
    "repair.no_guarantee": (
        "A direction is measured within the range of the data, and is not guaranteed."
    ),
    "repair.labelled": "Corrected cases with their label: {after} of {count} ({before} before).",
    "repair.labelled.value": (
        "Corrected cases within {near} of their label: {after} of {count} ({before} before)."
    ),
    "repair.against": "cases against {direction}",
    "repair.given": "share learned of {cases}",
    "repair.missed.against": (
        "{share} of the cases still go against {direction}, and the aim is {aim}"
    ),
    "repair.missed.labels": "it has learned {share} of {cases}, and the aim is {aim}",
    "repair.conflict": "The cause may be a conflict between {one} and {other}.",
    "repair.conflict.undone": (
        "There is a conflict between {one} and {other}: the later lesson has undone the earlier."
    ),
    "trend.heading": "Across all cases",
    "trend.reversed.rising": (
        "On the whole, {higher} raises {output}. For {share} of the cases, it can also lower that "
        "by over {amount}."
    ),
    "trend.reversed.falling": (
        "On the whole, {higher} lowers {output}. For {share} of the cases, it can also raise that "
        "by over {amount}."
    ),
    "repair.feature": "{name}",
    "repair.word": "the word ‘{name}’",
    "repair.missed": "This repair missed its aim: {problems}.",
    "repair.missed.left": "{left} of the effect of {rejected} is left, and the aim is {aim}",
    "repair.missed.moved": (
        "other cases are {moved} from what they should get, and the aim is {aim}"
    ),
    "repair.left.rule": (
        "Of {rejected}, {left} is left: on average it moved those who meet it by {before}, and "
        "now by {after}."
    ),
    "repair.left.share": "Of the effect of {rejected}, {left} is left.",
    "repair.worst": "At worst, {subgroup}.",
    "repair.worst.keeps": (
        "cases with {conditions} ({share} of all) are still {miss} from what they should get, "
        "down from {due}"
    ),
    "repair.worst.moved": (
        "cases with {conditions} ({share} of all) are moved {miss} away from what they should get"
    ),
    "repair.moved_most": "It moves these most: {subgroups}.",
    "repair.subgroup": "“{conditions}” ({amount})",
    "repair.others": "Everyone else moves by {moved} on average.",
    "repair.others.near": (
        "Everyone else moves by {moved} on average, because those who nearly meet a rule had part "
        "of its effect too."
    ),
    "repair.everyone": "All cases move, by {moved} on average.",
    "repair.verdicts": "The verdict changes for {share} of all cases.",
    "repair.labels": (
        "If the labels hold the bias that you removed, the corrected model fits them less well. "
        "That is to be expected."
    ),
    "repair.back": (
        "A new search finds “{rule}”, which is about many of the same cases. It may be a rule of "
        "its own, or the rejected one through other columns."
    ),
    "repair.still": "A new search still finds the rule “{rule}”.",
    "repair.not_back": "A new search finds no rule on the same columns or the same cases.",
    "repair.proxies": "In the data, other columns stand in for {name}: {columns}.",
    "repair.proxy": "{name} tells {share} of it",
    "repair.no_proxies": "No single remaining column tells much of {name}.",
    "repair.head": (
        "The head “{name}” was trained to stay as it is, so it may still have what was rejected. "
        "It moves by {share} of its standard deviation."
    ),
    "repair.outputs": "The other outputs were corrected in the same way, so they move too.",
    "repair.no_proof": "None of this shows that the model is fair.",
    "repair.held_out": (
        "Means, and any accuracy, are from {rows} rows that the repair did not train on."
    ),
    "repair.seen": "With only {rows} rows, the repair was measured on those that it trained on.",
    "repair.effect": "effect of {rejected}",
    "repair.output": "{name}, {group}",
    "repair.moved": "moved, {group}",
    "repair.changed": "verdicts changed, {group}",
    "repair.accuracy": "accuracy, {group}",
    "repair.error": "mean absolute error, {group}",
    "repair.group.case": "this case",
    "repair.group.all": "all cases",
    "repair.group.affected": "those affected",
    "repair.group.others": "everyone else",
}
