"""The templates for a graph: its story, its quality, its arguments' names and its rules."""

GRAPH: dict[str, str] = {
    # For and against.
    "sides.title": "For and against",
    "sides.attacks": "It is attacked by {terms}.",
    "sides.no_attacks": "Nothing attacks it.",
    "sides.silent": "In this case, nothing comes from {names}.",
    "sides.rest": "Weaker links come to {amount}.",
    "sides.total": "From a start of {base}, that makes a score of {total}, which means {graph}.",
    "sides.total.value": "From a start of {base}, that makes {total}.",
    "sides.total.plain": "That makes {total}.",
    "sides.typical": "Each number is how far that link typically moves the score.",
    # One argument.
    "argument.title": "Argument {id}",
    "role.strongest_support": "Argument {id} is the strongest support for {claim} ({amount}).",
    "role.support": "Argument {id} also supports {claim} ({amount}).",
    "role.strongest_attack": "Argument {id} is the strongest attack on {claim} ({amount}).",
    "role.attack": "Argument {id} also attacks {claim} ({amount}).",
    "role.silent_support": "Argument {id} would support {claim}, but it is silent in this case.",
    "role.silent_attack": "Argument {id} would attack {claim}, but it is silent in this case.",
    "role.silent": "Argument {id} is silent in this case.",
    "role.idle": "Argument {id} makes next to no difference.",
    "role.supports": "Argument {id} supports {supports}.",
    "role.attacks": "Argument {id} attacks {attacks}.",
    "role.both": "Argument {id} supports {supports}, and attacks {attacks}.",
    "role.net_for": "In the end it helps {claim} ({amount}).",
    "role.net_against": "In the end it hurts {claim} ({amount}).",
    "basis.rests": "It rests on {terms}.",
    "basis.raised": "It is strengthened by {terms}.",
    "basis.weakened": "It is weakened by {terms}.",
    "basis.held": "It is held back by {terms}.",
    "basis.outweighs": "That outweighs {terms}.",
    "basis.short": "The support from {terms} is not enough to set it off.",
    "basis.default": "It starts out at {base}, before anything is said about it.",
    "basis.negative": "Its strength is below zero ({strength}), which turns its links around.",
    "basis.traced": "Traced back to the features, it depends most on {terms}.",
    "basis.none": "Nothing moves it.",
    # Features.
    "feature.title": "Feature",
    "feature.several.title": "One feature, several arguments",
    "feature.several": "The feature {name} acts through several arguments.",
    "feature.single": "The feature {name} acts mainly through one argument.",
    "feature.idle": "The feature {name} makes next to no difference here.",
    "feature.raises": "It strengthens {raised}.",
    "feature.lowers": "It weakens {lowered}.",
    "feature.raises_lowers": "It strengthens {raised}, and weakens {lowered}.",
    "feature.for": "That speaks for {claim} ({amount}).",
    "feature.against": "That speaks against {claim} ({amount}).",
    "feature.direct_for": "The feature {name} supports {claim} ({amount}).",
    "feature.direct_against": "The feature {name} attacks {claim} ({amount}).",
    "feature.all_for": "Each of these speaks for {claim} ({amount} in all).",
    "feature.all_against": "Each of these speaks against {claim} ({amount} in all).",
    "feature.net_for": "These pull in opposite ways, but on balance for {claim} ({amount}).",
    "feature.net_against": (
        "These pull in opposite ways, but on balance against {claim} ({amount})."
    ),
    "feature.yet_for": (
        "The graph misses its effect: in the model it speaks for {claim} ({amount})."
    ),
    "feature.yet_against": (
        "The graph misses its effect: in the model it speaks against {claim} ({amount})."
    ),
    "feature.opposed": (
        "These pull in opposite ways, and cancel out over all cases. Within a case, it still "
        "moves the model by {amount} on average."
    ),
    "feature.unsided": "It moves the model by {amount} on average, but not in one direction.",
    "feature.compared": "In that comparison, its effect on {claim} is {amount}.",
    "feature.cancels": "These pull in opposite ways and about cancel out.",
    "feature.levels": "Of its values, {best} speaks most for {claim}, and {worst} most against.",
    "features.title": "The features, all told",
    "features.for": "All told, the most support for {claim} comes from {terms}.",
    "features.none_for": "All told, no feature speaks for {claim}.",
    "features.against": "The most opposition comes from {terms}.",
    "features.none_against": "No feature speaks against it.",
    "features.cancel": "No feature speaks for or against {claim} on its own.",
    "features.average": "Each is compared with an average case.",
    "features.zero": "Each is compared with an input of zero.",
    "features.overall": "From the most important down, they are {terms}.",
    "features.sizes": "Each number is how far that feature moves the answer, on average.",
    # What is left out, and how far to trust the rest.
    "limits.title": "What is left out",
    "limits.folded": "The picture lumps together {others}, with {share} of that layer’s weight.",
    "limits.alone": "This case’s arguments were fitted for it alone, and others get their own.",
    "limits.others": "The strongest of them: {names}.",
    "cases.local": "nearby cases",
    "cases.global": "cases",
    "trust.agreement": "Agrees with the model on {agreement} of {cases}",
    "trust.baseline": "always guessing the commonest answer gets {baseline}",
    "trust.variance": "Explains {explained} of how the model varies over {cases}",
    "trust.close": "close to the model on {agreement} of them",
    "trust.measured": (
        "It agrees with the model on {agreement} of {rows} {cases}, where always guessing the "
        "commonest answer would get {baseline}."
    ),
    "trust.measured.value": (
        "It explains {explained} of how the model’s output varies over {rows} {cases}."
    ),
    "trust.with_reasons": "{context}; its reasons differ by {distance}",
    "trust.reasons": "Its own reasons are {distance} away from the model’s.",
    "trust.unseen": "It was not fitted on these.",
    "trust.seen": "There were too few rows to hold any out, so it was fitted on the same ones.",
    "warning.class": (
        "The graph disagrees with the model here: it decides for {graph}, the model for {model}. "
        "Do not rely on it for this case."
    ),
    "warning.gap": "The graph is far from the model here: it gives {graph}, the model {model}.",
    "warning.unfaithful": "This graph often differs from the model. Try more arguments.",
    "warning.reasons": (
        "The graph gives the model’s answers, but partly for other reasons ({distance} off). "
        "Trust the features’ effects over its links."
    ),
    "warning.target": "The graph mostly misses {claim}, although it agrees on most cases.",
    "warning.rough": "This graph often differs from the model.",
    "warning.unreadable": (
        "No graph small enough to read is faithful to this model. Up to {count} arguments a layer "
        "were tried."
    ),
    "note.pipeline": "No data was given: nearby cases follow the pipeline’s scalers and encoders.",
    "note.default": (
        "No data was given, so nearby cases vary each input by about 1, or by a tenth of its "
        "value if that is more. Pass data= for real spreads."
    ),
    "note.calibrated": "Probabilities are calibrated. Scores are the network’s own.",
    "note.threshold": "The verdict is “{name}” from a probability of {threshold}.",
    "note.threshold.label": "A label applies from a probability of {threshold}.",
    "note.afresh": (
        "The model’s usual arguments describe this case poorly, so these were fitted for it alone."
    ),
    "note.poor_graph": (
        "The reasons come first here, since the graph of arguments is less than a useful sketch "
        "of this model. You can still see it under Graph."
    ),
    "note.edited": "This case is edited. The graph was fitted around it as it was before.",
    "note.early": "These reasons are an early estimate. They get closer as the work goes on.",
    "note.edited_case": "This case is edited.",
    "note.row": "This is row {row} of the data.",
    "note.guessed": "Nothing tells how {names} should vary. Pass data= for real spreads.",
    "note.subsample": "Uses a random {used} of the {total} rows of the data.",
    "note.components": (
        "The preprocessing mixes columns, so its components are shown in their place."
    ),
    "note.graph_effects": (
        "This file holds no reasons for this outcome, so the features’ effects are the graph’s, "
        "and may differ from the model’s."
    ),
    "note.skipped": (
        "The model has no answer for {share} of the rows that mix two cases. The reasons skip "
        "those, and credit the change to the next feature that gives an answer."
    ),
    "note.shared": (
        "With so many features, several are changed at once, and their joint effect is divided "
        "by the network’s slopes."
    ),
    "note.traced.part": (
        "The neurons at “{layer}” are watched, and carry {carried} of the reasons."
    ),
    "note.layer_input": "“{layer}” means the values that the layer “{name}” is given.",
    "note.traced.all": "The neurons at “{layer}” are watched, and every path crosses them.",
    "note.no_layer": "No layer inside this model can be watched, so its outputs stand in for one.",
    "note.rough": "The reasons are rough estimates here: they may be off by {share} of their size.",
    "note.not_monotone": (
        "The activation {name} dips below zero, so a support need not strengthen an argument."
    ),
    "curve.agreement": "With {count} a layer: {share} agreement",
    "curve.variance": "With {count} a layer: {share} of the variance explained",
    # How good the graph is.
    "grade.faithful": "Faithful. {trust}",
    "grade.sketch": "A useful sketch. {trust}",
    "grade.rough": "Only a rough guide. {trust}",
    "grade.none": "No explanation. {trust}",
    "verdict.first_layer": (
        "The graph is a small network fitted to the model, in which the {neurons} neurons in "
        "the first of its {depth} hidden layers are grouped into {arguments}."
    ),
    "verdict.useless": (
        "The features’ effects hold, since they are measured on the model itself. But the small "
        "graph does not follow the model, so its arguments explain nothing."
    ),
    "warning.useless": (
        "This graph does not explain the model: it agrees on {agreement} of {cases}, and guessing "
        "gets {baseline}. Rely on the reasons instead."
    ),
    "warning.useless.value": (
        "This graph does not explain the model: it follows {explained} of how the model varies. "
        "Rely on the reasons instead."
    ),
    "warning.one_layer": "This graph often differs from the model. All layers may do better.",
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
    "carriers.minor.one": "one minor argument",
    "carriers.minor": "{count} minor arguments",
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
