"""The checkers must pass what is right and reject what is slightly wrong."""

import math

import pytest
from hypothesis import given
from support import build, points, programs

from engine import Op, Value, check_op, gradcheck, maximum, ops


def logistic(x):
    return 1 / (1 + math.exp(-x))


RULES = {
    "exp": (math.exp, lambda x, out: out),
    "log": (math.log, lambda x, out: 1 / x),
    "cube": (lambda x: x**3, lambda x, out: 3 * x * x),
    "root": (lambda x: x**0.5, lambda x, out: 0.5 / out),
    "sigmoid": (logistic, lambda x, out: out * (1 - out)),
    "tanh": (math.tanh, lambda x, out: 1 - out * out),
    "relu": (lambda x: max(x, 0.0), lambda x, out: float(x > 0)),
    "asin": (math.asin, lambda x, out: (1 - x * x) ** -0.5),
    "far": (lambda x: math.log(x - 30), lambda x, out: 1 / (x - 30)),
}


def closure(forward, partial, combine=lambda old, up, local: old + up * local):
    def op(x):
        out = Value(forward(x.data), (x,), "op")

        def _backward():
            x.grad = combine(x.grad, out.grad, partial(x.data, out.data))

        out._backward = _backward
        return out

    return op


@given(programs, points)
def test_gradcheck_passes_random_graphs(program, point):
    assert gradcheck(lambda *xs: build(program, xs), *point)


@pytest.mark.parametrize(
    ("name", "at"),
    [
        ("exp", 1),
        ("exp", -30),
        ("exp", 30),
        ("log", 1e-9),
        ("log", 1e9),
        ("sigmoid", -25),
        ("cube", -2),
    ],
)
def test_gradcheck_rejects_a_rule_that_is_a_thousandth_off_at_any_scale(name, at):
    forward, partial = RULES[name]
    assert gradcheck(Op(name, forward, partial), at)
    report = gradcheck(Op(name, forward, lambda x, out: 1.001 * partial(x, out)), at)
    assert not report
    assert "off by 0.1%" in str(report)


@pytest.mark.parametrize(
    ("f", "at", "word"),
    [
        (lambda x: x.relu(), [0], "kink: the slope is 0 on the left and 1 on the right"),
        (abs, [0], "-1 on the left"),
        (maximum, [2, 2], "kink"),
        (lambda x: x**1.5, [0], "edge"),
        (lambda x: x**1.1, [0], "edge"),
        (lambda x: abs(x) ** 1.5, [0], "passed"),
        (lambda x: x.sqrt(), [0], "edge"),
        (lambda x: x.relu(), [1e-7], "ok"),
        (lambda x: x.sin(), [1e6], "ok"),
        (lambda x: (256 * math.pi * x).sin(), [0.3], "ok"),
        (lambda x: (x + 1e8) - 1e8, [0.1], "ok"),
        (lambda x: x.sin() ** 2 + x.cos() ** 2 - 1, [0.3], "ok"),
    ],
)
def test_gradcheck_raises_no_false_alarm(f, at, word):
    report = gradcheck(f, *at)
    assert report
    assert word in str(report)


@pytest.mark.parametrize("f", [Value.relu, abs, lambda x: maximum(x, 0)])
@pytest.mark.parametrize("x", [1e-290, 1e-300, 1e-310, 5e-324, -1e-310])
def test_beside_a_kink_no_slope_is_infinite(f, x):
    report = gradcheck(f, x)
    assert report
    assert "inf" not in str(report)


def test_a_kink_does_not_excuse_a_wrong_rule():
    assert not gradcheck(Op("relu", lambda x: max(x, 0.0), lambda x, out: 1.0), 0)
    assert not gradcheck(Op("exp", math.exp, lambda x, out: out if x else 0.0), 0)


