"""The paper's definitions, written out one neuron at a time."""

import math

import numpy as np

FUNCTIONS = {
    "relu": lambda z: max(z, 0.0),
    "tanh": math.tanh,
    "logistic": lambda z: 1 / (1 + math.exp(-z)),
    "identity": lambda z: z,
}


def forward(weights, biases, function, x, silenced=()):
    """Return every layer's values, ending in the logits. `silenced` holds (layer, neuron)."""
    layers = [list(x)]
    for layer, (matrix, bias) in enumerate(zip(weights, biases, strict=True)):
        values = []
        for neuron, row in enumerate(matrix):
            value = bias[neuron] + sum(w * v for w, v in zip(row, layers[-1], strict=True))
            value = value if layer == len(weights) - 1 else FUNCTIONS[function](value)
            values.append(0.0 if (layer, neuron) in silenced else value)
        layers.append(values)
    return layers


def run(network, x, silenced=()):
    return forward(network.weights, network.biases, network.functions[0].name, x, silenced)


def softmax(logits):
    powers = [math.exp(value) for value in logits]
    return [power / sum(powers) for power in powers]


def partition(model, clusters):
    """Definition 3: every layer's clusters as lists of neurons. Inputs and outputs stay single."""
    hidden = [[list(np.flatnonzero(c == k)) for k in range(c.max() + 1)] for c in clusters]
    outputs = len(model.biases[-1])
    return [[[i] for i in range(model.n_inputs)], *hidden, [[i] for i in range(outputs)]]


def mean_biases(model, parts):
    return [
        [sum(bias[i] for i in cluster) / len(cluster) for cluster in layer]
        for bias, layer in zip(model.biases, parts[1:], strict=True)
    ]


def global_weights(model, parts):
    """Definition 5."""
    return [
        [
            [sum(matrix[j, i] / len(to) for i in source for j in to) for source in parts[layer]]
            for to in parts[layer + 1]
        ]
        for layer, matrix in enumerate(model.weights)
    ]


def local_weights(model, parts, rows, kernel):
    """Definition 6, with normalised kernel weights and 1 in place of a zero activation."""
    biases, function = mean_biases(model, parts), model.functions[0].name
    weights = []
    for layer, matrix in enumerate(model.weights):
        total = np.zeros((len(parts[layer + 1]), len(parts[layer])))
        for x, pi in zip(rows, kernel, strict=True):
            theirs = run(model, x)[layer]
            ours = forward([*weights, total], biases[: layer + 1], function, x)[layer]
            for b, to in enumerate(parts[layer + 1]):
                for a, source in enumerate(parts[layer]):
                    inner = sum(matrix[j, i] * theirs[i] for i in source for j in to)
                    total[b, a] += pi / sum(kernel) * inner / (len(to) * (ours[a] or 1))
        weights.append(total)
    return weights


def unfaithfulness(model, network, clusters, rows, kernel):
    """Definitions 7 and 8 for a softmax network, as weighted means."""
    outputs = hidden = 0.0
    for x, pi in zip(rows, kernel, strict=True):
        theirs, ours = run(model, x), run(network, x)
        pairs = zip(softmax(theirs[-1]), softmax(ours[-1]), strict=True)
        outputs += pi * sum((a - b) ** 2 for a, b in pairs)
        for layer, labels in enumerate(clusters, 1):
            hidden += pi * sum(
                (theirs[layer][i] - ours[layer][c]) ** 2 for i, c in enumerate(labels)
            )
    return outputs / sum(kernel), (outputs + hidden) / sum(kernel)


def intervention(model, network, clusters, rows, kernel):
    """Our own measure for a softmax network, over every argument and row."""

    def effect(net, x, silenced):
        change = np.subtract(run(net, x, silenced)[-1], run(net, x)[-1])
        return change - change.mean()

    error = size = 0.0
    for x, pi in zip(rows, kernel, strict=True):
        for layer, labels in enumerate(clusters):
            for cluster in set(labels):
                true = effect(model, x, {(layer, i) for i in np.flatnonzero(labels == cluster)})
                error += pi * sum((effect(network, x, {(layer, cluster)}) - true) ** 2)
                size += pi * sum(true**2)
    return math.sqrt(error / size)
