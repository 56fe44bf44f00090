import math

import pytest

from chalkgrad import Op, Value, exercise, mark, parse, walk
from engine.marking.quiz import Quiz


def at_the_sigmoid():
    """The next question is 0.5106 * 0.2499 = 0.1276, as in two-two-one."""
    w = walk(parse("p = sigmoid(z); L = p * 0.510570437", z=0.042288049))
    w.step()
    return w


@pytest.mark.parametrize(
    "answer",
    ["0.1276", "0,1276", " .1276 ", "0.128", "0,128", "0.5106*0.2499", "0,5106 × 0,2499",
     "1.276E-1", "0.5106 * 0.5106 * (1 − 0.5106)", "=0.127585561", "0.5106 x 0.2499",
     "0.5106 * 0.2499 = 0.1276", "dL/dz ≈ 0.128", "0.5106 * 0.2499 ="],
)  # fmt: skip
def test_right_answers_as_people_type_them(answer, typing):
    typing(answer)
    assert at_the_sigmoid().ask().right == 1


@pytest.mark.parametrize(("k", "answer"), [(-4, "−4"), (0.25, "1/4"), (1.716, "1,716"), (0, "0")])
def test_other_right_answers(k, answer, typing):
    typing(answer)
    assert walk(Value(1) * k).ask().right == 1


def test_the_error_from_carrying_rounded_numbers_is_accepted(typing):
    w = walk(parse("L = x * 1.23449 - x * 1.2", x=1))  # on screen 1.234 - 1.2, in truth 0.03449
    w.step(), w.step()
    typing("1.234 - 1.2")
    assert w.ask().right == 1


def test_zero_is_wrong_for_a_tiny_gradient(typing, capsys):
    typing("0", "3.06e-7")
    score = walk(Value(15).sigmoid()).ask()
    assert (score.right, score.later) == (0, 1)
    assert "it is not 0" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("answer", "diagnosis"),
    [
        ("5", "only the local derivative"),
        ("7", "only the upstream"),
        ("-35", "sign is wrong"),
        ("21", "other operand's partial"),
        ("3", "forward value of a"),
        ("15", "forward value of p"),
        ("99", "not it"),
    ],
)
def test_a_wrong_answer_is_diagnosed(answer, diagnosis, typing, capsys):
    w = walk(parse("p = a * b; L = p * 7", a=3, b=5))
    w.step()
    typing(answer)
    assert w.ask().right == 0
    assert diagnosis in capsys.readouterr().out


@pytest.mark.parametrize(
    ("answer", "mistake"),
    [
        ("3 * (1 - tanh(tanh(0.7))^2)", "took the slope at the output"),
        ("3 * (1 - 0.7^2)", "put the input into the slope's formula"),
        ("3 * tanh(0.7)", "used the function in the place of its slope"),
    ],
)
def test_the_quiz_names_the_mistakes_that_an_exam_does(answer, mistake, typing, capsys):
    text = "z = 0.7; a = tanh(z); L = 3 * a"
    w = walk(parse(text))
    w.step()
    typing(answer)
    w.ask()
    assert mistake in capsys.readouterr().out
    assert mistake in mark(exercise(text), {"dL/dz": parse(answer).data})["dL/dz"].message


def test_an_op_whose_slope_has_no_formula_can_be_asked(typing):
    wave = Op("wave", math.sin, lambda x, out: math.cos(x))
    typing("9", "0.5403")
    assert walk(wave(Value(1))).ask().later == 1


def test_an_earlier_contribution_forgotten(typing, capsys):
    w = walk(parse("L = x * 5 + x", x=2))
    w.step()
    typing("5", "6")
    assert w.ask().later == 1
    assert "Add the earlier contribution, 1" in capsys.readouterr().out


def test_hint_skip_quit_and_the_score(typing, capsys):
    root = parse("q = x + y; f = q * z", x=-2, y=5, z=-4)
    w = walk(root)
    typing("HINT", "what?", "", "1,500", "-4", "s", "1", "2", "3", "Q")
    score = w.quiz()
    shown = capsys.readouterr().out
    assert "df/dq is z" in shown and "1.500 or 1500" in shown and "It is -4." in shown
    assert str(score) == "Score: 1 of 3 right at the first try, 1 skipped."
    assert len(w.taken) == 1  # the step that was quit stays hidden


def test_the_quiz_itself_needs_no_terminal(capsys):
    quiz = Quiz(walk(parse("f = x * y", x=2, y=3)))
    assert quiz.next_step().number == 1 and quiz.ask().input.label == "x"
    assert [quiz.answer(text).kind for text in ("?", "two", "2", "3")] == [
        "hint", "unclear", "wrong", "right",
    ]  # fmt: skip
    assert [quiz.answer("9").kind for _ in range(3)] == ["wrong", "wrong", "out of tries"]
    assert (quiz.ask(), quiz.next_step(), quiz.score.asked, quiz.score.later) == (None, None, 2, 1)
    assert capsys.readouterr() == ("", "")


def test_quitting_does_not_hide_a_miss(typing):
    typing("99", "q")
    score = at_the_sigmoid().ask()
    assert (score.asked, score.right) == (1, 0)


def test_the_question_does_not_show_the_answer(typing, capsys):
    typing()
    at_the_sigmoid().ask()
    assert "0.1276" not in capsys.readouterr().out
