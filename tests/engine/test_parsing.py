import math
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from engine import Value, parse


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("-x^2", -9),
        ("2^x^2", 512),
        ("2*x^2 + 1", 19),
        ("x^-1", 1 / 3),
        ("x^(1/2)", math.sqrt(3)),
        ("x × y − x · 2 ÷ 4", 4.5),
        ("x² + y⁻¹", 9.5),
        ("LN(x) + Log(y)", math.log(6)),
        ("\ufeff  a = x + 1;\r\n\tb = a * y ;\r\n", 8),
        ("0,5 * x", 1.5),
        ("max(0,5) * x", 15),
        ("max(x * (0,5), 1)", 1.5),
        ("k = 4; k * x", 12),
        ("x = x * 2; x + 1", 7),
        ("sin(π / 2) * x", 3),
        ("1 / (1 + e^-x)", 1 / (1 + math.exp(-3))),
        ("e = x - 1; e^2", 4),
        ("½ * x", 1.5),
        ("x" + " + x" * 900, 2703),
    ],
)
def test_formulas_as_people_type_them(text, right):
    assert parse(text, x=3, y=2).data == approx(right)


def test_statements_name_their_nodes_and_given_values_take_part():
    x = Value(-3)
    f = parse("q = x ^ 2; f = q * text", x=x, text=2)
    f.backward()
    assert (f.label, f._prev[0].label, x.grad) == ("f", "q", -12)


@pytest.mark.parametrize(
    ("text", "cause", "column"),
    [
        ("1 + 2x", "write 2*x", 5),
        ("x × 2(x)", "operator is missing", 6),
        ("x^2 + sigmod(x)", "did you mean sigmoid", 6),
        ("ŷ = x^2; ŷ * z", "z has no value", 13),
        ("X + 1", "letter case", 0),
        ("e * x", "exp(1)", 0),
        ("tan(x)", "use exp, log", 0),
        ("log10(x)", "use exp, log", 0),
        ("σ(x)", "did you mean sigmoid", 0),
        ("1 + √x", "sqrt(x)", 4),
        ("1 + |x|", "abs(x)", 4),
        ("½(x - 1)", "operator is missing", 2),
        ("f(x) = x^2", "no brackets", 1),
        ("q = x + 1, f = q * 2", "put ; between", 9),
        ("x + 1 = q", "only a name may come before", 0),
        ("2 * x.tanh()", "as in tanh(x)", 4),
        ("np.exp(x)", "as in exp(x)", 0),
        ("W1[0][0] * x", "square brackets", 0),
        ("x * 1,500", "1.500 or 1500", 5),
        ("(x + 1", "never closed", 0),
        ("sin(x, x)", "takes 1 argument", 0),
        ("x + x.real", "only numbers", 4),
        ("lambda * x", "keyword", 0),
        ("x * 1e999", "too large", 4),
        ("", "empty", 0),
    ],
)
def test_an_error_points_at_the_place(text, cause, column):
    with pytest.raises(ValueError) as caught:
        parse(text, x=3)
    message, _, caret = str(caught.value).split("\n")
    assert cause in message
    assert caret == " " * (2 + column) + "^"


@pytest.mark.parametrize(
    "text", ["open('made', 'w')", "__import__('pathlib').Path('made').touch()"]
)
def test_code_is_never_run(text):
    with pytest.raises(ValueError):
        parse(text)
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x+" * 5000 + "x", "10,000"),
        ("(" * 300 + "x" + ")" * 300, "deep"),
        ("-" * 9000 + "x", "deep"),
    ],
)
def test_limits(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse(text, x=1)


def test_huge_powers_overflow_at_once():
    with pytest.raises(OverflowError):
        parse("9^9^9^9")


PIECES = [
    *"xy019.,+-*/^()=; \n²−[]'#\\",
    "**",
    "1e308",
    "ln(",
    "max(",
    "exp(",
    "if",
    "\ud800",
    "\x0c",
]


@settings(max_examples=600)
@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gives_a_value_or_a_clear_error(text):
    try:
        assert isinstance(parse(text, x=-1.5, y=0), Value)
    except (ValueError, ArithmeticError) as error:
        assert str(error).endswith(("^", "range"))
