"""Linear explanations, scored by Definition 7 on the held-out neighbours of one of ours."""

import numpy as np
import pandas as pd
from lime.lime_tabular import LimeTabularExplainer
from sklearn.linear_model import LinearRegression

from sparx_widgets import Explanation


def linear_unfaithfulness(explanation: Explanation) -> float:
    """Score a kernel-weighted linear fit on all inputs, fitted on the very rows that we use."""
    fitted, unseen = (
        explanation._sparsifier.fitted,
        explanation._sparsifier.unseen,
    )
    line = LinearRegression().fit(fitted.inputs, fitted.outputs, fitted.weights)
    return unseen.error(line.predict(unseen.inputs))


def lime_unfaithfulness(explanation: Explanation, *, discretise: bool) -> float:
    """Score the lime package on a bare network's explanation that was given ``data``."""
    snapshot, unseen = (
        explanation._sparsifier.snapshot,
        explanation._sparsifier.unseen,
    )
    codebook = snapshot.encoder.codebook
    columns = dict(pd.DataFrame(unseen.inputs, columns=list(codebook.values)).items())
    return unseen.error(
        lime_outputs(explanation, codebook.codes(columns, "x"), discretise=discretise)[0]
    )


def lime_outputs(
    explanation: Explanation, codes: np.ndarray, *, discretise: bool
) -> tuple[np.ndarray, object]:
    """Return what LIME's linear models say of some rows, and its explanation.

    LIME gets the user's columns with the categories declared, all features and all classes. It
    samples around x, and weighs by our kernel, where its own default is that kernel's root.
    """
    snapshot = explanation._sparsifier.snapshot
    assert snapshot.data is not None and snapshot.case is not None
    features, x, classes = (
        snapshot.schema.variables,
        snapshot.case.codes,
        snapshot.neurons_for("This").n_outputs,
    )
    lime = LimeTabularExplainer(
        snapshot.data.codes,
        categorical_features=[i for i, f in enumerate(features) if f.kind == "category"],
        discretize_continuous=discretise,
        sample_around_instance=True,
        feature_selection="none",
        kernel=lambda distance, kernel_width: np.exp(-((distance / kernel_width) ** 2)),
        random_state=0,
    )
    found = lime.explain_instance(
        x.copy(),
        lambda rows: snapshot.neurons_for("This").predict(snapshot.encoder(rows)),
        range(classes),
    )
    seen, own = (lime.discretizer.discretize(a) if discretise else a.copy() for a in (codes, x))
    seen[:, lime.categorical_features] = (seen == own)[:, lime.categorical_features]
    weights = np.array([[w for _, w in sorted(found.local_exp[c])] for c in range(classes)])
    intercepts = [found.intercept[c] for c in range(classes)]
    return (seen - lime.scaler.mean_) / lime.scaler.scale_ @ weights.T + intercepts, found
