"""Every sentence of an explanation, as a template in English."""

TEMPLATES: dict[str, str] = {
    # Lists and names.
    "list.two": "{first} and {last}",
    "list.comma": ", ",
    "term": "{name} ({amount})",
    "argument.one": "argument {names}",
    "argument.many": "arguments {names}",
    "argument.renamed": "{id} (“{name}”)",
    "name.for": "{supports}",
    "name.mixed": "{supports}, despite {attacks}",
    "name.against": "held back by {attacks}",
    "name.none": "constant",
    "claim.class": "“{name}”",
    "claim.value": "a higher {name}",
    "feature.value": "{name} = {value}",
    "feature.higher": "higher {name}",
    "feature.missing": "missing",
    "feature.filled": "missing, filled with {value}",
    "others.feature": "1 other feature",
    "others.features": "{count} other features",
    "others.argument": "1 other argument",
    "others.arguments": "{count} other arguments",
    # The verdict.
    "verdict.title": "The verdict",
    "verdict.same": "The model decides for {claim}, with a probability of {model}.",
    "verdict.other": (
        "The model decides for {predicted}, and gives {claim} a probability of {model}."
    ),
    "verdict.label": "The model gives {claim} a probability of {model}.",
    "verdict.value": "The model’s {name} for this case is {model}.",
    "verdict.graph": "The graph gives {graph}.",
    "verdict.global.title": "The big picture",
    "verdict.global": "This graph shows how the model argues about {claim} across all cases.",
    "verdict.grouped": (
        "It is a small copy of the network, in which {neurons} hidden neurons are grouped into "
        "{arguments}."
    ),
    "verdict.count.one": "one argument",
    "verdict.count.many": "{count} arguments",
    "verdict.whole": "It is the network itself, with one argument for each hidden neuron.",
    "verdict.flat": "The network has no hidden layer, so the features argue directly.",
    "verdict.key": "Solid green links support, dashed red links attack, and wider is stronger.",
    # For and against.
    "sides.title": "For and against",
    "sides.supports": "Support for {claim} comes from {terms}.",
    "sides.no_supports": "Nothing supports {claim}.",
    "sides.attacks": "It is attacked by {terms}.",
    "sides.no_attacks": "Nothing attacks it.",
    "sides.silent": "In this case, nothing comes from {names}.",
    "sides.rest": "The rest comes to {amount}.",
    "sides.total": "From a start of {base}, that makes a score of {total}, which means {graph}.",
    "sides.total.value": "From a start of {base}, that makes {total}.",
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
    "feature.idle": "The feature {name} makes no difference here.",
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
    "feature.cancels": "These pull in opposite ways and about cancel out.",
    "feature.levels": "Of its values, {best} speaks most for {claim}, and {worst} most against.",
    "features.title": "The features, all told",
    "features.for": "Over all arguments, the most support for {claim} comes from {terms}.",
    "features.none_for": "Over all arguments, no feature speaks for {claim}.",
    "features.against": "The most opposition comes from {terms}.",
    "features.none_against": "No feature speaks against it.",
    "features.cancel": "No feature speaks for or against {claim} on its own.",
    "features.average": "Each is compared with an average case.",
    "features.zero": "Each is compared with an input of zero.",
    # What is left out, and how far to trust the rest.
    "limits.title": "What is left out",
    "limits.folded": "The picture lumps together {others}, with {share} of that layer’s weight.",
    "limits.unfolded": "Every feature and argument of the graph is in the picture.",
    "limits.others": "The strongest of them: {names}.",
    "cases.local": "nearby cases",
    "cases.global": "cases",
    "trust.agreement": "Agrees with the model on {agreement} of {cases}",
    "trust.baseline": "always guessing the commonest answer gets {baseline}",
    "trust.variance": "Explains {explained} of how the model varies over {cases}",
    "trust.close": "close to the model on {agreement} of them",
    "trust.measured": (
        "The graph agrees with the model on {agreement} of {rows} {cases}, where always "
        "guessing the commonest answer would get {baseline}."
    ),
    "trust.measured.value": (
        "The graph explains {explained} of how the model’s output varies over {rows} {cases}."
    ),
    "trust.unseen": "It was not fitted on these.",
    "trust.seen": "There were too few rows to hold any out, so it was fitted on the same ones.",
    "warning.class": (
        "The graph disagrees with the model here: it decides for {graph}, the model for {model}. "
        "Do not rely on it for this case."
    ),
    "warning.gap": "The graph is far from the model here: it gives {graph}, the model {model}.",
    "warning.unfaithful": "This graph is only a rough guide to the model. Try more arguments.",
    "warning.rough": "This graph is only a rough guide to the model.",
    "warning.unreadable": (
        "No graph small enough to read is faithful to this model (up to {count} arguments a layer "
        "were tried). Take this one as a rough guide only."
    ),
    "note.pipeline": "No data was given: nearby cases follow the pipeline’s scalers and encoders.",
    "note.default": (
        "No data was given, so nearby cases vary each input by about 1, or by a tenth of its "
        "value if that is more. Pass data= for real spreads."
    ),
    "note.guessed": "Nothing tells how {names} should vary. Pass data= for real spreads.",
    "note.subsample": "Uses a random {used} of the {total} rows of the data.",
    "note.components": (
        "The preprocessing mixes columns, so its components are shown in their place."
    ),
    "note.not_monotone": (
        "The activation {name} dips below zero, so a support need not strengthen an argument."
    ),
    "curve.agreement": "With {count} a layer: {share} agreement",
    "curve.variance": "With {count} a layer: {share} of the variance explained",
    # The picture.
    "picture.features": "Features",
    "picture.arguments": "Arguments",
    "picture.layer": "Arguments, layer {layer}",
    "picture.verdict": "Graph’s verdict",
    "picture.prediction": "Graph’s value",
    "picture.all_cases": "across all cases",
    "picture.graph": "graph: {value}",
    "picture.silent": "silent",
    "picture.members": "Argument {id}: {name}. Stands for {count} of {neurons} neurons.",
    "picture.strength": "Strength {strength}.",
    "picture.support": "{source} supports {target}: {amount}",
    "picture.attack": "{source} attacks {target}: {amount}",
    "picture.all_links": "All links are shown.",
    "picture.hidden_link": "1 weak link is hidden, with {share} of the weight.",
    "picture.hidden_links": "{count} weak links are hidden, with {share} of the weight.",
    "picture.by_feature": "{name}, by feature",
    "picture.more": "and {count} more ({share})",
    "picture.empty": "nothing stands out",
}
