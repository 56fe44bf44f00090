"""CSV files as teaching data sets really are: text columns, gaps, units, indexes and test files."""

from pathlib import Path

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from chalkgrad import MLP, Adam, Standardize, cross_entropy, datasets, evaluate, fit

PENGUINS = """\
species,island,bill,sex
Adelie,Dream,39.1,male
Gentoo,Biscoe,NA,female
Adelie,Biscoe,40.9,
Gentoo,Dream,46.0,female
"""


def read(text, target, name="data.csv", **options):
    Path(name).write_text(text, "utf-8")
    return datasets.read_csv(name, target, **options)


def test_a_missing_value_offers_both_ways_on():
    with pytest.raises(ValueError, match=r"row 3, column 'bill'.*missing=\"drop\".*\"mean\""):
        read(PENGUINS, "species")


def test_rows_with_gaps_are_dropped_on_request_and_listed():
    data = read(PENGUINS, "species", missing="drop")
    assert data.columns == ["island=Dream", "bill", "sex=female", "sex=male"]
    assert data.X == [[1, 39.1, 0, 1], [1, 46, 1, 0]]
    assert data.y == [0, 1]
    assert "2 rows (3, 4)" in str(data)


def test_gaps_get_the_mean_on_request_and_printing_says_so():
    data = read(PENGUINS, "species", columns=["bill", "sex"], missing="mean")
    assert np.allclose(data.X, [[39.1, 0, 1], [42, 1, 0], [40.9, 2 / 3, 1 / 3], [46, 1, 0]])
    assert str(data).splitlines()[:2] == [
        "4 rows, 3 inputs",
        "bill     a number; 1 missing, filled with the mean (42)",
    ]
    assert "island   left out" in str(data)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(-9, 9)), min_size=1, max_size=9))
def test_one_hot_columns_are_those_of_pandas(rows):
    frame = pandas.DataFrame(rows, columns=["kind", "y"])
    right = pandas.get_dummies(frame[["kind"]], prefix_sep="=")
    data = read(frame.to_csv(), "y")
    assert data.columns == list(right)
    assert right.to_numpy(float).tolist() == data.X


@pytest.mark.parametrize(
    ("cells", "numbers", "said"),
    [
        (["$90000", '"$1,250.50"', "-$3"], [90000, 1250.5, -3], "in $"),
        (["45%", "7.5 %", "0"], [0.45, 0.075, 0], "divided by 100"),
        (['"1.250,50 €"', '"3,5 €"', "12 €"], [1250.5, 3.5, 12], "decimal comma, in €"),
        (["£5", "(£7)", "£0"], [5, -7, 0], "in £"),
    ],
)
def test_amounts_are_numbers_and_no_classes(cells, numbers, said):
    data = read("x,price\n" + "".join(f"1,{cell}\n" for cell in cells), "price")
    assert data.y == numbers
    assert data.classes == []
    assert said in str(data)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,$5\n2,€6\n3,$7\n", "row 3, column 'y' holds '€6'.*same unit"),
        ("x,y\n1,5%\n2,6\n3,7%\n", "row 3, column 'y' holds '6'"),
        ('x,y\n0,a\n1,"x\n2,b\n3,c\n', "row 3 opens a quote"),
        ("x,y\n1,a\nx,y\n2,b\n", "row 3 repeats the header"),
        ("a,b,y\n1,2\n3,4,5,6\n", "row 3 has '6' in column 4"),
        ("1.5,2,y\n0.5,1,y\n", "no header"),
        ("name,x,y\n" + "".join(f"n{i},{i},1\n" for i in range(30)), r"columns=\['x'\]"),
    ],
)
def test_what_cannot_be_read_is_named_with_its_fix(text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text, "y")


def test_a_first_column_without_a_name_is_an_index():
    data = read(",f,spam\n0,1.5,spam\n1,2.5,ham\n", "spam")
    assert data.X == [[1.5], [2.5]]
    assert data.y == [1, 0]
    assert data.classes == ["ham", "spam"]
    assert "left out, as an index" in str(data)


def test_a_column_named_like_an_id_stays_with_a_warning():
    with pytest.warns(RuntimeWarning, match=r"'PassengerId'.*columns=\['age'\]"):
        assert read("PassengerId,age,y\n1,22,0\n2,38,1\n", "y").X == [[1, 22], [2, 38]]


def test_plus_and_minus_are_two_classes():
    data = read("x,y\n1,+\n2,-\n3,+\n", "y")
    assert data.y == [0, 1, 0]
    assert data.classes == ["+", "-"]


def test_a_test_file_needs_the_training_files_classes():
    train = read("x,tree\n-1,ash\n0,elm\n1,oak\n", "tree")
    model = MLP(1, [3], seed=0)
    fit(model, *train, loss=cross_entropy, optimizer=Adam(model.parameters(), 0.1), epochs=200)
    held_out = "tree,x\noak,1\nelm,0\n"
    assert evaluate(model, *read(held_out, "tree", like=train), loss=cross_entropy).accuracy == 1
    with pytest.raises(ValueError, match="like=train"):
        evaluate(model, *read(held_out, "tree"), loss=cross_entropy)


def test_a_test_file_gets_the_training_files_columns_and_means():
    train = read(PENGUINS, "species", missing="mean")
    text = "sex,bill,island,species\nmale,,Torgersen,Gentoo\n"
    with pytest.warns(RuntimeWarning, match="row 2, column 'island' holds 'Torgersen'"):
        test = read(text, "species", missing="mean", like=train)
    assert test.columns == train.columns
    [row] = test.X
    assert row == [0, 0, approx(42), 0, 1]  # neither island, the mean bill, and male
    assert test.y == [1]


def test_a_column_that_is_constant_up_to_rounding_is_not_magnified():
    column = [[1.0], [0.1 * 3 / 0.3], [sum([0.1] * 10)]]
    assert np.std(column) > 0
    assert Standardize(column)([0.99]).data == approx(-0.01)


def test_a_column_of_tiny_numbers_is_not_taken_for_a_constant():
    assert Standardize([[1e-20], [3e-20]])([3e-20]).data == approx(1)
