"""Handing labs out and checking them, through the command line."""

import csv
import re
from pathlib import Path

import nbformat
import pytest
from support import ROOT, run_notebook

from chalkgrad.cli import main
from chalkgrad.grading.handouts import BLANK, as_notebook, as_script
from chalkgrad.grading.lab import find_lab

LAB = find_lab(1)
STARTER, SOLUTION = as_script(LAB), as_script(LAB, solved=True)


@pytest.fixture
def lab(capsys):
    def run(*words):
        status = main(["lab", *words])
        return status, "".join(capsys.readouterr())

    return run


def test_a_students_way_through_a_lab(lab):
    assert len(re.findall(r"(?m)^\d  .* tasks$", lab("list")[1])) == 8
    assert lab("start", "Lab 01")[0] == 0
    path = Path("lab01_chain_rule.py")
    status, shown = lab("check", "1")
    assert status == 1 and shown.count("not yet attempted") == 5
    path.write_text(
        work := STARTER.replace(BLANK, "return 18*x + 6", 1).replace(BLANK, "return x ^ 0.5", 1)
    )
    status, shown = lab("check", str(path))
    assert status == 1 and "(two_steps): passed" in shown
    assert "x**2" in shown and re.search(r"Line \d+: return x \^ 0.5", shown)
    assert "Task 2" in (hint := lab("hint")[1]) and "other factor" not in hint
    assert "other factor" in lab("hint", "1", "2", "--all")[1]
    assert lab("start", "1")[0] == 2 and path.read_text() == work
    path.write_text(lab("solution", "1")[1])
    assert lab("check")[0] == 0


def test_an_answer_below_the_raise(lab):
    Path("a.py").write_text(STARTER.replace(BLANK, f"{BLANK}\n    return 18*x + 6", 1))
    assert lab("check", "a.py")[1].count("never reached") == 1


def test_in_a_class_each_trouble_costs_only_its_own_file(lab):
    Path("class/.ipynb_checkpoints").mkdir(parents=True)
    files = {
        "good.py": SOLUTION,
        ".ipynb_checkpoints/old.py": STARTER,
        "syntax.py": SOLUTION + "def (",
        "loop.py": SOLUTION.replace("h = 3 * x", "while True: print('again')"),
        "input.py": SOLUTION + "input()",
        "exit.py": SOLUTION + "exit()",
        "crash.py": SOLUTION.replace("q = x + y\n    return", "import os; os._exit(0)\n    return"),
        "scratch.py": SOLUTION.replace("# Task 2", "print(typo)"),
        "notes.py": "print('no lab')",
        "broken.ipynb": "{",
        "=HYPERLINK(1);+2.py": SOLUTION + "raise ValueError('\\x1b[2J;=1+1')",
    }
    for name, code in files.items():
        Path("class", name).write_text(code)
    Path("class/windows.PY").write_text(SOLUTION, "utf-8-sig", newline="\r\n")
    Path("class/legacy.py").write_text(SOLUTION + "# café", "cp1252")
    Path("class/wide.py").write_text(SOLUTION, "utf-16")
    status, shown = lab("check", "class", "--csv", "grades.csv", "--timeout", "8")
    assert status == 1 and "5 of 13 files passed" in shown and "\x1b" not in shown
    with open("grades.csv", encoding="utf-8-sig", newline="") as file:
        rows = {Path(row["file"]).stem[:9]: row for row in csv.DictReader(file)}
    for name, passed, note in [
        ("good", 5, ""), ("windows", 5, ""), ("legacy", 5, ""), ("scratch", 5, "NameError"),
        ("loop", 2, "time limit"), ("crash", 1, "ended Python"), ("syntax", 0, "SyntaxError"),
        ("input", 0, "input()"), ("exit", 0, "exit()"), ("notes", 0, "--lab"),
        ("broken", 0, "damaged"), ("wide", 0, "UTF-8"),
    ]:  # fmt: skip
        assert (int(rows[name]["passed"]), note in rows[name]["note"]) == (passed, True), name


@pytest.mark.parametrize("name", ["=1+1.py", "+1.py", "@SUM(1).py", " =1.py", "a;=1.py"])
def test_no_cell_of_the_gradebook_is_a_formula(lab, name):
    Path(name).write_text(STARTER)
    lab("check", name, "--csv", "grades.csv")
    for delimiter in ",;":
        rows = list(
            csv.reader(Path("grades.csv").read_text("utf-8-sig").splitlines(), delimiter=delimiter)
        )
        assert len(rows) == 2
        assert not any(cell.strip().startswith(tuple("=+-@")) for row in rows for cell in row)


def test_the_gradebook_cannot_overwrite_a_students_file(lab):
    Path("a.py").write_text(SOLUTION)
    assert lab("check", "--csv", "a.py")[0] == 2 and Path("a.py").read_text() == SOLUTION


def test_a_notebook_checks_itself_in_a_kernel_and_is_graded_alike(lab):
    lab("start", "1", "--notebook")
    notebook = nbformat.read("lab01_chain_rule.ipynb", 4)
    nbformat.validate(notebook)
    notebook.cells[3].source = notebook.cells[3].source.replace(BLANK, "return k*x + 6")
    notebook.cells[5].source = notebook.cells[5].source.replace(BLANK, "return z, z, nothing")
    notebook.cells.insert(2, nbformat.v4.new_code_cell("%matplotlib inline\n%time k = 18"))
    shown = [o["data"]["text/plain"] for o in run_notebook(notebook) if "data" in o]
    assert [re.search(r"\): (.*)", text)[1] for text in shown[:3]] == [
        "passed",
        "failed",
        "not yet attempted",
    ]
    nbformat.write(notebook, "mine.ipynb")
    status, report = lab("check", "mine.ipynb")
    assert status == 1 and "1 of 5 tasks" in report and "Code cell 4, line 6" in report


@pytest.mark.parametrize("number", range(2, 9))
def test_every_starter_notebook_is_valid_and_loads(lab, number):
    nbformat.validate(nbformat.reads(text := as_notebook(find_lab(number)), 4))
    Path("mine.ipynb").write_text(text)
    status, shown = lab("check", "mine.ipynb")
    assert status == 1 and "failed" not in shown and "not yet attempted" in shown


def test_the_instructors_lab_in_the_docs(lab):
    [source] = re.findall(
        r'(?s)```python\n(""".*?)```', (ROOT / "docs/writing-a-lab.md").read_text("utf-8")
    )
    Path("slopes.py").write_text(source)
    assert lab("start", "slopes.py")[0] == 0
    assert "add --lab slopes.py" in lab("check", "slopes_answers.py")[1]
    assert "not yet attempted" in lab("check", "slopes_answers.py", "--lab", "slopes.py")[1]
    Path("slopes_answers.py").write_text(lab("solution", "slopes.py")[1])
    assert lab("check", ".", "--lab", "slopes.py")[0] == 0
