"""The templates for sequences, texts and pixels.

One whose key is another's with ``sequence.``, ``words.`` or ``pixels.`` before it takes that one's
place.
"""

MEDIA: dict[str, str] = {
    # Sequences.
    "time.last.one": "{name}, at the last step",
    "time.last": "{name}, in the last {count} steps",
    "time.first.one": "{name}, at the first step",
    "time.first": "{name}, in the first {count} steps",
    "time.one": "{name}, at step {first}",
    "time.between": "{name}, in steps {first} to {last}",
    "time.all": "{name}, throughout",
    "time.numbers": "one two three four five six seven eight nine ten",
    "time.start": "step 1",
    "time.end": "step {last}",
    "time.step": "{name} at step {step} is {value}, and usually {usual}. Effect: {amount}",
    "time.step.overall": "{name} at step {step} is usually {usual}. Effect: {amount}",
    "time.key": (
        "Blue steps speak for {claim}, and orange ones against it. The dotted line is the average."
    ),
    "time.step.chosen": (
        "{name} at step {step} is {value}, and in the reference {usual}. Effect: {amount}"
    ),
    "time.key.chosen": (
        "Blue steps speak for {claim}, and orange ones against it. The dotted line is the "
        "reference."
    ),
    "time.key.chosen.overall": (
        "Shaded steps move the answer most. The solid line is the average, and the dotted one the "
        "reference."
    ),
    "time.key.overall": "Shaded steps move the answer most. The lines are averages.",
    "sequence.plot.axis": "{name}, as the mean of its steps",
    "sequence.others.feature": "1 other variable",
    "sequence.others.features": "{count} other variables",
    "sequence.ui.facts": "Variables, and their effects",
    "sequence.picture.features": "Variables",
    "sequence.picture.by_feature": "{name}, by variable",
    "sequence.features.title": "The variables, all told",
    "sequence.features.none_for": "All told, no variable speaks for {claim}.",
    "sequence.features.none_against": "No variable speaks against it.",
    "sequence.group.rest": "Other variables come to {amount}.",
    "sequence.groups.one": (
        "The first {neurons} neurons read much the same variables, so they are one group."
    ),
    "sequence.groups.traced.one": (
        "The {neurons} neurons at “{layer}” read much the same variables, so they are one group."
    ),
    # Texts.
    "words.name.term": "‘{name}’",
    "words.name.overall": "{name}",
    "words.feature.name": "“{name}”",
    "words.feature.value": "“{name}”",
    "words.feature.higher": "“{name}”",
    "words.feature.lower": "no {name}",
    "words.others.feature": "1 other word",
    "words.others.features": "{count} other words",
    "words.picture.features": "Words",
    "words.picture.by_feature": "{name}, by word",
    "words.picture.from_typical": "no words: {typical}",
    "words.head.typical": (
        "Without its words, the text gets {typical}. They add up to the difference, {total}."
    ),
    "words.head.overall.class": "Which words drive {claim}, across all texts",
    "words.head.overall.class.sub": (
        "Each figure is how far a word moves the probability, on average over all texts."
    ),
    "words.head.overall.value.sub": (
        "Each figure is how far a word moves the prediction, on average over all texts."
    ),
    "words.reference.zero": "Each word is compared with its absence.",
    "words.plot.end": "this text: {value}",
    "words.summary.nothing": "No word makes a difference.",
    "words.features.title": "The words, all told",
    "words.features.none_for": "All told, no word speaks for {claim}.",
    "words.features.none_against": "No word speaks against it.",
    "words.features.cancel": "No word speaks for or against {claim} on its own.",
    "words.features.sizes": "Each number is how far that word moves the answer, on average.",
    "words.group.rest": "Other words come to {amount}.",
    "words.groups.traced.one": (
        "The {neurons} neurons at “{layer}” read much the same words, so they are one group."
    ),
    "words.feature.title": "Word",
    "words.feature.several.title": "One word, several arguments",
    "words.feature.several": "The word {name} acts through several arguments.",
    "words.feature.single": "The word {name} acts mainly through one argument.",
    "words.feature.idle": "The word {name} makes next to no difference here.",
    "words.ui.facts": "Words, and their effects",
    "words.ui.gauge": "strength here, and without the words",
    "words.state.stronger": "strengthened",
    "words.state.usual": "unmoved",
    "words.state.weaker": "weakened",
    "words.card.stronger": "Here it is strengthened by {terms}.",
    "words.card.stronger.plain": "The words strengthen it.",
    "words.card.weaker": "Here it is weakened by {terms}.",
    "words.card.weaker.plain": "The words weaken it.",
    "words.card.usual": "The words leave it as it is.",
    "words.card.unclear": "Its effect comes from variants of this text that lack some words.",
    "words.points.weaker": "Argument {id} is weakened by {terms}.",
    "words.way.rises": "raises it",
    "words.way.falls": "lowers it",
    "words.way.none": "no clear direction",
    "words.trait.mean": "“{name}” is in {theirs} of them ({overall} overall)",
    "words.condition.at_least": "“{name}”",
    "words.chart.class": "{claim}, with and without “{feature}”",
    "words.chart.value": "The {name}, with and without “{feature}”",
    "words.cases.local": "variants of this text",
    "words.cases.global": "texts",
    "words.note.default": "The graph is fitted on this text with some of its words left out.",
    "words.note.rough": (
        "The reasons are rough estimates here: they may be off by {share} of their size. More "
        "samples= make them closer."
    ),
    "words.note.edited_case": "This text is edited.",
    "words.what_if.change": "{feature} left out",
    "words.changes.none": "No way to leave out {count} or fewer words was found that would do it.",
    "words.ui.local": "This text",
    "words.ui.global": "All texts",
    "words.ui.needs_data": "Pass documents as data= to explain all texts.",
    "sentence.field": "The text",
    "sentence.first": "The first text",
    "sentence.second": "The second text",
    "sentence.unread": "The model does not read this far.",
    "sentence.before": "Before the edit, it was {before}.",
    "sentence.what_if": (
        "With that text, the model’s value for “{name}” goes from {before} to {after}."
    ),
    # Pixels.
    "zone.upper_left": "upper left",
    "zone.upper_middle": "top",
    "zone.upper_right": "upper right",
    "zone.middle_left": "left",
    "zone.middle_middle": "centre",
    "zone.middle_right": "right",
    "zone.lower_left": "lower left",
    "zone.lower_middle": "bottom",
    "zone.lower_right": "lower right",
    "region.stroke": "{zone} stroke",
    "region.blank": "blank {zone}",
    "region.area": "{zone} part",
    "heat.picture": "The picture",
    "heat.mean": "The mean picture",
    "heat.reasons": "Its reasons",
    "heat.sizes": "Where pixels matter",
    "heat.key": (
        "Blue pixels speak for {claim}, and orange ones against it. A blank pixel can do either, "
        "where other pictures have ink."
    ),
    "heat.key.overall": "The darker a pixel, the more it moves the answer on average.",
    "pixels.name.overall": "{name}",
    "pixels.feature.name": "the {name}",
    "pixels.feature.higher": "the {name}",
    "pixels.feature.lower": "less in the {name}",
    "pixels.others.feature": "1 other region",
    "pixels.others.features": "{count} other regions",
    "pixels.ui.facts": "Regions, and their effects",
    "pixels.picture.features": "Regions",
    "pixels.picture.by_feature": "{name}, by region",
    "pixels.head.typical": (
        "A typical picture gets {typical}. The reasons add up to the difference, {total}."
    ),
    "pixels.head.overall.class.sub": (
        "Each figure sums how far a region’s pixels move the probability, on average."
    ),
    "pixels.head.overall.value.sub": (
        "Each figure sums how far a region’s pixels move the prediction, on average."
    ),
    "pixels.reference.data": (
        "Typical is the average over the {rows} pictures in the data: {typical}."
    ),
    "pixels.features.title": "The regions, all told",
    "pixels.features.none_for": "All told, no region speaks for {claim}.",
    "pixels.features.none_against": "No region speaks against it.",
    "pixels.features.sizes": (
        "Each number sums how far a region’s pixels move the answer, on average."
    ),
    "pixels.group.rest": "Other regions come to {amount}.",
    "pixels.groups.one": (
        "The first {neurons} neurons read much the same regions, so they are one group."
    ),
    "pixels.groups.traced.one": (
        "The {neurons} neurons at “{layer}” read much the same regions, so they are one group."
    ),
    "pixels.feature.title": "Region",
    "pixels.feature.several.title": "One region, several arguments",
    "pixels.feature.several": "Here {name} acts through several arguments.",
    "pixels.feature.single": "Here {name} acts mainly through one argument.",
    "pixels.feature.idle": "Here {name} makes next to no difference.",
    "pixels.feature.direct_for": "Here {name} supports {claim} ({amount}).",
    "pixels.feature.direct_against": "Here {name} attacks {claim} ({amount}).",
    "pixels.way.none": "",
    "pixels.reason.size": ("On average, the pixels of {name} move the answer by {amount} in all."),
    "pixels.note.shared": (
        "Several pixels are changed at once, and their joint effect is divided by the network’s "
        "slopes."
    ),
    "pixels.note.default": "No data was given, so nearby pictures vary each pixel by about 1.",
    "pixels.ui.local": "This picture",
    "pixels.ui.global": "All pictures",
}
