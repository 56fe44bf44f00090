"""The core on inputs that go wrong in engines like it. Right values are PyTorch's, in float64."""

import gc
import math
import warnings
import weakref

import numpy as np
import pytest
from pytest import approx
from support import chain, python

from engine import Op, Value, dot, maximum, minimum, ops

V = Value


def value_and_grads(f, *numbers):
    leaves = [V(x) for x in numbers]
    out = f(*leaves)
    out.backward()
    return out.data, *(leaf.grad for leaf in leaves)


def with_a_shared_node(x):
    h = x * 3
    return h * h + h


@pytest.mark.parametrize(
    ("f", "at", "right"),
    [
        (with_a_shared_node, [2], (42, 39)),
        (lambda a, b: a**b, [3, 2], (9, 6, 9.887510598)),  # the last is 9 * log(3)
        (lambda b: 3**b, [2], (9, 9.887510598)),
        (lambda a: a**2, [-3], (9, -6)),
        (lambda a, b: a**b, [-3, 2], (9, -6, math.nan)),
        (lambda a, b: a**b, [0, 2], (0, 0, 0)),
        (lambda a, b: a**b, [0, 0], (1, 0, 0)),
        (lambda a, b: a**b, [0, 0.5], (0, math.inf, 0)),
        (lambda a: a**-2, [-1e-150], (1e300, math.inf)),
        (lambda a: a.relu().sqrt(), [-1], (0, 0)),
        (lambda a: maximum(a, 0) ** 0.5, [-1], (0, 0)),
        (lambda a: a.sqrt() ** 2, [0], (0, math.nan)),
        (lambda a: (+a) * 2, [3], (6, 2)),
        (lambda a: a**0, [0], (1, 0)),
        (lambda a: a**1, [0], (0, 1)),
        (lambda a: a**0.5, [0], (0, math.inf)),
        (lambda a: a.sqrt(), [0], (0, math.inf)),
        (lambda a: a**-1, [1e-200], (1e200, -math.inf)),
        (lambda a, b: a / b, [1e-200, 1e-200], (1, 1e200, -1e200)),
        (lambda x: x.tanh(), [400], (1, 0)),
        (lambda x: x.sigmoid(), [-800], (0, 0)),
        (lambda x: x.sigmoid(), [800], (1, 0)),
        (lambda x: x.softplus(), [1000], (1000, 1)),
        (lambda x: x.relu(), [0], (0, 0)),
        (lambda x: abs(x), [0], (0, 0)),
        (lambda x: x.leaky_relu(), [-3], (-0.03, 0.01)),
        (lambda x: x.leaky_relu(), [0], (0, 0.01)),
        (maximum, [2, 2], (2, 0.5, 0.5)),
        (minimum, [1, 2], (1, 1, 0)),
        (lambda w, x, b: dot([w, 2], [x, w], b), [3, 5, 1], (22, 7, 3, 1)),
    ],
)
def test_the_value_and_the_gradients_are_pytorchs(f, at, right):
    assert value_and_grads(f, *at) == approx(right, rel=1e-9, abs=0, nan_ok=True)


def test_division_is_exact():
    assert (V(49) / V(49)).data == 1


@pytest.mark.parametrize(
    ("f", "name"), [(lambda a, b: a - b, "-"), (lambda a, b: a / b, "/"), (lambda a, b: -a, "neg")]
)
def test_one_written_operator_is_one_node(f, name):
    out = f(V(7), V(4))
    assert out._op == name
    assert not any(child._prev for child in out._prev)


def test_leaves_accumulate_and_inner_nodes_start_at_zero():
    x = V(2)
    y = x * x * 5
    seen = []
    for _ in range(3):
        y.backward()
        seen.append(x.grad)
    assert seen == [20, 40, 60]
    x.grad = 0
    y.backward()
    assert x.grad == 20


def test_two_results_of_one_shared_node_add_their_gradients():
    x = V(2)
    h = x * x
    (h * 3).backward()
    (h * 4).backward()
    assert x.grad == 28  # (3 + 4) * 2x


def test_backward_uses_the_numbers_that_built_the_graph():
    a, b = V(2), V(5)
    y = a * b
    b.data = 9
    y.backward()
    assert a.grad == 5


def test_a_deep_graph_runs_backward_and_is_freed_without_the_collector():
    x = V(0)
    first = x + 1.0
    watched = weakref.ref(first)
    y = chain(first, 49_999)
    y.backward()
    assert y.data == 50_000
    assert x.grad == 1

    gc.disable()
    try:
        del first, y
        assert watched() is None
    finally:
        gc.enable()


