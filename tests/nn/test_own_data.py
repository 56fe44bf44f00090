"""From a student's CSV file to a held-out accuracy."""

import csv
import io
import math
from pathlib import Path

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from chalkgrad import (
    MLP,
    Standardize,
    bce_with_logits,
    cross_entropy,
    datasets,
    evaluate,
    hinge,
    mse,
)

CLEAN = "length,kind,mass\n39.1,Gull,3750\n-0.25,Tern,1200.5\n40,Gull,980\n"
TABLE = [[39.1, 3750], [-0.25, 1200.5], [40, 980]], [0, 1, 0], ["length", "mass"], ["Gull", "Tern"]


def read(text, target="kind", encoding="utf-8", newline=None):
    """X, y, the columns and the classes of a file that holds this text."""
    Path("birds.csv").write_text(text, encoding, newline=newline)
    data = datasets.read_csv("birds.csv", target)
    return *data, data.columns, data.classes


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", ", "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Birds by kind, 2026\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
        "sep=;\nkind\n" + CLEAN.replace(",", ";").replace("\n", ";\n"),
        CLEAN.replace("kind", " KIND").replace("40,Gull", "40,ｇull. ").replace("-", "−"),
        CLEAN.replace("3750", '"3,750"').replace("1200.5", '"1,200.5"'),
        "length;kind;mass\n39,1;Gull;3.750\n-0,25;Tern;1 200,5\n4E1;Gull;980",
    ],
)
def test_each_way_that_people_save_a_file_gives_the_same_table(text):
    assert read(text, newline="") == TABLE


@given(
    st.lists(st.lists(st.floats(-1e9, 1e9), min_size=2, max_size=2), min_size=1, max_size=5),
    st.sampled_from([(",", "."), (";", ",")]),
)
def test_any_numbers_come_back(rows, marks):
    delimiter, decimal_mark = marks
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(["x", "y"])
    for row in rows:
        writer.writerow([repr(number).replace(".", decimal_mark) for number in row])

    X, y, _, classes = read(text.getvalue(), "y", newline="")
    assert [[*x, target] for x, target in zip(X, y, strict=True)] == rows
    assert classes == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("1200.5", ""), "row 3, column 'mass' has no value"),
        (CLEAN.replace(",980", ""), "row 4, column 'mass' has no value"),
        ("Title\n\n" + CLEAN.replace("980", "980 g"), "row 6, column 'mass' holds '980 g'"),
        (CLEAN.replace("980", "inf"), "not a number"),
        (CLEAN.replace("Tern", "NA"), "row 3, column 'kind' has no value"),
        (CLEAN.replace("39.1", "39,1"), "row 2 has '3750' in column 4"),
        (CLEAN.replace("kind", "species"), "it has: length, species, mass"),
        (CLEAN.replace("mass", "kind"), "needs one column"),
        ('a,kind\n"1,500",x', "could be 1500 or 1.5"),
        ("a;kind\n1.500;x", "could be 1.5 or 1500"),
        ('a,kind\n1.5,x\n2.5,x\n"1,5",x', "row 4, column 'a'"),
        ("a,kind\n1,0\n2,1\n3,O", "row 4, column 'kind'"),
        ("a,kind\n", "no rows"),
        ("kind\nx", "no column for the inputs"),
        ("", "empty"),
    ],
)
def test_a_bad_file_is_named_with_its_place(text, cause):
    with pytest.raises(ValueError, match=f"^birds.csv: .*{cause}"):
        read(text)


def test_another_encoding_is_refused():
    with pytest.raises(ValueError, match="CSV UTF-8"):
        read(CLEAN, encoding="utf-16")


def test_a_large_file_is_refused():
    with open("big.csv", "wb") as file:
        file.truncate(10**8)
    with pytest.raises(ValueError, match="50 MB"):
        datasets.read_csv("big.csv", "kind")


each_form = pytest.mark.parametrize("form", [list, np.array, pandas.Series])


