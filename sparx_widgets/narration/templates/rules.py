"""The templates for rules."""

RULES: dict[str, str] = {
    # Conditions.
    "when.level": "{name} = {values}",
    "when.other": "{name} other than {values}",
    "when.not": "{name} ≠ {value}",
    "when.or": "{first} or {last}",
    "when.more": "{count} others",
    "when.missing": "{name} missing",
    "when.known": "{name} known",
    "when.over": "{name} over {value}",
    "when.at_least": "{name} at least {value}",
    "when.under": "{name} under {value}",
    "when.at_most": "{name} at most {value}",
    "when.between": "{name} from {low} to {high}",
    "when.from_level": "{name} from {low} up",
    "when.up_to_level": "{name} up to {high}",
    "when.since": "{name} from {value} on",
    "when.before": "{name} before {value}",
    "when.end.over": "over {value}",
    "when.end.under": "under {value}",
    "when.end.before": "before {value}",
    # The picture.
    "rules.heading": "Rules: what counts together",
    "rules.heading.adds": "No rules: each reason counts on its own",
    "rules.heading.unclear": "No clear rule was found",
    "rules.heading.idle": "No rule matters for this case",
    "rules.heading.pending": "Looking for rules…",
    "rules.heading.lack": "Rules could not be looked for",
    "rule.applies": "Applies here; {share} of cases",
    "rule.applies_not": "Does not apply here; {share} of cases",
    "rule.met_by": "For the {share} of cases that meet it",
    "rule.named": "the rule “{name}”",
    "rule.direct": "on its own",
    "rule.title": "Rule {id}",
    "rules.key": "A line that meets no rule is a reason on its own.",
    "rules.key.unmet": "A dashed rule is not met here, and its figure is what missing it does.",
    "rules.key.overall": "A rule’s figure is how far it moves those who meet it.",
    "rules.hidden": "Rules that matter little here ({count}) are not drawn; they make {amount}.",
    "rules.hidden.overall": "Weaker rules ({count}) are not drawn.",
    # What the rules leave, and why there are none.
    "rules.explained": (
        "Single reasons and rules account for {share} of how the model’s score varies, and {rest} "
        "is unexplained."
    ),
    "rules.adds": (
        "This model only adds its reasons up: their sum accounts for {share} of how its score "
        "varies."
    ),
    "rules.unclear": (
        "Single reasons account for {share} of how the model’s score varies. The other {rest} is "
        "unexplained, and no rule stands out in it."
    ),
    "rules.rare": "The outcome is rare, and a rule about very few cases can be missed.",
    "rules.lack.no_data": "Rules are found on rows of data, and none were given. Pass data=X.",
    "rules.lack.few_rows": "The data has too few rows to find rules: {rows}, where it takes 100.",
    "rules.lack.refused": (
        "No rules could be found, since the preprocessing refuses too many mixes of two cases."
    ),
    "rules.lack.medium": "Rules are found for tables, and not for sequences, texts or pictures.",
    "rules.lack.file": (
        "This file holds no rules for {claim}. Call explain with the model for them."
    ),
    "rules.lack.pending": "The search for rules follows.",
    # The story.
    "rules.title": "What counts together",
    "rules.one.named": "The model has learned {rule}.",
    "rules.many.named": "The model has learned {count} rules. What matters most is {rule}.",
    "rules.one": "The model has learned one rule, but it matters little for this case.",
    "rules.many": "The model has learned {count} rules, but they matter little for this case.",
    "summary.rule": (
        "The model has learned that {conditions} count together, as they do here ({amount})."
    ),
    "summary.rule.unmet": "It also matters that {rule} does not apply here ({amount}).",
    "summary.rule.overall": (
        "The model has learned that {conditions} count together: on average, that moves the "
        "{share} of cases that meet them by {amount}."
    ),
    "rule.met": (
        "This case meets {rule}, as {share} of all do. That moves the answer by {amount}, give or "
        "take {error}."
    ),
    "rule.unmet": (
        "This case does not meet {rule}, which {share} of all do. Not meeting it moves the answer "
        "by {amount}, give or take {error}."
    ),
    "rule.overall": (
        "Of all cases, {share} meet {rule}. On average it moves them by {amount}, give or take "
        "{error}."
    ),
    "rule.switch": (
        "Among cases with {others}, having {condition} takes “{name}” from {before} to {after} on "
        "average."
    ),
    "rule.switch.hardly": "{elsewhere}, it hardly matters: {before} → {after}.",
    "rule.switch.less": "{elsewhere}, it matters less: {before} → {after}.",
    "rule.switch.opposite": "{elsewhere}, it works the other way: {before} → {after}.",
    "rule.switch.also": "{elsewhere}, it is {before} → {after}.",
    "rule.where": "With {condition}",
    "rule.elsewhere": "Among the rest",
    "reason.rules": "That is made up of {parts}.",
    "reason.rules.through": "{amount} through {rule}",
    "reason.rules.direct": "{amount} on its own",
    # A click, and the questions.
    "rule.chart": "“{name}”, for those who meet the rule, with its conditions on and off",
    "rule.chart.both": "both",
    "rule.chart.all": "all three",
    "rule.chart.only": "only {condition}",
    "rule.chart.without": "all but {condition}",
    "rule.chart.neither": "neither",
    "rule.chart.none": "none",
    "rule.held": "Within {name}, what pulls the other way is {terms}.",
    "rule.held.none": "Within {name}, nothing pulls the other way.",
    "rule.other": (
        "On average, those who meet {rule} get {after} for {claim}. With none of its conditions, "
        "they would get {before}."
    ),
    "rule.members": "It needs {conditions}, all at once.",
    "rule.members.met": "Met here: {conditions}.",
    "rule.members.unmet": "Not met here: {conditions}.",
    "rule.silenced": (
        "We estimate that without the rule, “{name}” would go from {before} to {after}. The "
        "rule’s effect is another figure, since the cases that it is compared with may meet the "
        "rule too."
    ),
    "rule.silenced.overall": (
        "On average, those who meet the rule get {before} for “{name}”. We estimate that they "
        "would get {after} without it."
    ),
    "rule.sum": "This is what {rule} does to those who meet it, on average.",
    "rule.sum.with": "with the rule",
    "rule.sum.without": "without it, as we estimate",
    "rule.silenced.unmet": "The rule does not apply here, so without it “{name}” stays at {after}.",
    "rule.evidence": (
        "The model gives them {predicted} on average. Without the rule, we estimate {without}."
    ),
    "rule.evidence.holds": "So the data bears the rule out.",
    "rule.evidence.fails": "So the data does not bear the rule out.",
    "rule.evidence.open": "The data is too thin to tell which is right.",
    "rule.evidence.caveat": (
        "That does not make it fair or true: a model learns the biases of its data."
    ),
    "plot.by": "{claim}, on average",
    "plot.by.value": "The {name}, on average",
}
