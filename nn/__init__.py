from nn.mlp import MLP
