"""The templates on a graph's quality, its arguments' names, and the rules in it."""

GRAPH: dict[str, str] = {
    # How good the graph is.
    "grade.faithful": "Faithful. {trust}",
    "grade.sketch": "A useful sketch. {trust}",
    "grade.rough": "Only a rough guide. {trust}",
    "grade.none": "No explanation. {trust}",
    "verdict.first_layer": (
        "It is a small network fitted to the model, in which the {neurons} neurons in the first "
        "of its {depth} hidden layers are grouped into {arguments}."
    ),
    "verdict.useless": (
        "This small graph does not follow the model, so its arguments explain nothing. The "
        "features’ effects still hold, since they are measured on the model itself."
    ),
    "warning.useless": (
        "This graph does not explain the model: it agrees on {agreement} of {cases}, and guessing "
        "gets {baseline}. Rely on the reasons instead."
    ),
    "warning.useless.value": (
        "This graph does not explain the model: it follows {explained} of how the model varies. "
        "Rely on the reasons instead."
    ),
    "warning.one_layer": (
        "With one layer of arguments, this graph is only a rough guide. All layers may follow the "
        "model better."
    ),
    "ui.layers": "Layers of arguments",
    "ui.one": "One layer",
    "ui.all": "All layers",
    # When an argument is active.
    "activity.named": (
        "Its strength averages {inside} in {cases} that fit its name, and {outside} in the others."
    ),
    "activity.renamed": (
        "Its strength averages {inside} in {cases} with {conditions}, and {outside} in the others."
    ),
    "activity.met": "This case is of the first kind.",
    "activity.unmet": "This case is one of the others.",
    "activity.remark": "not fully met",
    "activity.key": (
        "A name says where an argument is strong; it fades further away. One is “mixed” if no "
        "three conditions can say that."
    ),
    "picture.would_for": "would be for",
    "picture.would_against": "would be against",
    "activity.mixed": "No three conditions tell when it is active.",
    # The arguments that carry a rule.
    "ui.rules": "Light up a rule",
    "carriers.title": "Where rule {id} lives",
    "carriers.remark": "carries {rules}",
    "carriers.brief": "In the graph, it lives in {arguments}.",
    "carriers.most": "The rule “{rule}” is carried by {arguments}.",
    "carriers.part": "Part of the rule “{rule}” is carried by {arguments}.",
    "carriers.check": (
        "That is {count} of the layer’s {total} neurons. Holding them at their mean in the real "
        "model removes {removed} of the rule."
    ),
    "carriers.others": "Holding all the others removes {others}.",
    "carriers.all": "all",
    "carriers.nothing": "none",
    "carriers.unconfirmed": (
        "The graph has the rule “{rule}” in {arguments}, but the model does not bear that out: "
        "holding those neurons at their mean removes {removed} of it."
    ),
    "carriers.none": "This graph does not show the rule “{rule}”. One with more arguments may.",
    "carriers.none.nearby": (
        "This graph does not show the rule “{rule}”. It is fitted around this case, and the graph "
        "of all cases may have it."
    ),
}
