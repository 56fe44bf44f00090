"""Sixteen backpropagation exercises, worked by hand with the mistakes that students make.

The workings and their labels were written by a language model, separately from the marker.
They are not the scripts of real students. They use plain NumPy, and nothing from chalkgrad.

    case = CASES[0]
    givens = case.varied(seed=1)
    answers = case.work(givens, case.mistakes[0].id)
"""

from . import layers, scalars, shared, special
from .case import Case
from .student import Mistake

__all__ = ["CASES", "Case", "Mistake"]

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
