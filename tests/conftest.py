import os

import pytest
from hypothesis import HealthCheck, settings
from support import program

from engine import Value

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("CHALKGRAD_EXAMPLES", 100)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def typing(monkeypatch):
    """typing("1", "q") makes input() give those answers, and then the end of input."""

    def arrange(*answers):
        remaining = list(answers)

        def answer(prompt=""):
            print(prompt)
            if not remaining:
                raise EOFError
            return remaining.pop(0)

        monkeypatch.setattr("builtins.input", answer)

    return arrange


@pytest.fixture
def cube():
    """An operation in micrograd's style."""

    def cube(x):
        out = Value(x.data**3, (x,), "cube")

        def _backward():
            x.grad += 3 * x.data**2 * out.grad

        out._backward = _backward
        return out

    return cube


@pytest.fixture
def pdflatex():
    return program("pdflatex")


@pytest.fixture
def pandoc():
    return program("pandoc")


@pytest.fixture(scope="module")
def browser():
    found = program("chromium", "chromium-browser")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=found, args=[*quiet, "--disable-quic"]
        )
        yield chromium
        chromium.close()
