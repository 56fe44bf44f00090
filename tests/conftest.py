import gc
import os

import pytest
from hypothesis import HealthCheck, settings
from support import program

from engine import Value

os.environ["MPLBACKEND"] = "Agg"
# The tests already run on every core, so threads in NumPy would only wait for each other.
os.environ["OMP_NUM_THREADS"] = "1"
# Graphs are many small objects without cycles. Searching them for garbage less often saves time.
gc.set_threshold(100_000)
BROWSER_OPTIONS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--js-flags=--liftoff-only",  # a test ends before optimising Python's WebAssembly pays off
]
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


@pytest.fixture(scope="session")
def browser():
    """Chromium. Its build without windows opens pages several times faster, so it comes first."""
    found = program("chromium-headless-shell", "chromium", "chromium-browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=found, args=BROWSER_OPTIONS)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def _kept_tab(browser):
    return browser.new_page()


@pytest.fixture
def tab(_kept_tab):
    """A tab for looking at saved files. It is used again, since a new one is slow to open."""
    _kept_tab.set_viewport_size({"width": 1280, "height": 720})
    _kept_tab.emulate_media(media="null")
    return _kept_tab