def split_twenty(form, **options):
    """The rows are 0 to 19, and each target is its row plus 100."""
    return datasets.split(form(range(20)), form(range(100, 120)), **options)


@each_form
def test_split_holds_out_a_shuffled_quarter(form):
    (X_train, _), (X_test, _) = split_twenty(form, seed=0)
    assert (len(X_train), len(X_test)) == (15, 5)
    assert sorted([*X_train, *X_test]) == list(range(20))
    assert [*X_test, *X_train] != list(range(20))


@each_form
def test_split_keeps_rows_with_their_targets(form):
    (X_train, y_train), (X_test, y_test) = split_twenty(form, seed=0)
    assert [x + 100 for x in X_train] == list(y_train)
    assert [x + 100 for x in X_test] == list(y_test)


@each_form
def test_a_seed_repeats_a_split(form):
    _, (X_test, _) = split_twenty(form, seed=0)
    _, (again, _) = split_twenty(form, seed=0)
    assert list(again) == list(X_test)


@each_form
def test_split_takes_a_share_and_refuses_a_percentage(form):
    with pytest.raises(ValueError, match="share"):
        split_twenty(form, test=25)


UNSCALED = [[1, 0.1, 500], [2, 0.1, 700], [6, 0.1, 100]]


def test_standardize_gives_each_column_a_mean_of_0_and_a_spread_of_1():
    scaled = np.array([[v.data for v in Standardize(UNSCALED)(x)] for x in UNSCALED])
    assert scaled.mean(axis=0) == approx([0, 0, 0])
    assert scaled.std(axis=0) == approx([1, 0, 1])  # the middle column is constant


def test_standardize_has_nothing_to_learn():
    assert Standardize(UNSCALED).parameters() == []


both_paths = pytest.mark.parametrize("compiled", [True, False])
SCORES = [-1, 0.25, 2, 3]
LABELS = [0, 0, 1, 1]
MARGINS = [1, -0.25, 2, 3]  # how far each score lies on its label's side of 0


def identity():
    return MLP.from_weights([[[1]]], [[0]])


def logistic_loss(margins):
    return np.mean([math.log1p(math.exp(-margin)) for margin in margins])


@both_paths
def test_evaluate_parts_the_classes_of_one_logit_at_0(compiled):
    report = evaluate(identity(), SCORES, LABELS, loss=bce_with_logits, compiled=compiled)
    assert report.loss == approx(logistic_loss(MARGINS))
    assert report.accuracy == 0.75
    assert report.confusion == [[1, 1], [0, 2]]


@both_paths
def test_evaluate_takes_the_larger_of_two_logits_for_the_class(compiled):
    model = MLP.from_weights([[[-1], [1]]], [[0, 0]])  # the logits differ by twice the score
    report = evaluate(model, SCORES, LABELS, loss=cross_entropy, compiled=compiled)
    assert report.loss == approx(logistic_loss([2 * margin for margin in MARGINS]))
    assert report.accuracy == 0.75
    assert report.confusion == [[1, 1], [0, 2]]


@both_paths
def test_evaluate_gives_an_output_the_nearer_label_under_mse(compiled):
    report = evaluate(identity(), SCORES, LABELS, loss=mse, compiled=compiled)
    assert report.loss == (1**2 + 0.25**2 + 1**2 + 2**2) / 4
    assert report.accuracy == 1
    assert report.confusion == [[2, 0], [0, 2]]


@both_paths
def test_evaluate_takes_the_sign_for_the_class_under_hinge(compiled):
    report = evaluate(identity(), SCORES, [-1, -1, 1, 1], loss=hinge, compiled=compiled)
    assert report.loss == (1 + 0.25) / 4  # only the second margin is below 1
    assert report.accuracy == 0.75


@both_paths
def test_evaluate_gives_no_accuracy_for_a_regression(compiled):
    report = evaluate(identity(), SCORES, SCORES, loss=mse, compiled=compiled)
    assert report.loss == 0
    assert report.accuracy is None
    assert report.confusion is None
