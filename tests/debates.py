"""Debates for the tests, and their semantics written out as the paper defines it."""

import numpy as np

from sparx_widgets import QAF
from sparx_widgets.neurons.activations import Activation

X = {"sun": 1.0, "rain": 0.2, "work": 0.5}
RELATIONS = {
    ("sun", "picnic"): 2,
    ("sun", "wasps"): 1.5,
    ("rain", "wasps"): -2,
    ("rain", "picnic"): -3,
    ("wasps", "picnic"): -1,
    ("picnic", "good day"): 3,
    ("work", "good day"): -1,
}


def picnic():
    return QAF.from_relations(RELATIONS, base_scores={"picnic": 0.4})


def random_debate(seed, activation, size=7):
    """Return relations in no order, the biases, the inputs' strengths, and the debate."""
    rng = np.random.default_rng(seed)
    pairs = [(a, b) for b in range(2, size) for a in range(b) if a == b - 2 or rng.random() < 0.5]
    relations = {(f"n{a}", f"n{b}"): rng.normal() for a, b in rng.permutation(pairs)}
    biases = {f"n{b}": rng.normal() for b in range(2, size)}
    x = {key: rng.uniform(0.2, 1) for pair in relations for key in pair if key not in biases}
    return relations, biases, x, QAF.from_relations(relations, biases=biases, activation=activation)


def literal_strength(key, relations, biases, x, activation):
    """Definition 2: aggregate the sources' strengths, and let that influence the base score."""
    if key in x:
        return x[key]
    total = sum(
        weight * literal_strength(source, relations, biases, x, activation)
        for (source, target), weight in relations.items()
        if target == key
    )
    return float(Activation(activation[0], np.array(activation[1]))(np.array(biases[key] + total)))
