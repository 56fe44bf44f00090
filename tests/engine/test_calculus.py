"""backward, grad and jvp against mpmath's numerical derivatives at 40 digits."""

import math

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support import IN_MPMATH, build, chain, points, programs

from engine import Op, Value, compile_batch, grad, jvp, walk, why


def exact(program, point, *orders):
    """The value, differentiated once by each input whose index is in `orders`."""
    with mpmath.workdps(40):
        partial = tuple(orders.count(i) for i in range(3))
        return float(mpmath.diff(lambda *xs: build(program, xs, IN_MPMATH), point, partial))


def close(x):
    return approx(x, rel=1e-8, abs=1e-9)


@given(programs, points)
def test_backward_gives_the_exact_gradient(program, point):
    xs = [Value(x) for x in point]
    y = build(program, xs)
    y.backward()
    assert y.data == close(exact(program, point))
    assert [x.grad for x in xs] == close([exact(program, point, i) for i in range(3)])


@given(programs, points, st.integers(0, 2))
def test_grad_twice_gives_second_derivatives_and_stores_no_gradient(program, point, i):
    xs = [Value(x) for x in point]
    slope = grad(build(program, xs), xs)[i]
    assert slope.data == close(exact(program, point, i))
    assert [v.data for v in grad(slope, xs)] == close(
        [exact(program, point, i, j) for j in range(3)]
    )
    assert [x.grad for x in xs] == [0, 0, 0]


@given(programs, points, points)
def test_jvp_gives_the_slope_along_the_tangents(program, point, tangents):
    xs = [Value(x) for x in point]
    right = sum(t * exact(program, point, i) for i, t in enumerate(tangents))
    assert jvp(build(program, xs), xs, tangents) == close(right)


@pytest.mark.parametrize(
    ("k", "at", "right"), [(4, 2, [32, 48, 48, 24, 0]), (2, 0, [0, 2, 0]), (2, -3, [-6, 2, 0])]
)
def test_a_power_can_be_differentiated_to_any_order(k, at, right):
    x = Value(at)
    y = x**k
    found = []
    for _ in right:
        [y] = grad(y, [x])
        found.append(y.data)
    assert found == right


def test_grad_and_jvp_agree_with_backward_on_an_awkward_graph():
    """It is deep, it has an infinite slope, and a leaf changes after it is built."""
    a, b, zero = Value(2), Value(5), Value(0)
    y = chain(a * b + zero.sqrt(), 3000)
    b.data = 9
    assert [g.data for g in grad(y, [a, zero])] == [5, math.inf]
    assert jvp(y, [a, zero], [1, 0]) == 5


@pytest.mark.parametrize("f", [lambda y, x: grad(y, [x]), lambda y, x: jvp(y, [x], [1])])
def test_a_closure_is_refused_by_name(f, cube):
    x = Value(2)
    with pytest.raises(TypeError, match="closure node 'cube'"):
        f(cube(x) + 1, x)


def test_a_partial_that_needs_floats_says_what_to_write():
    x = Value(1)
    with pytest.raises(TypeError, match=r"ops\.cos"):
        grad(Op("sine", math.sin, lambda x, out: math.cos(x))(x), [x])


def test_a_relu_that_is_off_stops_an_infinite_slope_everywhere():
    x = Value(-1)
    y = x.relu().sqrt()
    assert grad(y, x)[0].data == 0
    assert jvp(y, x, 1) == 0
    assert why(y, x).total == 0
    assert walk(y).run()[-1].contributions[0].total == 0


def test_a_relu_that_is_off_stops_an_infinite_slope_in_a_compiled_batch():
    x = Value(-1)
    compiled = compile_batch(lambda row: (x * row[0]).relu().sqrt(), [x], 1)
    assert compiled.backward([1, -4]) == 1  # the mean of sqrt(0) and sqrt(4)
    assert x.grad == -0.5  # the mean of 0 and -4 / (2 * sqrt(4))


def test_jvp_needs_a_tangent_for_each_input():
    x = Value(1)
    with pytest.raises(ValueError, match="one tangent for each"):
        jvp(x * x, [x], [1, 2])
