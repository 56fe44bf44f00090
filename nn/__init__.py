"""Neural networks made of Values. Start reading at mlp.py."""

from engine.support.released import keep_old_classes, keep_old_names
from nn.activations import log_softmax, softmax
from nn.analysis.diagnose import diagnose
from nn.analysis.read_pass import read_pass
from nn.analysis.worked import worked
from nn.blocks import Embedding, LayerNorm, Residual, Sequential, Standardize
from nn.data import datasets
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
from nn.saving.storage import load, save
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
    "nn.data.datasets": ["nn.datasets"],
    "nn.record.attributes": ["nn.attributes"],
    "nn.record.labels": ["nn.labels"],
    "nn.record.state": ["nn.state"],
    "nn.record.summary": ["nn.summary"],
    "nn.saving.storage": ["nn.storage"],
    "nn.support.files": ["nn.files"],
    "nn.support.inputs": ["nn.inputs"],
    "nn.training.targets": ["nn.targets"],
})  # fmt: skip
keep_old_classes({
    "engine.printing.scalar_lines": ["ScalarWriter"],
    "nn.analysis.stack": ["StackPass"],
})  # fmt: skip
