"""Neural networks made of Values. Start reading at mlp.py."""

from engine.copying import keep_old_names
from engine.released import keep_old_classes
from nn import datasets
from nn.activations import log_softmax, softmax
from nn.analysis.diagnose import diagnose
from nn.analysis.read_pass import read_pass
from nn.analysis.worked import worked
from nn.blocks import Embedding, LayerNorm, Residual, Sequential, Standardize
from nn.dropout import Dropout
from nn.losses import (
    bce_with_logits,
    binary_cross_entropy,
    cross_entropy,
    half_squared_error,
    hinge,
    mse,
)
from nn.mlp import MLP, Layer, Neuron
from nn.module import Module
from nn.optim import SGD, Adam, AdamW
from nn.perceptron import Perceptron
from nn.storage import load, save
from nn.training.evaluate import evaluate, predict
from nn.training.fit import Trainer, fit

__all__ = [
    "Module", "Neuron", "Layer", "MLP", "Perceptron", "Dropout", "LayerNorm", "Residual",
    "Sequential", "softmax", "log_softmax", "half_squared_error", "mse", "binary_cross_entropy",
    "bce_with_logits", "cross_entropy", "hinge", "SGD", "Adam", "AdamW", "fit", "predict",
    "diagnose", "read_pass", "save", "load", "datasets", "Trainer", "evaluate", "Standardize",
    "worked", "Embedding",
]  # fmt: skip

keep_old_names({
    "nn.analysis.findings": ["nn.diagnosis", "nn.vitals"],
    "nn.analysis.read_pass": ["nn.notation"],
    "nn.data.dataset": ["nn.csv_files"],
})  # fmt: skip
keep_old_classes({
    "engine.printing.scalar_lines": ["ScalarWriter"],
    "nn.analysis.stack": ["StackPass"],
})  # fmt: skip