@pytest.mark.parametrize(
    ("f", "words"),
    [
        (lambda z: z.relu() + (1 + (-abs(z)).exp()).log(), "the slope is 0.5, not 0"),
        (lambda x: x.relu() - (-x).relu(), "the slope is 1, not 0"),
        (lambda x: 3 * x.relu() - (-x).relu(), "1 on the left and 3 on the right"),
    ],
)
def test_kinks_that_cancel_do_not_excuse_a_wrong_gradient(f, words):
    report = gradcheck(f, 0)
    assert not report
    assert words in str(report)


def test_the_advice_fits_the_way_that_the_rule_is_written():
    assert "(out)" in str(check_op(Op("tanh", math.tanh, lambda x, out: 1 - x**2)))
    assert "(out.data)" in str(check_op(closure(math.tanh, lambda x, out: 1 - x**2)))


def test_check_op_asks_for_the_arity_of_a_function_of_two_inputs():
    assert "arity=2" in str(check_op(lambda a, b: a * b))


def test_checks_leave_captured_gradients_alone():
    w = Value(2)
    assert gradcheck(lambda x: w * x, 1)
    assert check_op(lambda x: w * x)
    assert w.grad == 0


@pytest.mark.parametrize("name", RULES)
def test_check_op_passes_a_correct_closure(name):
    assert check_op(closure(*RULES[name]))


@pytest.mark.parametrize("name", [name for name in RULES if name != "root"])
def test_check_op_passes_a_correct_op(name):
    assert check_op(Op(name, *RULES[name]))


@pytest.mark.parametrize(
    "op",
    [op for op in vars(ops).values() if getattr(op, "partials", None) and op is not ops.detach],
    ids=repr,
)
def test_check_op_passes_every_built_in(op):
    assert check_op(op, arity=len(op.partials))


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize(
    ("combine", "advice"),
    [
        (lambda old, up, local: up * local, "write += in place of ="),
        (lambda old, up, local: old + local, "upstream gradient is forgotten"),
        (lambda old, up, local: old - up * local, "sign is wrong"),
        (lambda old, up, local: old + 2 * up * local, "2 times the slope"),
        (lambda old, up, local: old, "No gradient arrives"),
    ],
)
def test_check_op_names_the_mistake(name, combine, advice):
    report = check_op(closure(*RULES[name], combine))
    [mistake] = report.mistakes
    assert not report
    assert advice in mistake
    assert "At x = " in mistake
    assert "got" in mistake
    assert "expected" in mistake


@pytest.mark.parametrize(
    ("op", "advice"),
    [
        (Op("exp", math.exp, lambda x, out: x), "input is used where the output"),
        (Op("sigmoid", logistic, lambda x, out: x * (1 - x)), "input is used where the output"),
        (closure(math.tanh, lambda x, out: 1 - x * x), "input is used where the output"),
        (Op("log", math.log, lambda x, out: 1 / out), "output is used where the input"),
        (Op("sigmoid", logistic, lambda x, out: 0.25), "constant 0.25"),
        (closure(lambda x: x * x, lambda x, out: 2), "constant 2"),
        (Op("mul", lambda a, b: a * b, lambda a, b, out: a, lambda a, b, out: b), "swapped"),
        (Op("abs", abs, lambda x, out: float(x > 0)), "some points only"),
        (Op("sin", math.sin, lambda x, out: math.tan(x)), "differentiate the forward formula"),
        (lambda x: x.data**2, "must return one Value"),
        (Op("exp", math.exp, lambda x: x), "TypeError"),
    ],
)
def test_check_op_names_a_wrong_formula(op, advice):
    assert advice in str(check_op(op))


def test_check_op_notices_swapped_partials_in_a_closure_of_two_inputs():
    def product(swapped):
        def op(a, b):
            out = Value(a.data * b.data, (a, b), "*")

            def _backward():
                a.grad += out.grad * (a if swapped else b).data
                b.grad += out.grad * (b if swapped else a).data

            out._backward = _backward
            return out

        return op

    assert check_op(product(swapped=False), arity=2)
    assert "swapped" in str(check_op(product(swapped=True), arity=2))
