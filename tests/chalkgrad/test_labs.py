"""Each lab's content: its solution, its starter, and what it says to typical wrong answers."""

import pytest

from chalkgrad.grading.checking import NOT_ATTEMPTED, run_check
from chalkgrad.grading.handouts import as_script
from chalkgrad.grading.lab import find_lab


def check(number, code, task=None):
    lab, scope = find_lab(number), {"__name__": "student"}
    exec(code, scope)
    return [run_check(lab, t, scope) for t in lab.tasks if task in (None, t.number)]


def edited(number, task, old, new):
    solution = as_script(find_lab(number), solved=True)
    head, mark, rest = solution.partition(f"# Task {task}\n")
    assert old in rest.partition("# Task")[0]
    [result] = check(number, head + mark + rest.replace(old, new, 1), task)
    return result


@pytest.mark.parametrize("number", range(1, 9))
def test_the_solution_passes_and_the_starter_is_not_attempted(number):
    lab = find_lab(number)
    assert all(results := check(number, as_script(lab, solved=True))), results
    assert {result.status for result in check(number, as_script(lab))} == {NOT_ATTEMPTED}
    assert len(lab.tasks) >= 3 and all(task.hints for task in lab.tasks)


@pytest.mark.parametrize(
    ("number", "task", "old", "new", "diagnosis"),
    [
        (1, 1, "return 2 * u * 3", "return 24", "same answer for every input"),
        (1, 1, "return 2 * u * 3", "return 2 * u", "Multiply it by du/dx"),
        (1, 1, "return 2 * u * 3", "print(2 * u * 3)", "returns nothing"),
        (1, 1, "return 2 * u * 3", "return (u * 2)(3)", "Write the *"),
        (1, 2, "return z, z, q", "return z, q", "should return 3 items"),
        (1, 3, "(h + h + 1)", "(h + 1)", "uses h twice"),
        (1, 5, "w - lr", "w + lr", "uphill"),
        (2, 1, "x.grad +=", "x.grad =", "+= in place of ="),
        (2, 2, "out.grad * out.data", "out.data", "upstream gradient is forgotten"),
        (2, 2, "out.grad * out.data", "out.grad * out", "x.data or out.data"),
        (2, 2, "math.exp(x.data)", "math.exp(x)", "give it x.data"),
        (2, 2, "return out", "return x.exp()", "write _backward yourself"),
        (2, 3, "= _backward\n", "= _backward()\n", "without calling it"),
        (2, 3, "out._backward =", "out.backward_ =", "never attached"),
        (2, 3, "(x,), ", "(), ", "does not list its input"),
        (2, 3, "(x,), ", "(x), ", "needs its comma"),
        (2, 4, "x.data > 0", "x.data >= 0", "use >, not >="),
        (2, 5, "out.data * (1 - out.data)", "x.data * (1 - x.data)", "input is used where"),
        (3, 1, "(other.data, self.data)", "(self.data, other.data)", "swapped"),
        (3, 2, "seen.add(node)", "pass", "listed twice"),
        (3, 2, "return listed", "return listed[::-1]", "reversed"),
        (3, 4, "return listed", "return recursive_order(root)", "recursed too deeply"),
        (3, 5, "child.grad +=", "child.grad =", "+= in place of ="),
        (3, 5, "reversed(order(root))", "order(root)", "not reversed"),
        (4, 1, " + b[j])", ")", "bias is missing"),
        (4, 2, "(yhat - y)", "(y - yhat)", "sign is wrong"),
        (4, 2, "return (y", "return round((yhat - y) * yhat * (1 - yhat), 4) #", "rounding"),
        (4, 3, " * W2[0][j]", "", "weight is missing"),
        (4, 5, "b[j] -= lr * deltas[j]", "pass", "biases did not move"),
        (5, 1, "y * score > 0", "y * score >= 0", "exactly 0"),
        (5, 2, "[[1, -1]], [-1]", "[[1, -1]], [0]", "gives 1 at z = 0"),
        (5, 2, "[[1, -1]], [-1]", "[1, -1], -1", "in the shapes"),
        (5, 3, "(sizes[k] + 1)", "sizes[k]", "biases are missing"),
        (5, 5, " + (x - 2).relu()", "", "third ReLU"),
        (5, 5, "return x.relu() - 2", "return (1 - abs(x - 1)).relu() #", "ReLUs alone"),
        (6, 1, "z - max(zs)", "z", "Subtract the largest"),
        (6, 2, "m = max(zs)", "return -math.log(stable_softmax(zs)[k])", "rounds to 0"),
        (6, 3, "p - (1 if j == k else 0)", "(j == k) - p", "sign is wrong"),
        (6, 4, "if n == 2", "if n == 1", "one sigmoid output"),
        (7, 1, '"tanh"', '"sigmoid"', "Vanishing"),
        (7, 1, "* 10", "* 2", "Keep the layer sizes"),
        (7, 2, "return MLP", "return silent_network(seed) or MLP", "Dead units"),
        (7, 3, 'init="glorot"', "init=0", "Identical units"),
        (8, 1, "rng.shuffle(order)", "pass", "Shuffle"),
        (8, 1, "range(0, n, size)]", "range(0, n - size + 1, size)]", "short last batch"),
        (8, 2, "x / (1 - p)", "x", "Scale what is kept"),
        (8, 2, "< p", "> p", "probability of dropping"),
        (8, 2, "rng.random()", "random.random()", "with rng"),
        (8, 3, "- lr * decay * w - lr * g /", "- lr * G / (abs(G) + 1e-8) #", "Both are Adam "),
        (8, 4, "epochs=150", "epochs=2", "more epochs"),
    ],
)  # fmt: skip
def test_a_typical_wrong_answer_gets_its_diagnosis(number, task, old, new, diagnosis):
    result = edited(number, task, old, new)
    assert result.status == "failed"
    assert diagnosis in result.reason


@pytest.mark.parametrize(
    ("number", "task", "old", "new"),
    [
        (1, 2, "return z, z, q", "return [z, z, q]"),
        (5, 2, "[-1, -2], [[1, -1]], [-1]", "[-0.5, -1.5], [[1, -2]], [-0.5]"),
        (6, 4, 'return "linear"', 'return " Linear"'),
        (7, 1, '"tanh", init="glorot"', '"relu", init="he"'),
        (7, 1, '"tanh", init="glorot"', '"leaky_relu", init="he"'),
        (7, 2, '"leaky_relu"', '"relu"'),
        (7, 3, 'init="glorot"', 'init="uniform"'),
        (
            8,
            1,
            "order[start : start + size]",
            "__import__('numpy').array(order[start : start + size])",
        ),
    ],
)
def test_another_right_answer_passes(number, task, old, new):
    assert (result := edited(number, task, old, new)), result
