"""The templates of an audit."""

AUDIT: dict[str, str] = {
    "head.true.right": "The true outcome is {outcome} too.",
    "head.true.wrong": "That is wrong: the true outcome is {outcome}.",
    "head.true": "The true outcome is {outcome}.",
    "head.true.not": "not {claim}",
    "audit.none": "No weak spot found in {rows} cases",
    "audit.one": "One weak spot in {rows} cases",
    "audit.several": "{count} weak spots in {rows} cases",
    "audit.off": "The model is off across all {rows} cases",
    "audit.quality": (
        "The model is right for {own} of them. Always giving the commonest answer would get "
        "{constant}."
    ),
    "audit.quality.value": (
        "The model misses by {own} on average. Always giving the median would miss by {constant}."
    ),
    "audit.spots": "Weak spots",
    "audit.named": "{name}: {finding}",
    "audit.cases": "{count} cases",
    "audit.spot": "Of the {count} cases with {conditions}, {finding}.",
    "audit.everywhere": "Across all cases, {finding}.",
    "audit.elsewhere": "Across all other cases, {finding}.",
    "audit.output": "it expects {claim} for {expected}, and that happens for {observed}",
    "audit.output.value": "it predicts {expected} on average, and the true mean is {observed}",
    "audit.right": "it expects to be right for {expected}, and is right for {observed}",
    "audit.miss": "it misses by {observed} on average, against {expected} for the others",
    "audit.other": "the model gives {claim} {expected} on average, and the other model {observed}",
    "audit.other.value": "the model predicts {expected} on average, and the other model {observed}",
    "audit.bar.output.expected": "expects {claim}",
    "audit.bar.output.observed": "happens",
    "audit.bar.output.value.expected": "predicts",
    "audit.bar.output.value.observed": "true mean",
    "audit.bar.right.expected": "expects to be right",
    "audit.bar.right.observed": "is right",
    "audit.bar.miss.expected": "misses others by",
    "audit.bar.miss.observed": "misses these by",
    "audit.bar.other.expected": "this model: {claim}",
    "audit.bar.other.observed": "the other model",
    "audit.bar.other.value.expected": "this model",
    "audit.bar.other.value.observed": "the other model",
    "audit.missed": (
        "A tenth of the cases would have to be off by about {amount} to be found. Smaller "
        "differences, or smaller subgroups, could have been missed."
    ),
    "audit.confirmed": "Each was confirmed on rows that the search did not see.",
    "audit.trained": "If the model was trained on these rows, they may hide its weak spots.",
    "audit.sampled": "These are a sample of the {total} rows of data.",
    "audit.groups": "Groups by {name}",
    "audit.rest": "all others",
    "audit.column.cases": "cases",
    "audit.column.says": "gets {claim}",
    "audit.column.true": "truly is",
    "audit.column.accuracy": "accuracy",
    "audit.column.positive": "false positives",
    "audit.column.negative": "false negatives",
    "audit.column.prediction": "mean prediction",
    "audit.column.outcome": "true mean",
    "audit.column.error": "misses by",
    "audit.interval": "{low} to {high}",
    "audit.intervals": (
        "Under each figure is its 95% interval. False positives are a share of those who are not "
        "{claim}, and false negatives a share of those who are."
    ),
    "audit.intervals.value": "Under each figure is its 95% interval.",
    "audit.gap": (
        "On average, the probability of {claim} is {amount} {way} for {first} than for {second}."
    ),
    "audit.gap.value": (
        "On average, the prediction is {amount} {way} for {first} than for {second}."
    ),
    "audit.higher": "higher",
    "audit.lower": "lower",
    "audit.group": "“{name}”",
    "audit.gap.most": "The largest part of that comes from {name} ({amount}).",
    "audit.other_features": "other features",
    "audit.no_proof": "None of these figures can show that a model is fair.",
    "audit.models": "Against the other model",
    "audit.same": "The two models give the same verdict for every case.",
    "audit.same.here": "Their verdicts are the same.",
    "audit.differ": (
        "Their verdicts differ for {count} of these cases: this model is right for {ours}, and the "
        "other for {theirs}."
    ),
    "audit.differ.all": (
        "The two models’ verdicts differ for {count} cases: this model is right for {ours}, and "
        "the other for {theirs}."
    ),
    "audit.differ.value": "This model misses by {ours} on average, and the other by {theirs}.",
    "audit.unclear": "That may be chance.",
    "audit.no_disagreement": "No subgroup was found in which the two differ more than elsewhere.",
    "audit.reasons": "Each model’s reasons here, against its own average",
    "audit.reasons.all": "How far each feature moves a case, on average",
    "audit.ours": "this model",
    "audit.theirs": "the other model",
    "audit.case": "A typical case of {name}",
    "audit.case.theirs": "The same case, in the other model",
    "audit.open": "Open a typical case",
    "audit.compare": "Compare",
    "audit.with": "with",
    "audit.below": "The case is open below.",
}
