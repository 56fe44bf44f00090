"""From DOT to a picture: with the Graphviz inside pygraphviz, or else the system's `dot`."""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import warnings
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from contextvars import ContextVar
from pathlib import Path

from engine.support.callers import in_notebook

PNG_DPI = 144
CELL_POINTS = 600  # a wider picture is shrunk to fit a notebook's cell
NEVER_SHOW = "CHALKGRAD_NEVER_SHOW"  # an environment variable, set while work is graded
# If set, this runs Graphviz: it takes the DOT text, the suffix and the program's name.
layout: ContextVar[Callable[[str, str, str], bytes] | None] = ContextVar("layout", default=None)
_one_at_a_time = threading.Lock()  # Graphviz keeps its state in global variables


class NoRenderer(RuntimeError):
    """Graphviz is not installed in either form."""

    def __init__(self) -> None:
        super().__init__(
            "pictures need Graphviz: run `pip install pygraphviz`, or install Graphviz so that "
            "`dot` is on PATH. as_text(...) and .dot files work without it"
        )


def render(source: str, suffix: str, program: str = "dot", dpi: int = PNG_DPI) -> bytes:
    """Return the picture of DOT text, in the format that `suffix` names.

    Every picture is made here. To run Graphviz another way, as in a browser, set `layout`.
    """
    if suffix == "png":  # the graph's own dpi comes later, and so wins
        source = source.replace("{", f"{{ dpi={dpi};", 1)
    run_graphviz = layout.get() or _graphviz
    picture = run_graphviz(source, suffix, program)
    if suffix == "svg":  # let the picture shrink to fit a window or a notebook
        picture = re.sub(rb"<svg ", b'<svg style="max-width:100%;height:auto" ', picture, count=1)
    return picture


def for_notebook(svg: str) -> str:
    """Remove the stated size from a wide SVG, so that it fits a notebook's cell.

    Jupyter shows an SVG at the size that it states. An SVG without one fills the cell's width.
    """
    size = re.search(r' width="([\d.]+)pt" height="[\d.]+pt"', svg)  # width="62pt" height="44pt"
    return svg.replace(size[0], "", 1) if size and float(size[1]) > CELL_POINTS else svg


def _graphviz(source: str, suffix: str, program: str) -> bytes:
    try:
        import pygraphviz
    except ImportError:
        return _system_graphviz(source, suffix, program)
    with _one_at_a_time, _quiet():
        graph = pygraphviz.AGraph(string=source)
        try:
            return bytes(graph.draw(format=suffix, prog=graph.graph_attr.get("layout") or program))
        except (TypeError, ValueError, OSError):
            if suffix in ("svg", "png", "pdf"):
                raise
            raise ValueError(
                f"this Graphviz cannot write {suffix!r}: use svg, png or pdf"
            ) from None
        finally:
            graph.close()


def _system_graphviz(source: str, suffix: str, program: str) -> bytes:
    """Run the program on PATH. Its errors leave out the failed import that led here."""
    path = shutil.which(program)
    if not path:
        raise NoRenderer from None
    done = subprocess.run([path, f"-T{suffix}"], input=source.encode(), capture_output=True)
    if done.returncode:
        raise RuntimeError(f"Graphviz failed: {done.stderr.decode(errors='replace')}") from None
    return done.stdout


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence stderr, where the bundled Fontconfig complains about the system's settings."""
    with open(os.devnull, "w") as sink, redirect_stderr(io.StringIO()):
        stderr = os.dup(2)  # C code writes to file descriptor 2, and not to sys.stderr
        os.dup2(sink.fileno(), 2)
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)


def show(thing: object, content: bytes, suffix: str) -> None:
    """Display `thing` in a notebook, or else save `content` and open it in the browser."""
    if os.environ.get(NEVER_SHOW):
        return
    if in_notebook():
        sys.modules["IPython.display"].display(thing)
        return
    folder = None
    if sys.platform == "linux" and os.access(Path.home(), os.W_OK):
        folder = Path.home() / "chalkgrad-pictures"  # a sandboxed browser cannot read /tmp
        folder.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile(suffix=suffix, dir=folder, delete=False) as file:
        file.write(content)
    opened = webbrowser.open(Path(file.name).as_uri())
    if opened:
        print(f"The picture is in {file.name}")
    else:
        print(f"No browser could be opened. The picture is in {file.name}")
