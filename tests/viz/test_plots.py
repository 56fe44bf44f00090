import pytest
from matplotlib import pyplot
from pytest import approx

from nn import MLP, datasets, mse
from viz import plot_boundary, plot_gradients, plot_loss


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_plot_loss():
    ax = pyplot.subplots()[1]
    assert plot_loss({r"$\oops$": [3, 2], "b": [1]}, ax=ax) is ax
    assert ax.lines[0].get_xydata().tolist() == [[1, 3], [2, 2]]
    ax.figure.savefig("loss.png")  # a label that is no valid mathematics must stay text


def test_plot_gradients_from_data_or_from_backward():
    model = MLP.from_weights([[[2]], [[3]]], [[0], [0]])
    with pytest.raises(ValueError, match="no gradients yet"):
        plot_gradients(model)
    mse(model(1), 0).backward()
    for ax in (plot_gradients(model), plot_gradients(model, [1], [0], loss=mse)):
        assert ax.get_yscale() == "log"
        assert ax.lines[0].get_ydata() == approx([36, 360**0.5])


@pytest.mark.parametrize("compiled", [True, False])
def test_plot_boundary_shades_xor_and_draws_the_first_layers_lines(compiled):
    model = MLP.from_weights([[[1, 1], [1, 1]], [[1, -1]]], [[-0.5, -1.5], [0]], activation="step")
    X, y = datasets.xor()
    ax = plot_boundary(model, X, y, lines=True, compiled=compiled)
    [region_of_1] = ax.collections[1].get_paths()
    assert region_of_1.contains_points(X).tolist() == [False, True, True, False]
    assert [sum(line.get_xy1()) for line in ax.lines] == approx([0.5, 1.5])


def test_plot_boundary_needs_a_plane():
    with pytest.raises(ValueError, match="2 columns"):
        plot_boundary(MLP(1, [1]), [1, 2], [0, 1])