def test_every_process_gives_the_same_bits_steps_and_dot():
    program = """
from chalkgrad import *
x = Value(1.7)
y = (x*.1 + x*.2) + x*.3
y.backward()
print(x.grad.hex(), walk(y).run(), draw(y).source, draw_dot(y).source)
"""
    [output] = {python("-c", program, PYTHONHASHSEED=str(n)).stdout for n in range(4)}
    assert float.fromhex(output.split()[0]) == approx(0.6)


@pytest.mark.parametrize(
    ("f", "x", "kind", "op"),
    [
        (lambda v: v**0.5, -4, ValueError, "**0.5"),
        (lambda v: v ** V(0.5), -4, ValueError, "**"),
        (lambda v: v.log(), 0, ValueError, "log"),
        (lambda v: v.sqrt(), -1, ValueError, "sqrt"),
        (lambda v: v / 0, 1, ZeroDivisionError, "/"),
        (lambda v: v**-1, 0, ZeroDivisionError, "**-1"),
        (lambda v: v.exp(), 1000, OverflowError, "exp"),
        (lambda v: v**400, 1000, OverflowError, "**400"),
    ],
)
def test_no_real_result_names_the_op_the_label_and_the_number(f, x, kind, op):
    with pytest.raises(kind) as caught:
        f(V(x, label="speed"))
    assert f"'{op}' of speed = {x}.0" in str(caught.value)


def test_a_lost_update_warns():
    p = V(1)
    (p * p).backward()
    with pytest.warns(UserWarning, match=r"p\.data -="):
        p -= 0.1 * p.grad


def test_ordinary_augmented_assignment_is_silent():
    c, total, w = V(1), V(0), V(2)
    with warnings.catch_warnings(action="error"):
        c += c + 1
        total += w * 3
        total += 1
    assert (c.data, total.data) == (3, 7)


@pytest.mark.parametrize(
    ("act", "advice"),
    [
        (lambda: math.exp(V(1)), r"v\.exp\(\)"),
        (lambda: float(V(1)), r"v\.data"),
        (lambda: V("2"), r"float\(text\)"),
        (lambda: V(V(2)), "already"),
        (lambda: V([1, 2]), "for several"),
        (lambda: V(np.array([1.0])), "for several"),
        (lambda: V(1j), "real number"),
        (lambda: round(V(1), 2), r"round\(v\.data, 2\)"),
        (lambda: V(0.5, (V(1),), (0.75,)), r'Op\("tanh"'),
        (lambda: V(0.5, (V(1),), lambda: None), r'Op\("tanh"'),
        (lambda: V(1) + None, "real number"),
        (lambda: Op("f", abs, lambda x, out: 1)(V(1), V(2)), "one partial for each input"),
    ],
)
def test_other_types_say_what_to_write(act, advice):
    with pytest.raises(TypeError, match=advice):
        act()


@pytest.mark.parametrize(
    ("out", "right"),
    [
        (V(0.1) * np.float32(2), 0.2),
        (np.float32(2) * V(0.1), 0.2),
        (np.float64(2) - V(0.5), 1.5),
        (V(3) ** np.int64(2), 9),
        (V(np.uint8(200)) * 2, 400),
    ],
)
def test_numpy_numbers_become_plain_floats(out, right):
    assert type(out.data) is float
    assert out.data == right


def test_an_operand_that_is_no_number_gets_its_turn():
    class Unit:
        def __rmul__(self, other):
            return "metres"

    assert V(2) * Unit() == "metres"


def test_a_value_combines_with_each_entry_of_an_array():
    v = V(2)
    array = np.array([1.0, 2.0])
    assert [x.data for x in v * array] == [2, 4]
    assert [x.data for x in array * v] == [2, 4]
    assert [x.data for x in v + array] == [3, 4]
    assert [x.data for x in v - array] == [1, 0]
    assert [x.data for x in v / array] == [2, 1]
    assert [x.data for x in v**array] == [2, 4]


def test_values_are_ordered_by_their_data():
    one, two = V(1), V(2)
    assert max(one, two) is two
    assert 0 < one <= 1
    assert two >= one


def test_values_are_equal_by_identity():
    one = V(1)
    assert one != V(1)
    assert len({one, V(1)}) == 2


def test_a_value_is_formatted_as_its_number():
    assert f"{V(1):.2f}" == "1.00"


def test_a_users_partial_that_fails_is_not_covered_up():
    y = Op("square", lambda x: x * x, lambda x, out: 2 * out / x)(V(0))
    with pytest.raises(ZeroDivisionError):
        y.backward()


def test_dot_needs_equal_lengths():
    with pytest.raises(ValueError, match="2 and 1"):
        dot([1, 2], [3])


@pytest.mark.parametrize("op", [ops.add, ops.mul])
def test_the_quick_slopes_are_those_of_the_partials(op):
    saved = (2.0, 5.0, op.forward(2.0, 5.0))
    assert list(op.slopes(saved)) == [partial(*saved) for partial in op.partials]
