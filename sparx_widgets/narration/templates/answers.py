"""The templates for the answers to questions, and for what-if."""

ANSWERS: dict[str, str] = {
    # The dialogue.
    "story.counter": "Step {number} of {count}",
    "dialogue.about": "Ask about {name}",
    "answer.given": "Features are given, so nothing argues for them.",
    "answer.unassailable": "Nothing can attack {name}: features are given.",
    "answer.supported": "Support for {name} comes from {terms}.",
    "answer.unsupported": "Nothing supports {name}.",
    "answer.silent": "What keeps {name} silent is {terms}.",
    "answer.silent_anyway": "Nothing attacks {name}. It starts out too low to speak.",
    "answer.attacked": "The attack on {name} comes from {terms}.",
    "answer.unattacked": "Nothing attacks {name}.",
    "answer.lowered": "What lowers the {name} is {terms}.",
    "answer.unlowered": "Nothing lowers the {name}.",
    "answer.raised": "Pulling the other way, what raises the {name} is {terms}.",
    "answer.unraised": "Nothing raises the {name}.",
    "answer.sizes": "These are mean sizes, so they take no side. Pick a feature to see its trend.",
    "answer.more": "Weaker ones come to {amount} in all.",
    "answer.rival": "The model gives {other} {theirs}, and {claim} {ours}.",
    "answer.decisive": "The features that tip it most that way are {terms}.",
    "answer.of_graph": "The links’ figures are the graph’s scores, not the model’s.",
    "answer.arithmetic": "The arithmetic",
    "answer.sum": "This is how {name} adds up.",
    "answer.routes": "This is what {name} does for {claim} along each way.",
    "table.term": "Term",
    "table.amount": "Amount",
    "table.points": "Points",
    "table.through": "Through {id} ({name})",
    "table.base": "base score",
    "table.remainder": "remainder",
    "table.total": "sum",
    "table.argument": "→ strength",
    "table.outcome": "→ output",
    "table.neuron": "Neuron",
    "table.match": "Match",
    "table.activation": "Activation",
    "table.before": "As it is",
    "table.after": "Silenced",
    "table.graph": "graph",
    "table.model": "model",
    "condition.is": "{name} = {value}",
    "condition.at_least": "{name} ≥ {value}",
    "condition.at_most": "{name} ≤ {value}",
    "evidence.title": "The evidence",
    "evidence.share": (
        "Of {count} cases in the data with {conditions}, {observed} have the outcome {claim}, "
        "against {overall} overall."
    ),
    "evidence.mean": (
        "In the {count} cases in the data with {conditions}, the true value averages {observed}, "
        "against {overall} overall."
    ),
    "evidence.none": "Fewer than {fewest} cases in the data have {conditions}: too few to tell.",
    "evidence.sample": "These counts are from a random {used} of the {total} rows.",
    "evidence.thin": "That is thin evidence: so few cases can differ this much by chance.",
    "evidence.chance": "The difference is no larger than chance would give.",
    "evidence.model": "The model gives them {predicted} on average.",
    "evidence.observed": "true outcome",
    "evidence.caveat": "This shows what goes together in the data, and no more.",
    "members.title": "Inside argument {id}",
    "members.count": (
        "Argument {id} stands for {count} neurons, and accounts for {match} of their activity."
    ),
    "members.one": "Argument {id} stands for one neuron, and accounts for {match} of its activity.",
    "members.loose": "That is a loose fit: these neurons do not speak with one voice.",
    "members.listed": "The {count} most active come first.",
    "silence.title": "Without argument {id}",
    "silence.local": (
        "Here argument {id} is silenced in the graph, and its neurons in the model, to see how "
        "“{name}” changes."
    ),
    "silence.global": (
        "Here argument {id} is silenced in the graph, and its neurons in the model, to see how "
        "“{name}” changes on average."
    ),
    "silence.close": "The graph predicts the true effect well.",
    "silence.rough": "The graph has the direction right, but not the size.",
    "silence.wrong": "The graph does not predict the true effect.",
    # What if.
    "what_if.change": "{feature} instead of {before}",
    "what_if.series": "{name} changed at {count} steps",
    "what_if.nothing": "no change",
    "edit.moves": (
        "With {edits}, the model’s value for “{name}” goes from {model_before} to {model_after}."
    ),
    "edit.stays": "With {edits}, the model’s value for “{name}” stays at {model_after}.",
    "what_if.result": "{name}: {before} → {after}",
    "what_if.outside": "Outside the data, nearly all of which runs from {low} to {high}.",
    "changes.class": "With {edits}, the model decides for {claim} ({model}).",
    "changes.value": "With {edits}, the model gives {model} for “{name}”.",
    "goal.win": "The goal is the verdict {claim}.",
    "goal.lose": "The goal is that {claim} is no longer the verdict.",
    "goal.above": "The goal is to raise “{name}” above {value}.",
    "goal.below": "The goal is to lower “{name}” below {value}.",
    "changes.none": "No change to {count} or fewer unlocked features was found that would do it.",
    "changes.nearest": "The nearest has {edits}, which takes “{name}” from {before} to {after}.",
    "changes.no_levels": "Other levels of a category are tried only if you pass data=.",
    "changes.no_nearer": "None even comes closer.",
    "goal.outlier": "The goal is that the detector calls the case an outlier.",
    "goal.normal": "The goal is that the detector no longer calls the case an outlier.",
    "goal.usual": "another verdict",
    "changes.reached": "The case meets that goal already.",
    "changes.checked": "Each was checked on the model. They describe it, and are not advice.",
}
