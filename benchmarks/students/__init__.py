"""Backpropagation exercises, worked by hand with the mistakes that students make.

The workings and their labels were written by a language model, separately from the marker.
They are not the scripts of real students. They use plain NumPy, and nothing from chalkgrad.
`CASES` has 26 exercises. Its last ten were held out until the marker's author looked at them.
`HELD_OUT` has ten others, written without seeing the marker, to test it and not to tune it.

    case = CASES[0]
    givens = case.varied(seed=1)
    answers = case.work(givens, case.mistakes[0].id)
"""

from . import graphs, held_out_graphs, held_out_networks, layers, networks, scalars, shared, special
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
    networks.COLUMNS,
    networks.CLASSIFIER,
    networks.BIAS_UNITS,
    networks.CHAIN,
    networks.POOLING,
    graphs.CIRCUIT,
    graphs.LSTM,
    graphs.SKIP_GRAM,
    graphs.BATCH_NORM,
    graphs.HINGE,
]

HELD_OUT: list[Case] = [
    held_out_networks.THRESHOLDS,
    held_out_networks.DROPOUT,
    held_out_networks.MINI_BATCH,
    held_out_networks.LASSO,
    held_out_networks.RADIAL,
    held_out_graphs.GRU,
    held_out_graphs.SEQUENCE,
    held_out_graphs.SIAMESE,
    held_out_graphs.RATINGS,
    held_out_graphs.VARIATIONAL,
]
