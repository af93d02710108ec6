"""Every sentence of an explanation, as a template in English."""

from sparx_widgets.narration.templates.debates import DEBATE
from sparx_widgets.narration.templates.graph import GRAPH
from sparx_widgets.narration.templates.media import MEDIA
from sparx_widgets.narration.templates.repair import REPAIR
from sparx_widgets.narration.templates.rules import RULES

TEMPLATES: dict[str, str] = {
    "language": "en",
    # Lists and names.
    "list.two": "{first} and {last}",
    "list.comma": ", ",
    "term": "{name} ({amount})",
    "term.remark": "{name} ({remark}; {amount})",
    "unit.points": "{amount} points",
    "argument.one": "argument {names}",
    "argument.many": "arguments {names}",
    "argument.renamed": "{id} (“{name}”)",
    "argument.named": "{id} “{name}”",
    "name.term": "{name}",
    "name.overall": "{label}",
    "name.high": "high {name}",
    "name.low": "low {name}",
    "name.for": "{supports}",
    "name.raised": "raised by {supports}",
    "name.several": "mixed",
    "name.none": "constant",
    "claim.class": "“{name}”",
    "claim.rather": "{claim} rather than {other}",
    "claim.value": "a higher {name}",
    "feature.value": "{name} = {value}",
    "feature.name": "{name}",
    "feature.region": "the {name}",
    "feature.higher": "higher {name}",
    "feature.lower": "lower {name}",
    "feature.later": "later {name}",
    "feature.earlier": "earlier {name}",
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
    "verdict.same.threshold": (
        "The model decides for {claim}, with a probability of {model} where {threshold} is enough."
    ),
    "verdict.other.threshold": (
        "The model decides for {predicted}, and gives {claim} {model} of the {threshold} it needs."
    ),
    "verdict.label.threshold": "The model gives {claim} {model}, and its threshold is {threshold}.",
    "verdict.outlier": "The detector calls this case an outlier: its {name} is {model}.",
    "verdict.normal": "The detector calls this case normal: its {name} is {model}.",
    "cutoff.above": "Outliers score above {cutoff}.",
    "cutoff.below": "Outliers score below {cutoff}.",
    "verdict.value": "The model’s {name} for this case is {model}.",
    "verdict.head": "This is about its output “{head}”, which is one of several.",
    "verdict.raw.class": "Its raw output, {raw}, is read as the logit of a class.",
    "verdict.raw.value": "Its raw output is shown as it is.",
    "verdict.raw.overall": "Its raw outputs are read as the logits of classes.",
    "verdict.graph": "The graph gives {graph}.",
    "verdict.global.title": "The big picture",
    "verdict.global": "This graph shows how the model argues about {claim} across all cases.",
    "verdict.debate": "The debate inside",
    "verdict.pending": "The graph of arguments is being fitted.",
    "verdict.no_graph.title": "No debate inside",
    "verdict.no_graph": "{because} All that is shown comes from its predictions.",
    "verdict.grouped": (
        "It is a small copy of the network, in which {neurons} hidden neurons are grouped into "
        "{arguments}."
    ),
    "verdict.traced": (
        "It is a small network fitted to the model, in which the {neurons} neurons at “{layer}” "
        "are grouped into {arguments}."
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
    # The reasons and the groups.
    "summary.for": "The main reason for {claim} is {reason}.",
    "summary.against": "The main reason against it is {reason}.",
    "summary.none_for": "Nothing speaks for {claim}.",
    "summary.none_against": "Nothing speaks against it.",
    "summary.value.for": "What raises it most is {reason}.",
    "summary.value.against": "What lowers it most is {reason}.",
    "summary.value.none_for": "Nothing raises it.",
    "summary.value.none_against": "Nothing lowers it.",
    "summary.close": "{first} or {second}, which are too close to rank",
    "summary.close.several": "{first} or one of several others, which are too close to rank",
    "summary.unclear_for": "The estimates are too rough to name a main reason for {claim}.",
    "summary.unclear_against": "The estimates are too rough to name a main reason against it.",
    "summary.value.unclear_for": "The estimates are too rough to tell what raises it most.",
    "summary.value.unclear_against": "The estimates are too rough to tell what lowers it most.",
    "summary.nothing": "No feature makes a difference.",
    "summary.overall": "On average, {claim} gets a probability of {typical}.",
    "summary.overall.value": "On average, the {name} is {typical}.",
    "summary.most": "What matters most is {reason}.",
    "summary.next": "Next comes {reason}.",
    "reference.data": "Typical is the average of the {rows} cases in the data: {typical}.",
    "reference.row": "The reasons compare this case with the other, which gets {typical}.",
    "reference.row.overall": (
        "The reasons compare each case with the chosen one, which gets {typical}."
    ),
    "reference.rows": "Typical is the average of the {rows} chosen cases: {typical}.",
    "reference.pipeline": (
        "Typical is the average of cases drawn from what the pipeline knows: {typical}."
    ),
    "reference.zero": "With no data, typical is an input of zeros: {typical}.",
    "head.class": "The model says {claim}: {model}",
    "head.other": "Why {claim} gets {model}, and {predicted} wins with {chance}",
    "head.label": "The model gives {claim} {model}",
    "head.outlier": "The detector flags an outlier: {name} {model}",
    "head.normal": "The detector finds no outlier: {name} {model}",
    "head.value": "The model predicts {name}: {model}",
    "head.value.unnamed": "The model predicts {model}",
    "head.overall.class": "What drives {claim}, across all cases",
    "head.overall.value": "What drives {name}, across all cases",
    "head.overall.value.unnamed": "What drives the prediction, across all cases",
    "head.overall.class.sub": "Each bar is how far a feature moves the probability, on average.",
    "head.overall.value.sub": "Each bar is how far a feature moves the prediction, on average.",
    "head.remark": "{headline} ({remarks})",
    "head.of_several": "output “{head}”",
    "head.raw.class": "raw output {raw}, read as a logit",
    "head.raw.value": "raw output",
    "head.raw.overall": "raw outputs read as logits",
    "head.typical": "A typical case gets {typical}. The reasons add up to the difference, {total}.",
    "head.row": "The other case gets {typical}. The reasons add up to the difference, {total}.",
    "head.starts_high": "It still wins, because it starts so high.",
    "head.threshold": "The threshold is {threshold}.",
    "head.next": "Next: {classes}.",
    "head.trust": "Measured on the model itself, give or take {error}",
    "head.exact": "Exact, from the model itself",
    "head.lines": (
        "Reasons flow through groups of the network’s neurons, each named after what drives it. "
        "Only the main flows are drawn, but a group’s total has them all."
    ),
    "side.class.for": "For {claim}",
    "side.class.against": "Against {claim}",
    "side.value.for": "Raises {name}",
    "side.value.against": "Lowers {name}",
    "side.overall.class.for": "Most important first",
    "side.overall.value.for": "Most important first",
    "side.rest": "The rest",
    "side.unit": "points",
    "plot.axis": "{name}",
    "standing.very_low": "very low",
    "standing.low": "low",
    "standing.middling": "about average",
    "standing.high": "high",
    "standing.very_high": "very high",
    "standing.date.low": "early",
    "standing.date.middling": "midway",
    "standing.date.high": "late",
    "standing.rare": "rare",
    "standing.other": "instead of {value}",
    "standing.same": "the same",
    "reason.for": "Here {name} speaks for {claim}: {amount}, give or take {error}.",
    "reason.against": "Here {name} speaks against {claim}: {amount}, give or take {error}.",
    "reason.size": "On average, {name} moves the answer by {amount}: {remark}.",
    "reason.rest": "Together these come to {amount}. The strongest are {terms}.",
    "reason.flows": "Among the groups of neurons, it flows through {groups}.",
    "groups.title": "Inside the network",
    "groups.many": "By what they read, the first {neurons} neurons form {count} groups.",
    "groups.one": "The first {neurons} neurons read much the same features, so they are one group.",
    "groups.traced.many": (
        "By what they read, the {neurons} neurons at “{layer}” form {count} groups."
    ),
    "groups.traced.one": (
        "The {neurons} neurons at “{layer}” read much the same features, so they are one group."
    ),
    "groups.remainder": "Another {amount} passes through none of them.",
    "remainder.name": "not through this layer",
    "remainder.title": "Remainder",
    "remainder.told": (
        "This much bypasses the neurons at “{layer}”, or cannot be divided among them: {amount}."
    ),
    "groups.for": "The strongest support is {group}.",
    "groups.against": "The strongest attack is {group}.",
    "groups.most": "The one that carries most is {group}.",
    "group.title": "Group {id}",
    "group.named": "“{name}”",
    "group.for": "The group {name} supports {claim} ({amount}).",
    "group.against": "The group {name} attacks {claim} ({amount}).",
    "group.size": "The group {name} carries {amount} of the effects.",
    "group.driven": "It is driven by {terms}.",
    "group.rest": "Other features come to {amount}.",
    "group.because": "The group {name} takes its side because of {terms}.",
    "group.because.none": "Nothing flows through the group {name}.",
    "group.held": "Within the group {name}, the other way pull {terms}.",
    "group.held.none": "Within the group {name}, nothing pulls the other way.",
    "facts.neurons": "Its neurons",
    "facts.count": "{count} of the {total} in layer {layer}: {listed}.",
    "facts.traced": "{count} of the {total} at “{layer}”: {listed}.",
    "facts.in_graph": "In the graph, most lie in {names}.",
    "facts.in_groups": "Among the groups, most lie in {names}.",
    "facts.active": "Cases in which it is most active",
    "facts.for": "Cases in which it most favours {claim}",
    "facts.against": "Cases in which it most opposes {claim}",
    "facts.silenced": "Silenced in the real model",
    "facts.held": "That is with its neurons held at their mean in the reference.",
    "facts.zeroed": "That is with its neurons at zero, while its total starts from the reference.",
    "facts.moves": "“{name}” goes from {before} to {after}.",
    "facts.stays": "“{name}” stays at {after}.",
    "facts.moves.overall": "On average, “{name}” goes from {before} to {after}.",
    "facts.stays.overall": "On average, “{name}” stays at {after}.",
    "trait.mean": "{name} averages {theirs} ({overall} overall)",
    "trait.share": "{theirs} have {name} ({overall} overall)",
    "trait.sentence": "{traits}.",
    "trait.none": "Nothing sets them apart.",
    "chart.class": "{claim}, if only {feature} changes",
    "chart.value": "The {name}, if only {feature} changes",
    "chart.overall.class": "Mean effect on {claim} in points, by {feature}",
    "chart.overall.value": "Mean effect on the {name}, by {feature}",
    "way.rises": "higher values raise it",
    "way.falls": "higher values lower it",
    "way.u_shaped": "U-shaped: both extremes raise it",
    "way.peaks": "peaks: middle values raise it",
    "way.levels": "“{best}” raises it, “{worst}” lowers it",
    "way.none": "no single direction",
    "trend.rises": "rises",
    "trend.falls": "falls",
    "trend.u_shaped": "U-shaped",
    "trend.peaks": "peaks",
    "trend.levels": "highest at {best}, lowest at {worst}",
    "trend.none": "no clear trend",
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
    "trust.with_reasons": "{context}; its reasons differ by {distance}",
    "trust.reasons": "Its own reasons are {distance} away from the model’s.",
    "trust.unseen": "It was not fitted on these.",
    "trust.seen": "There were too few rows to hold any out, so it was fitted on the same ones.",
    "warning.class": (
        "The graph disagrees with the model here: it decides for {graph}, the model for {model}. "
        "Do not rely on it for this case."
    ),
    "warning.gap": "The graph is far from the model here: it gives {graph}, the model {model}.",
    "warning.unfaithful": "This graph is only a rough guide to the model. Try more arguments.",
    "warning.reasons": (
        "The graph gives the model’s answers, but partly for other reasons ({distance} off). "
        "Trust the features’ effects over its links."
    ),
    "warning.target": "The graph mostly misses {claim}, although it agrees on most cases.",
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
    "note.calibrated": "Probabilities are calibrated. Scores are the network’s own.",
    "note.threshold": "The verdict is “{name}” from a probability of {threshold}.",
    "note.threshold.label": "A label applies from a probability of {threshold}.",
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
    # Signs that the input is not what the model was made for.
    "check.line": "Warning: {warning}",
    "check.scaler": (
        "In the data, {name} is around {value}, but the scaler saw values around {mean}: pass "
        "rows as they were before scaling, or the step that makes them as preprocess=."
    ),
    "check.saturated": (
        "The model is all but certain of most rows, as when it was trained on scaled rows "
        "and gets raw ones: if so, pass the scaler as preprocess=."
    ),
    "check.saturated.case": (
        "The model is absurdly certain of this case, as when it was trained on scaled rows and "
        "gets a raw one: if so, pass the scaler as preprocess=."
    ),
    "check.constant": (
        "The model gives every row the same verdict, as when it was trained on scaled rows and "
        "gets raw ones: if so, pass the scaler as preprocess=."
    ),
    "check.huge": (
        "The model predicts around {value}, far beyond what it was trained on, as when it expects "
        "scaled rows and gets raw ones: if so, pass the scaler as preprocess=."
    ),
    "check.chance": (
        "The model gets {accuracy} of the labels right, which is no better than chance: check "
        "that they belong to these rows and classes, and pass any scaler as preprocess=."
    ),
    "check.chance.units": (
        "The model’s outputs rise with labels, but miss them by far, so the two seem to be in "
        "different units. Pass labels in the model’s units and any scaler as preprocess=. If the "
        "outputs are only scores, leave labels out."
    ),
    "check.chance.value": (
        "The model predicts the labels no better than their mean would: check that they belong "
        "to these rows and are in its units, and pass any scaler as preprocess=."
    ),
    "check.unseen": (
        "The model never saw “{value}” as {name}, and reads it as none of its values: use one "
        "that it was trained on."
    ),
    "check.unseen.near": (
        "The model never saw “{value}” as {name}, and reads it as none of its values: write "
        "“{near}” if that is meant."
    ),
    "check.unseen.data": (
        "In {share} of the data, {name} has values that the model never saw, such as “{value}”: "
        "use those that it was trained on."
    ),
    "check.unseen.data.near": (
        "In {share} of the data, {name} has values that the model never saw, such as “{value}”: "
        "write “{near}” if that is meant."
    ),
    "check.unseen.data.rare": (
        "In {share} of the data, {name} has values that the model never saw: use those that it "
        "was trained on."
    ),
    "check.code": (
        "No row of the data has the code {value} as {name}, so its embedding may be untrained or "
        "another column’s: check the code."
    ),
    "check.unrouted": (
        "Of the reasons, {share} bypass the layer “{layer}”, so the groups and the graph tell only "
        "part of the story: the reasons hold, and another layer= may carry more."
    ),
    "check.words.unknown": (
        "The model knows none of these words, so its answer says nothing about them: check their "
        "language and spelling."
    ),
    "check.words.cut_start": (
        "The model reads only the last {read} words, and not the {unread} before them: explain "
        "those as a text of their own."
    ),
    "check.words.cut": (
        "The model reads only the first {read} words, and not the other {unread}: explain the rest "
        "as a text of its own."
    ),
    "check.far": (
        "This case has {name} = {value}, far from the usual {mean}, so the model is guessing: "
        "check the value and its unit, or pass the step that scales it as preprocess=."
    ),
    "check.extreme": (
        "In row {row} of the data, {name} is far beyond all others, and that row counts towards "
        "what is typical: if the value is a mistake, correct it or mark it as missing."
    ),
    "check.extremes": (
        "In {count} rows of the data, from row {row} on, {name} is far beyond all others, and they "
        "count towards what is typical: if those values are mistakes, correct them or mark them "
        "as missing."
    ),
    "check.verdict": (
        "For this case, the model’s predict says “{name}”, although its probabilities favour "
        "another class. The verdict shown is that of predict, and the reasons are those of the "
        "probability."
    ),
    "check.saved": "{text}",
    "check.differs": (
        "For this case, the model does more than its layers show, such as masking a value or "
        "changing the output: the reasons hold, but do not trust the groups and the graph."
    ),
    "check.differs.data": (
        "For {share} of the data, the model does more than its layers show, such as masking a "
        "value or changing the output: the reasons hold, but the groups and the graph miss that."
    ),
    "check.bias": (
        "The paper’s rule shares each bias among all inputs, and most of the relevance of {name} "
        "is such a share: use rule='epsilon' to see what the features themselves add."
    ),
    "check.removal.paper": (
        "Removing {names} moves the score the other way than shown, as the paper’s rule can "
        "cause by sharing out the biases: try rule='epsilon'."
    ),
    "check.removal.epsilon": (
        "Removing {names} moves the score the other way than shown, since the model’s head is "
        "not linear: go by the effects of removal in the story."
    ),
    "still.x": "This is the case that was given as x.",
    "still.all": "This is about all cases.",
    # The picture.
    "picture.features": "Features",
    "picture.arguments": "Arguments",
    "picture.layer": "Arguments, layer {layer}",
    "picture.verdict": "Graph’s verdict",
    "picture.prediction": "Graph’s value",
    "picture.groups": "Groups of neurons",
    "picture.result": "This case",
    "picture.average": "On average",
    "picture.reference": "The reference",
    "picture.key.from_average": (
        "Unlike the features’ figures, the links start from an average case."
    ),
    "picture.key.from_zero": "Unlike the features’ figures, the links start from inputs of zero.",
    "picture.from_typical": "typical: {typical}",
    "picture.from_row": "other case: {typical}",
    "picture.flow": "{source} sends {amount} through {target}",
    "picture.net_for": "{amount} for",
    "picture.net_against": "{amount} against",
    "picture.key": (
        "A link acts on the next argument only, so an attack on an attacker helps {claim}. "
        "Blue and orange figures are net effects: a feature’s on the model, and an argument’s on "
        "the graph’s score."
    ),
    "picture.all_cases": "across all cases",
    "picture.graph": "graph: {value}",
    "picture.key.strength": "The figure in a card’s corner is its strength.",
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
    "plot.probability": "probability of {claim}",
    "plot.log_odds": "log-odds of {claim}",
    "plot.value": "{name}",
    "plot.mean_size": "mean size of the effect on the {measure}",
    "plot.effect": "effect on {claim}, in points",
    "plot.effect.value": "effect on {name}",
    "plot.start": "typical: {value}",
    "plot.end": "this case: {value}",
    # The dialogue.
    "story.counter": "Step {number} of {count}",
    "story.later": "Detail {number} of {count}",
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
    "evidence.cases": "cases",
    "evidence.observed": "true outcome",
    "evidence.predicted": "model",
    "evidence.caveat": "This shows what goes together in the data, and no more.",
    "members.title": "Inside argument {id}",
    "members.count": (
        "Argument {id} stands for {count} neurons, and accounts for {match} of their activity."
    ),
    "members.one": "Argument {id} stands for one neuron, and accounts for {match} of its activity.",
    "members.loose": "That is a loose fit: these neurons do not speak with one voice.",
    "members.listed": "These are the {count} most active.",
    "silence.title": "Without argument {id}",
    "silence.local": (
        "Here argument {id} is silenced in the graph, and its neurons in the model. The figures "
        "are for “{name}”."
    ),
    "silence.global": (
        "Here argument {id} is silenced in the graph, and its neurons in the model. The figures "
        "are for “{name}”, averaged over all cases."
    ),
    "silence.close": "The graph predicts the true effect well.",
    "silence.rough": "The graph has the direction right, but not the size.",
    "silence.wrong": "The graph does not predict the true effect.",
    # What if.
    "what_if.change": "{feature} instead of {before}",
    "what_if.series": "{name} changed at {count} steps",
    "what_if.nothing": "no change",
    "what_if.edits": (
        "With {edits}, the model’s value for “{name}” goes from {model_before} to {model_after}, "
        "and the graph’s from {graph_before} to {graph_after}."
    ),
    "what_if.stays": (
        "With {edits}, the model’s value for “{name}” stays at {model_after}. The graph gives "
        "{graph_after}."
    ),
    "edit.moves": (
        "With {edits}, the model’s value for “{name}” goes from {model_before} to {model_after}."
    ),
    "edit.stays": "With {edits}, the model’s value for “{name}” stays at {model_after}.",
    "what_if.move": "{id} goes from {before} to {after}",
    "what_if.moves": "Among the arguments, {moves}.",
    "what_if.still": "No argument changes.",
    "what_if.result": "{name}: {before} → {after}",
    "what_if.outside": "Outside the data, nearly all of which runs from {low} to {high}.",
    "what_if.more": "Features of less weight, to be edited from Python: {count}.",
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
    "relevance.trust.paper": "The features’ relevance adds up to {inputs}",
    "relevance.context.paper": "the biases are shared out among them",
    "relevance.trust.epsilon": "The features’ relevance adds up to {inputs}",
    "relevance.context.epsilon": "{biases} stays with the biases, and the two make the score",
    "relevance.context.unbiased": "nothing stays with the biases",
    "relevance.start": "That start is the bias of the output neuron.",
    "relevance.argument": "Argument {name} carries {amount} of the score for {claim}.",
    "relevance.feature": "In all, {name} carries {amount} of the score for {claim}.",
    "relevance.others": "The picture lumps together {name}, with {amount} between them.",
    "relevance.gains": "It is supported by {terms}.",
    "relevance.loses": "It is attacked by {terms}.",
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
    # Controls.
    "ui.rule": "Rule",
    "ui.rule.paper": "Paper",
    "ui.rule.epsilon": "Epsilon",
    "ui.grouping": "Grouping",
    "ui.grouping.neurons": "Neurons",
    "ui.grouping.clusters": "Clusters",
    "ui.grouping.filters": "Filters",
    "ui.grouping.nmf": "NMF",
    "ui.pictures": "Pictures",
    "ui.pictures.masks": "Where",
    "ui.pictures.icons": "What (slow)",
    "ui.needs_kernel": "This was saved. Other classes or groups need Python and the model.",
    "ui.local": "This case",
    "ui.global": "All cases",
    "ui.scope": "Scope",
    "ui.size": "Arguments",
    "ui.size_name": "Arguments per layer",
    "ui.tradeoff": "Trade-off",
    "ui.links": "Links",
    "ui.links_name": "Links shown",
    "ui.target": "About",
    "ui.target_name": "About which outcome",
    "ui.view": "View",
    "ui.reasons": "Reasons",
    "ui.effect": "Net effect",
    "ui.more": "More",
    "ui.cancel": "Cancel",
    "ui.graph": "Graph",
    "ui.clouds": "Clouds",
    "ui.supports": "supports",
    "ui.attacks": "attacks",
    "ui.story": "Story",
    "ui.back": "Back",
    "ui.next": "Next",
    "ui.reset": "Back to the story",
    "ui.aside": "Aside",
    "ui.answer": "Answer",
    "ui.why": "Why?",
    "ui.against": "What speaks against it?",
    "ui.why_not": "Why not “{name}”?",
    "ui.arithmetic": "Show the arithmetic",
    "ui.evidence": "Check the data",
    "ui.members": "Open it",
    "ui.silence": "Silence it",
    "ui.name": "Name",
    "ui.task": "How the outputs are read",
    "ui.raw": "Raw outputs",
    "ui.classes": "Read as classes",
    "ui.what_if": "What if…",
    "ui.changes": "What would change the verdict?",
    "ui.goal": "Goal",
    "ui.result": "With all edits",
    "ui.old_still": (
        "The picture that is saved with the notebook is an older one. Run the cell again to save "
        "this one."
    ),
    "ui.try": "Try it",
    "ui.lock": "Lock",
    "ui.was": "was",
    "ui.undo": "Undo edits",
    "ui.row": "Row of the data",
    "ui.previous_row": "Previous row",
    "ui.next_row": "Next row",
    "ui.own_row": "Back to x",
    "ui.zoom_in": "Zoom in",
    "ui.zoom_out": "Zoom out",
    "ui.zoom_fit": "Fit the picture",
    "ui.working": "Working…",
    "ui.fitting": "Fitting the graph…",
    "ui.waiting": "Still waiting for Python. Is the kernel running?",
    "ui.failed": "That change failed.",
    "ui.interrupted": "It was interrupted, so the last picture stays.",
    "ui.dead": "The kernel has stopped, so the last picture stays. Run the cell again to go on.",
    "ui.download": "Download",
    "ui.picture": "Picture",
    "ui.page": "Page",
    "ui.needs_x": "Pass a row as x to explain one case.",
    "ui.needs_data": "Pass data= to explain all cases.",
    "ui.needs_model": "This was loaded from a file. Size, scope and what-if need the model.",
    "ui.needs_python": "This is a saved page. Size, scope, class and what-if need Python.",
    **DEBATE,
    **GRAPH,
    **MEDIA,
    **REPAIR,
    **RULES,
}
