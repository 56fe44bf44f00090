# chalkgrad lab: lab07_broken_networks
"""Lab 7: Mend three broken networks

Each network below fails to learn, for a different reason. Examine it first. For example, put
these lines at the end of this file and run it (in a notebook, use a new cell):

    examine(deep_network(seed=0))

Then build a mended network for the task. Its options are

    MLP(2, sizes, activation=..., init=..., seed=seed)

with the activations "relu", "leaky_relu", "tanh" and "sigmoid", and the inits "uniform",
"glorot", "he" or one number for all weights. The check builds it with several seeds, examines
it, and then trains it. You need not train it yourself.
"""

from chalkgrad import MLP, Module, bce_with_logits, datasets, diagnose


# Given
def examine(model: Module) -> None:
    print(diagnose(model, *datasets.moons(), loss=bce_with_logits))


# Given
def deep_network(seed: int) -> Module:
    return MLP(2, [8] * 10 + [1], activation="sigmoid", init="glorot", seed=seed)


# Task 1
def mend_deep(seed: int) -> Module:
    """Return a network with the same layer sizes as deep_network, whose first layers can learn."""
    return MLP(2, [8] * 10 + [1], activation="tanh", init="glorot", seed=seed)


# Given
def silent_network(seed: int) -> Module:
    model = MLP(2, [32, 1], activation="relu", init="he", seed=seed)
    for neuron in model.layers[0].neurons:
        neuron.b.data = -5.0
    return model


# Task 2
def mend_silent(seed: int) -> Module:
    """Return a network with the same layer sizes as silent_network, whose units respond."""
    return MLP(2, [32, 1], activation="leaky_relu", init="he", seed=seed)


# Given
def lockstep_network(seed: int) -> Module:
    return MLP(2, [8, 1], activation="tanh", init=0.5, seed=seed)


# Task 3
def mend_lockstep(seed: int) -> Module:
    """Return a network with the same layer sizes as lockstep_network, whose units can differ."""
    return MLP(2, [8, 1], activation="tanh", init="glorot", seed=seed)
