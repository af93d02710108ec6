"""The templates for relevance, on tables and on photos."""

RELEVANCE: dict[str, str] = {
    # Relevance.
    "picture.score": "Score",
    "others.neuron": "1 other neuron",
    "others.neurons": "{count} other neurons",
    "relevance.constant": "constant inputs",
    "relevance.score": "score: {score}",
    "relevance.logit": "Behind that is a score, the logit, of {score}.",
    "relevance.negative": "A winning score can be below zero, if the others are lower still.",
    "relevance.how": "The score is handed back through the network as relevance, layer by layer.",
    "relevance.zero": "With a score of zero there is no relevance to hand back.",
    "relevance.trust": "The features’ relevance adds up to {inputs}",
    "relevance.context.paper": "the biases are shared out among them",
    "relevance.context.epsilon": "{biases} stays with the biases, and the two make the score",
    "relevance.context.unbiased": "nothing stays with the biases",
    "relevance.start": "That start is the bias of the output neuron.",
    "relevance.argument": "Argument {name} carries {amount} of the score for {claim}.",
    "relevance.feature": "In all, {name} carries {amount} of the score for {claim}.",
    "relevance.others": "The picture lumps together {name}, with {amount} between them.",
    "relevance.gains": "It is supported by {terms}.",
    "relevance.bias": "Its bias keeps {amount}.",
    "relevance.silent": "It does not fire here.",
    "relevance.silent.name": "no relevance",
    "relevance.dead": "It does not fire here, and has relevance only as its share of the biases.",
    "relevance.unstable": (
        "Neurons whose sum is almost zero blow relevance up here ({count} of them). The large "
        "links cancel each other and mean little. The epsilon rule avoids most of this."
    ),
    "relevance.unstable.epsilon": (
        "Neurons that fire although their sum is almost zero blow relevance up here ({count} of "
        "them). The large links cancel each other and mean little."
    ),
    "relevance.limits.paper": (
        "Every layer adds up to the score of {score}. Each bias is shared equally among the "
        "inputs, so even an input of zero has some relevance."
    ),
    "relevance.limits.epsilon": (
        "The score of {score} has two parts: {inputs} reaches the features, and {biases} stays "
        "with the biases. A bias is what a neuron adds whatever its inputs are, so no feature gets "
        "the credit for it."
    ),
    "relevance.limits.unbiased": "The whole score of {score} reaches the features.",
    "compare.sparx": "SpArX: a small copy of the network",
    "compare.lrp": "LRP: one score, handed back",
    "compare.same": "Both methods put {sparx} first.",
    "compare.top": "SpArX puts {sparx} first, and LRP {lrp}.",
    "compare.opposed": "They disagree on which side to count {names}.",
    "compare.aligned": "Their leading features all pull the same way in both.",
    "compare.nothing": "One of the methods credits no feature at all here.",
    "compare.why": (
        "They ask different things: SpArX how the network behaves around this case, and LRP how "
        "one score divides, counted from inputs of zero."
    ),
    # Images.
    "image.filters": "filter {number}",
    "image.nmf": "factor {number}",
    "image.rest": "the rest",
    "image.trust": "The {count} groups add up to {sum}, and the rest to {rest}",
    "image.context": "against the true effect of removing each, off by {error}",
    "image.how.filters": "These are the {count} filters with the most relevance to it, either way.",
    "image.how.nmf": "The activation is split into {count} factors that fire in the same places.",
    "image.support": "This is {name}, which supports {claim} ({amount}).",
    "image.attack": "This is {name}, which attacks {claim} ({amount}).",
    "image.removed": "Removing it from the network changes the score by {amount}.",
    "image.mask": "The photo is clear where it is active, and greyed out elsewhere.",
    "image.icon": "Its picture is one that was made to excite it.",
    "image.conflict.title": "Both sides at once",
    "image.conflict": "One region both supports {claim} ({one}) and attacks it ({other}).",
    "image.crop": "The photo is shown as the model gets it, after any resizing and cropping.",
    "image.by_removal": (
        "Relevance put a factor on the wrong side, so each strength is the true effect of "
        "removing that factor."
    ),
    "image.guessed": (
        "The model’s raw outputs are read as classes. If they are labels or quantities, pass task=."
    ),
    "image.raw": (
        "The model’s raw outputs are shown as they are. If they stand for classes, pass "
        "class_names or task='classification'."
    ),
    "image.rebuilt": (
        "So few factors can only sketch it: put together again, they differ from it by {error}."
    ),
    "image.rest.filters": "All other filters and the biases make up {name} ({amount}).",
    "image.rest.nmf": "Units in no factor, and the biases, make up {name} ({amount}).",
    "image.rest.removal": "What these effects leave of the score is {name} ({amount}).",
    "image.tested": "Against the true effects of removing each, the strengths are off by {error}.",
}
