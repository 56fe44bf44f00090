"""From DOT to a picture: with the Graphviz inside pygraphviz, or else the system's `dot`."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from contextvars import ContextVar
from pathlib import Path

PNG_DPI = "144"
layout: ContextVar[Callable[[str, str, str], bytes] | None] = ContextVar("layout", default=None)


class NoRenderer(RuntimeError):
    def __init__(self) -> None:
        super().__init__(
            "pictures need Graphviz: run `pip install pygraphviz`, or install Graphviz so that "
            "`dot` is on PATH. as_text(...) and .dot files work without it"
        )


def render(source: str, suffix: str, program: str = "dot") -> bytes:
    """Every picture is made here. To run Graphviz another way, as in a browser, set `layout`."""
    return (layout.get() or _graphviz)(source, suffix, program)


def _graphviz(source: str, suffix: str, program: str) -> bytes:
    options = [f"-Gdpi={PNG_DPI}"] if suffix == "png" else []
    try:
        import pygraphviz
    except ImportError:
        if not (found := shutil.which(program)):
            raise NoRenderer from None
        done = subprocess.run(
            [found, f"-T{suffix}", *options], input=source.encode(), capture_output=True
        )
        if done.returncode:
            raise RuntimeError(f"Graphviz failed: {done.stderr.decode(errors='replace')}") from None
        return done.stdout
    with _quiet():
        graph = pygraphviz.AGraph(string=source)
        if options:
            graph.graph_attr["dpi"] = PNG_DPI
        program = graph.graph_attr.get("layout") or program
        return bytes(graph.draw(format=suffix, prog=program))


@contextmanager
def _quiet() -> Iterator[None]:
    """The bundled Fontconfig writes complaints about the system's settings straight to stderr."""
    with open(os.devnull, "w") as sink, redirect_stderr(io.StringIO()):
        stderr = os.dup(2)
        os.dup2(sink.fileno(), 2)
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)


def show(thing: object, content: bytes, suffix: str) -> None:
    """Display it in a notebook, or else open it in the browser."""
    if "ipykernel" in sys.modules:
        sys.modules["IPython.display"].display(thing)
        return
    with tempfile.NamedTemporaryFile(prefix="chalkgrad-", suffix=suffix, delete=False) as file:
        file.write(content)
    if not webbrowser.open(Path(file.name).as_uri()):
        print(f"No browser could be opened. The picture is in {file.name}")
