"""The templates of warnings that the input is not what the model was made for."""

CHECKS: dict[str, str] = {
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
        "In the row of the data at position {row}, counting from 0, {name} is far beyond all "
        "others. That row counts towards what is typical: if the value is a mistake, correct it or "
        "mark it as missing."
    ),
    "check.extremes": (
        "In {count} rows of the data, {name} is far beyond all others. The first is at position "
        "{row}, counting from 0. They count towards what is typical: if those values are mistakes, "
        "correct them or mark them as missing."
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
}
