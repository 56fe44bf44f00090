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


def read(text, target="kind", **options):
    Path("birds.csv").write_text(text, options.pop("encoding", "utf-8"), **options)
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
def test_files_as_people_save_them(text):
    assert read(text, newline="") == TABLE


@given(
    st.lists(st.lists(st.floats(-1e9, 1e9), min_size=2, max_size=2), min_size=1, max_size=5),
    st.sampled_from([(",", "."), (";", ",")]),
)
def test_any_numbers_come_back(rows, marks):
    writer = csv.writer(text := io.StringIO(), delimiter=marks[0])
    writer.writerows([["x", "y"], *([repr(x).replace(".", marks[1]) for x in r] for r in rows)])
    X, y, _, classes = read(text.getvalue(), "y", newline="")
    assert ([[*x, t] for x, t in zip(X, y, strict=True)], classes) == (rows, [])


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


def test_other_encodings_and_large_files_are_refused():
    with pytest.raises(ValueError, match="CSV UTF-8"):
        read(CLEAN, encoding="utf-16")
    with open("big.csv", "wb") as file:
        file.truncate(10**8)
    with pytest.raises(ValueError, match="50 MB"):
        datasets.read_csv("big.csv", "kind")


@pytest.mark.parametrize("form", [list, np.array, pandas.Series])
def test_split_keeps_rows_with_their_targets(form):
    X, y = form(range(20)), form(range(100, 120))
    (a, b), (c, d) = datasets.split(X, y, seed=0)
    assert (len(a), len(c)) == (15, 5) and sorted([*a, *c]) == list(range(20)) != [*c, *a]
    assert [x + 100 for x in (*a, *c)] == [*b, *d]
    assert list(datasets.split(X, y, seed=0)[1][0]) == list(c)
    with pytest.raises(ValueError, match="share"):
        datasets.split(X, y, test=25)


def test_standardize():
    X = [[1, 0.1, 500], [2, 0.1, 700], [6, 0.1, 100]]
    scaled = np.array([[v.data for v in Standardize(X)(x)] for x in X])
    assert scaled.mean(axis=0) == approx([0, 0, 0]) and scaled.std(axis=0) == approx([1, 0, 1])
    assert Standardize(X).parameters() == []


@pytest.mark.parametrize("compiled", [True, False])
def test_evaluate_by_hand(compiled):
    one, two = MLP.from_weights([[[1]]], [[0]]), MLP.from_weights([[[-1], [1]]], [[0, 0]])
    X, y = [-1, 0.25, 2, 3], [0, 0, 1, 1]

    def result(model, y, loss):
        found = evaluate(model, X, y, loss=loss, compiled=compiled)
        return found.loss, found.accuracy, found.confusion

    def softplus(scale):
        return approx(np.mean([math.log1p(math.exp(scale * z)) for z in (-1, 0.25, -2, -3)]))

    assert result(one, y, bce_with_logits) == (softplus(1), 0.75, [[1, 1], [0, 2]])
    assert result(two, y, cross_entropy) == (softplus(2), 0.75, [[1, 1], [0, 2]])
    assert result(one, y, mse) == (6.0625 / 4, 1, [[2, 0], [0, 2]])
    assert result(one, [-1, -1, 1, 1], hinge)[:2] == (1.25 / 4, 0.75)
    assert result(one, X, mse) == (0, None, None)
