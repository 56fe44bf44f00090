"""Handing labs out and checking them, through the command line."""

import csv
import io
import re
import zipfile
from pathlib import Path

import nbformat
import pytest
from support import ROOT, run_notebook

from chalkgrad import check_task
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
    assert len(re.findall(r"(?m)^\d  .* tasks$", lab("list")[1])) == 9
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
        "menu.py": SOLUTION + "while True:\n    try: input()\n    except: pass",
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
    assert status == 1 and "8 of 14 files passed" in shown and "\x1b" not in shown
    with open("grades.csv", encoding="utf-8-sig", newline="") as file:
        rows = {Path(row["file"]).stem[:9]: row for row in csv.DictReader(file)}
    for name, passed, note in [
        ("good", 5, ""), ("windows", 5, ""), ("legacy", 5, ""), ("scratch", 5, "NameError"),
        ("loop", 2, "time limit"), ("crash", 1, "ended Python"), ("syntax", 0, "SyntaxError"),
        ("menu", 5, "time limit"), ("input", 5, ""), ("exit", 5, ""), ("notes", 0, "--lab"),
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


@pytest.mark.parametrize("number", range(2, 10))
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


def notebook(*cells):
    return nbformat.writes(nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)]))


def zipped(*members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return content.getvalue()


def gradebook(lab, *places):
    assert lab("check", *places, "--csv", "grades.csv")[0] in (0, 1)
    with open("grades.csv", encoding="utf-8-sig", newline="") as file:
        return [(row["file"], int(row["passed"]), row["note"]) for row in csv.DictReader(file)]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_every_file_handed_in_gets_a_row(lab):
    unmarked = SOLUTION.partition('\n"""\n')[2]
    inner = zipped(("hw.py", f"import helper\n{unmarked}"), ("helper.py", ""))
    files = {
        "a.py.txt": SOLUTION, "b.ipynb.json": notebook(SOLUTION), "c.pdf": "%PDF", "d": SOLUTION,
        "__e__/hw.py": SOLUTION, "olab_2_12345_hw.py": unmarked, "g.zip": "torn", ".DS_Store": "",
        "h.zip": zipped(("i/x.zip", inner), ("../j.py", STARTER), ("../j.py", SOLUTION),
                        ("k/", ""), ("__MACOSX/._j.py", "")),
        "many.zip": zipped(*((str(n), "") for n in range(10_001))),
    }  # fmt: skip
    Path("class/__e__").mkdir(parents=True)
    for name, data in files.items():
        Path("class", name).write_bytes(data if isinstance(data, bytes) else data.encode())
    rows = gradebook(lab, "class")
    assert [(name.removeprefix("class/"), passed) for name, passed, _ in rows] == [
        ("__e__/hw.py", 5), ("a.py.txt", 5), ("b.ipynb.json", 5), ("c.pdf", 0), ("d", 5),
        ("g.zip", 0), ("h.zip/i/x.zip/helper.py", 0), ("h.zip/i/x.zip/hw.py", 5), ("h.zip/j.py", 0),
        ("h.zip/k", 0), ("h.zip/j.py", 5), ("many.zip", 0), ("olab_2_12345_hw.py", 5),
    ]  # fmt: skip
    assert all(bool(note) != bool(passed) for name, passed, note in rows if "j.py" not in name)
    assert not Path("j.py").exists()


def test_jupyters_own_syntax_costs_nothing_and_no_shell_line_runs(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    extras = (
        f"files = !touch {tmp_path}/ran\n?abs\nt = %timeit -n1 -o abs(1)\n!pip install a \\\n  b\n"
        "import asyncio\nawait asyncio.sleep(0)\n%time k = 3\nfrom mine import three\n"
        "from chalkgrad import draw, example\ndraw(example('olah')).show()\n"
    )
    solved = SOLUTION.replace("h = 3 * x", "h = k * x * 3 / three")
    cells = "%%writefile mine.py\nthree = 3", f"%%bash\ntouch {tmp_path}/ran", extras + solved
    Path("a.ipynb").write_text(notebook(*cells))
    assert gradebook(lab, "a.ipynb") == [("a.ipynb", 5, "")]
    assert not Path("ran").exists() and not Path("chalkgrad-pictures").exists()


def test_each_cell_with_a_syntax_error_is_named(lab):
    cells = SOLUTION.split("# Task")
    cells = [f"#{cell}" + "    return (1 +\n" * (n in (2, 4)) for n, cell in enumerate(cells)]
    Path("a.ipynb").write_text(notebook(*cells))
    shown = lab("check", "a.ipynb")[1]
    assert re.findall(r"Code cell (\d), line \d+: return", shown) == ["3", "5"]
    assert "3 of 5" in shown and "There is no" not in shown


@pytest.mark.parametrize(
    ("number", "right", "wrong", "said"),
    [
        (4, "return (yhat - y) * yhat", "return yhat", r"5 .*failed\s+It uses output_delta"),
        (4, "a1[j] * (1 - a1[j]) for",
         "sigmoid(a1[j]) * (1 - sigmoid(a1[j])) for", "outputs already"),
        (7, 'return MLP(2, [32, 1], activation="leaky_relu", init="he", seed=seed)',
         "m = silent_network(seed)\n    m.layers[0].neurons[0].b = 0\n    return m",
         r"b.data = 0.\s+Line \d+: m.layers"),
    ],
)  # fmt: skip
def test_the_cause_is_named(lab, number, right, wrong, said):
    Path("a.py").write_text(as_script(find_lab(number), solved=True).replace(right, wrong))
    assert re.search(said, lab("check", "a.py")[1])


def test_a_notebook_gives_one_hint_at_a_time_and_suggests_no_shell_command():
    first, second = (str(check_task(1, 2, hint=True)) for _ in range(2))
    assert (first.count("Hint:"), second.count("Hint:")) == (1, 2) and "Ask again" in first
    for number in range(1, 10):
        text = as_notebook(find_lab(number))
        assert "hint=True" in text and "pip" in text and "chalkgrad walk" not in text
