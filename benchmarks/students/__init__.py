"""Backpropagation exercises, worked by hand with the mistakes that students make.

The workings and their labels were written by a language model, separately from the marker.
They are not the scripts of real students. They use plain NumPy, and nothing from chalkgrad.
`CASES` has sixteen exercises. `HELD_OUT` has ten others, to test the marker and not to tune it.

    case = CASES[0]
    givens = case.varied(seed=1)
    answers = case.work(givens, case.mistakes[0].id)
"""

from . import held_out_graphs, held_out_networks, layers, scalars, shared, special
from .case import Case
from .student import Mistake

__all__ = ["CASES", "HELD_OUT", "Case", "Mistake"]

CASES: list[Case] = [
    scalars.NEURON,
    scalars.TWO_TWO_ONE,
    layers.RELU,
    layers.TANH,
    layers.TRANSPOSED,
    layers.ROWS,
    special.SOFTMAX,
    special.LOGISTIC,
    shared.PENALTY,
    shared.SKIP,
    scalars.RNN,
    shared.TIED,
    special.OWN_SIGN,
    shared.CONVOLUTION,
    special.UPSTREAM,
    special.ATTENTION,
]

HELD_OUT: list[Case] = [
    held_out_networks.COLUMNS,
    held_out_networks.CLASSIFIER,
    held_out_networks.BIAS_UNITS,
    held_out_networks.CHAIN,
    held_out_networks.POOLING,
    held_out_graphs.CIRCUIT,
    held_out_graphs.LSTM,
    held_out_graphs.SKIP_GRAM,
    held_out_graphs.BATCH_NORM,
    held_out_graphs.HINGE,
]
