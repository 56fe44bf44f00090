import math
import re
from pathlib import Path

import pytest
from support import texts_in

from chalkgrad.cli import main


def pages(*words):
    assert main(["worksheet", *words]) == 0
    names = ("worksheet.html", "worksheet-key.html")
    return [Path(name).read_text("utf-8").split("<section>")[1:] for name in names]


def picture(page):
    return texts_in(re.search(r"<svg.*</svg>", page, re.DOTALL)[0])


def test_each_copy_has_its_own_numbers_blanks_and_a_right_key():
    sheets, keys = pages("f = ln(x - y) * z", "--seed", "3", "--count", "12")
    found = [re.search(r"x = (\S+), y = (\S+), z = (\S+)\.<", sheet).groups() for sheet in sheets]
    assert len(set(found)) == len(keys) == 12
    for numbers, sheet, key in zip(found, sheets, keys, strict=True):
        x, y, z = map(float, numbers)
        assert all(number.is_integer() and abs(number) < 10 for number in (x, y, z))
        value = f"{math.log(x - y) * z + 0.0:.4g}"
        assert value in picture(key) and (value == "0" or value not in picture(sheet))
        assert re.search(rf"df/dx \+=.* now {z / (x - y):.4g}\n", key) and "Step 3 of 3" in key
        assert picture(sheet).count("_______") == 3 + 6


def test_the_seed_decides():
    first, again, other = (pages("two-two-one", "--seed", seed, "--count", "2") for seed in "112")
    assert first == again and picture(first[0][0]) != picture(other[0][0])


@pytest.mark.parametrize("words", [["x^2", "--count", "60"], ["sqrt(x - 100)", "x=104"], ["mazur"]])
def test_few_names_narrow_domains_and_networks(words):
    sheets, _ = pages(*words)
    assert len({tuple(picture(sheet)) for sheet in sheets}) == len(sheets)


def test_a_formula_stays_text():
    [sheet], _ = pages("x * y # <script>")
    assert "<script>" not in sheet
