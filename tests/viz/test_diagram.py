import json
import os
import re
import sys
from itertools import pairwise
from pathlib import Path

import graphviz
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import chain, python, texts_in, two_two_one, two_two_one_model

from engine import Value, parse, walk
from nn import (
    MLP,
    Layer,
    LayerNorm,
    Residual,
    Sequential,
    cross_entropy,
    datasets,
    hinge,
    mse,
)
from viz import as_text, draw, draw_dot
from viz.rendering import render

LABELS = ["a\\", r"\nabla", r"\N", "<a> <b>", "w_{1}", "a & b", "&amp;", "&#65;", "a|b",
          "\"q\" 'r'", "ŷ", "</script>", "]]>", "a  b", "<!--", "$x"]  # fmt: skip


def finished(root):
    root.backward()
    return root


def size_of(diagram):
    return tuple(map(float, re.search(r'width="(\d+)pt" height="(\d+)pt"', diagram.svg()).groups()))


def points_on_a_slide(diagram):
    (width, height), sizes = size_of(diagram), re.findall(r'font-size="([\d.]+)"', diagram.svg())
    return min(map(float, sizes)) * min(960 / width, 540 / height)


def boxes_of(diagram):
    """Each box as Graphviz laid it out: its first text, its centre and its size, in points."""
    for box in json.loads(render(diagram.source, "json"))["objects"]:
        texts = [op["text"] for op in box.get("_ldraw_", []) if op["op"] == "T"]
        title = "".join(texts[:1]).replace("\xa0", " ")
        x, y = map(float, box["pos"].split(","))
        yield title.strip(), x, y, 72 * float(box["width"]), 72 * float(box["height"])


def batch_loss(model):
    losses = [hinge(model(x), 2 * y - 1) for x, y in zip(*datasets.moons(), strict=True)]
    return finished(sum(losses) / 100 + 1e-4 * sum(p * p for p in model.parameters()))


def test_two_two_one_fits_a_slide_with_every_number():
    diagram = draw(finished(two_two_one()))
    width, height = size_of(diagram)
    assert width <= 4 * height and points_on_a_slide(diagram) >= 11
    parameters = "0.5 -0.3 0.2 0.8 0.1 -0.2 0.7 -0.5 0.05"
    values = "0.6 0.4502 0.6457 0.04229 0.5106 0.1303"
    gradients = "0.1276 0.05743 0.08238 0.08931 -0.06379 0.02211 -0.01459"
    assert set(f"{parameters} {values} {gradients}".split()) <= set(texts_in(diagram.svg()))


@pytest.mark.parametrize("direction", ["LR", "TB", "RL", "BT"])
@pytest.mark.parametrize("level", ["op", "neuron", "layer"])
def test_no_box_covers_another(level, direction):
    boxes = list(boxes_of(draw(finished(two_two_one()), level=level, direction=direction)))
    for i, (a, ax, ay, aw, ah) in enumerate(boxes):
        for b, bx, by, bw, bh in boxes[:i]:
            assert abs(ax - bx) >= (aw + bw) / 2 or abs(ay - by) >= (ah + bh) / 2, (a, b)


@pytest.mark.parametrize("expand", [False, True])
def test_a_whole_batch_fits_a_page_with_its_neurons_in_order(expand):
    diagram = draw(batch_loss(MLP(2, [16, 16, 1], seed=0, expand=expand)))
    assert diagram.level == "neuron" and points_on_a_slide(diagram) >= 7
    assert any(text.startswith("Folded 100 examples") for text in texts_in(diagram.svg()))
    from_the_top = [name for name, *_ in sorted(boxes_of(diagram), key=lambda box: -box[2])]
    assert [n for n in from_the_top if n.startswith("a1")] == [f"a1[{j}]" for j in range(16)]


def test_an_off_unit_is_greyed_unless_values_are_hidden():
    out = MLP.from_weights([[[1], [-1]], [[1, 1]]], [[0, 0], [0]])(2)
    assert "off" in texts_in(draw(out, level="neuron").svg())
    assert "off" not in texts_in(draw(out, level="neuron", values=False).svg())


def test_a_large_network_becomes_layers_and_finer_levels_are_refused():
    loss = finished(cross_entropy(MLP(784, [12, 8, 10], init="he", seed=0)([0.5] * 784), 3))
    assert {"12 × 784", "9,420", "784 inputs", "grad size"} <= set(texts_in(draw(loss).svg()))
    for level in ("op", "neuron"):
        with pytest.raises(ValueError, match=r'at most.*"layer".*focus'):
            draw(loss, level=level)
    assert "1,563 more inputs" in texts_in(draw(loss, focus="z1[3]").svg())


def test_a_deep_chain():
    y = finished(chain(Value(0), 10_000))
    assert "Folded 10,000 operations into bands by depth." in texts_in(draw(y).svg())
    assert as_text(y).count("[value") == 10_001
    assert b"<svg" in draw_dot(chain(Value(0), 2000)).pipe()


@pytest.mark.parametrize(
    "model",
    [
        MLP(2, [3, 3], output="softmax", dropout=0.5, seed=0),
        MLP(2, [1] * 24, activation="tanh", seed=0),
        MLP(2, [3, 1], activation=lambda z: z * z.sigmoid(), seed=0),
        Sequential(Layer(2, 3, seed=0), LayerNorm(3), Residual(Layer(3, 3, seed=1))),
    ],
)
@pytest.mark.parametrize("level", ["auto", "op", "neuron", "layer"])
def test_other_networks_at_every_level(model, level):
    out = model([1, -2])
    loss = finished(mse(out, [0, 0, 1] if isinstance(out, list) else 1).named("cost"))
    diagram = draw(loss, level=level)
    assert level in ("auto", diagram.level)
    assert any(text.startswith("cost") for text in texts_in(diagram.svg()))
    assert "not yet" not in texts_in(draw(model, level=level).svg())


def links_of(diagram):
    names = [name for name, *_ in boxes_of(diagram)]
    return {
        (names[int(a)], names[int(b)]) for a, b in re.findall(r"n(\d+) -> n(\d+)", diagram.source)
    }


def test_layers_name_their_blocks_and_show_the_skip():
    model = Sequential(Layer(2, 3, seed=0), LayerNorm(3), Residual(Layer(3, 3, seed=1)))
    diagram = draw(cross_entropy(model([1, -2]), 0).named("L"), level="layer")
    chain = ["2 inputs", "layer 1: relu", "layer norm", "layer 2: relu", "residual sum", "L"]
    assert links_of(diagram) == {*pairwise(chain), ("layer norm", "residual sum")}
    assert "cross-entropy" in texts_in(diagram.svg())
    assert "softmax" in texts_in(draw(MLP(2, [3, 3], output="softmax")).svg())


@pytest.mark.parametrize("size", [2, 5])
@pytest.mark.parametrize("direction", ["LR", "TB"])
def test_no_link_runs_behind_a_box(size, direction):
    model = Sequential(Layer(2, size, seed=0), Residual(MLP(size, [2, size], seed=1)))
    diagram = draw(mse(model([1, -2]), [0] * size), level="neuron", direction=direction)
    boxes = [box for box in boxes_of(diagram) if box[0] and not box[0].startswith("×")]
    for edge in json.loads(render(diagram.source, "json"))["edges"]:
        (x0, y0), *_, (x1, y1) = next(op["points"] for op in edge["_draw_"] if op["op"] == "b")
        for x, y in ((x0 + (x1 - x0) * k / 20, y0 + (y1 - y0) * k / 20) for k in range(21)):
            assert not [
                n
                for n, bx, by, w, h in boxes
                if abs(x - bx) < w / 2 - 4 and abs(y - by) < h / 2 - 4
            ]


@pytest.mark.parametrize("width", [3, 6])
def test_dropped_units_are_marked(width):
    model = MLP(3, [width, 1], activation="tanh", dropout=0.5, seed=2)
    out = model([1, 2, 3])
    dropped = sum(v.data == 0 for v in out._prev[width:-1])
    assert 0 < dropped < width
    assert texts_in(draw(out).svg()).count("dropped") == dropped
    assert f"{dropped} of {width} dropped" in texts_in(draw(out, level="layer").svg())


def test_a_network_written_by_hand_is_folded_into_neurons():
    loss = parse(
        "h = tanh(w1*x + b1); k = tanh(w2*x + b2); o = tanh(u*h + v*k + c); L = (o - 1)^2",
        **dict.fromkeys(["x", "w1", "w2", "b1", "b2", "u", "v", "c"], 0.5),
    )
    assert draw(loss).level == "neuron"
    assert draw(parse("((((a*x + b)*x + b)*x + b)*x + b)", a=1, b=2, x=3)).level == "op"


def test_a_batch_says_whose_gradients_it_shows():
    texts = texts_in(draw(batch_loss(MLP(2, [2, 1], seed=0))).svg())
    assert texts.count("batch grad") == 6 and "all 100 examples" in texts


def test_a_gradient_that_is_still_growing_says_so():
    w = walk(parse("L = x * 5 + x", x=2))
    w.step()
    assert "1 so far" in texts_in(draw(w).svg())
    w.step()
    assert "6" in texts_in(draw(w).svg())


def test_a_model_shows_its_weights_and_no_pass():
    texts = texts_in(draw(two_two_one_model()).svg())
    assert {"W1[0][1]", "-0.3", "b2[0]", "0.05"} <= set(texts) and "grad" not in texts


def test_one_box_for_a_node_two_edges_for_a_square_and_constants_inline():
    x = Value(3)
    diagram = draw(finished(x * x + 2))
    assert [name for name, *_ in boxes_of(diagram)] == ["x", "v1 = x * x", "out = v1 + 2"]
    assert diagram.source.count("n0 -> n1") == draw_dot(x * x).source.count("->") == 2
    assert texts_in(diagram.svg()).count("× 3") == 2


def test_numbers_and_gradients_that_are_not_computed_yet():
    y = Value(3e-6) * Value(-0.0)
    texts = texts_in(draw(y).svg())
    assert "3e-06" in texts and "-0" not in texts and texts.count("not yet") == 3
    assert "not yet" not in texts_in(draw(finished(y)).svg())


def test_a_walk_shows_its_step():
    w = walk(parse("q = x + y; f = q * z", x=-2, y=5, z=-4))
    plain = draw(w).source
    w.step()
    assert "#fff1b8" in draw(w).source and "#fff1b8" not in plain
    assert texts_in(draw(w).svg()).count("not yet") == 2


def test_several_values_digits_and_blanks():
    x = Value(0.7)
    a, b = finished(x.exp()), x.sin()
    assert {"2.01", "0.644"} <= set(texts_in(draw([a, b], digits=3).svg()))
    assert not any("2.014" in t for t in texts_in(draw(a, values=False, gradients=False).svg()))
    assert texts_in(draw(a, gradients=False).svg()).count("2.014") == 1


def test_a_closure_node_is_drawn_and_no_gradient_changes(cube):
    x = Value(2)
    assert {"out = cube(x)", "× 12"} <= set(texts_in(draw(cube(x)).svg()))
    assert x.grad == 0


@given(st.text(st.characters(categories="LMNPS", include_characters=" "), min_size=1, max_size=12))
@example("[]")
def test_any_label_comes_out_as_typed(label):
    assert label.strip(" ") in texts_in(draw(Value(1, label=label) * 2).svg())


@pytest.mark.parametrize("label", LABELS)
def test_awkward_labels_in_every_format(label):
    y = (Value(1, label=label) * 2).named("y")
    assert label in texts_in(draw(y).svg()) and label in texts_in(draw_dot(y).pipe())
    assert label in texts_in(draw(y, level="layer").svg()) and label in as_text(y)


@given(st.text(max_size=8))
def test_even_control_characters_give_a_valid_picture(label):
    assert "2" in texts_in(draw(Value(2, label=label) * 3).svg())


@pytest.mark.parametrize(
    ("name", "start"),
    [("g.png", b"\x89PNG"), ("g.PDF", b"%PDF"), ("my g.svg", b"<?xml"), ("g.dot", b"digraph")],
)
def test_save_writes_that_one_file_with_no_dot_on_the_path(name, start, monkeypatch, capfd):
    monkeypatch.setenv("PATH", "")
    draw(two_two_one()).save(name)
    assert os.listdir() == [name] and Path(name).read_bytes().startswith(start)
    assert capfd.readouterr() == ("", "")


def test_draw_dot_renders_as_a_digraph_does(monkeypatch):
    monkeypatch.setenv("PATH", "")
    graph = draw_dot(Value(1) * 2, format="png", rankdir="TB")
    assert isinstance(graph, graphviz.Digraph) and "rankdir=TB" in graph.source
    assert graph.render("gout") == "gout.png" and sorted(os.listdir()) == ["gout", "gout.png"]
    assert Path(graph.render(outfile="a/b.pdf", cleanup=True)).read_bytes().startswith(b"%PDF")
    assert os.listdir("a") == ["b.pdf"] and "<svg" in graph._repr_mimebundle_()["image/svg+xml"]


def test_without_any_renderer(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    with pytest.raises(RuntimeError, match="pip install pygraphviz"):
        draw(Value(1) * 2).save("g.svg")
    assert os.listdir() == []
    assert draw(Value(1) * 2).save("g.dot").exists()


@pytest.mark.skipif(os.name != "posix", reason="the stand-in for dot is a shell script")
def test_the_systems_dot_serves_where_there_is_no_pygraphviz(monkeypatch):
    Path("dot").write_text('#!/bin/sh\nread first\necho "$1 $first"\n')
    Path("dot").chmod(0o755)
    monkeypatch.setenv("PATH", os.getcwd())
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert draw(Value(1) * 2).save("g.svg").read_text() == "-Tsvg digraph {\n"


def test_show_opens_a_browser():
    program = """
import webbrowser
from chalkgrad import *
webbrowser.open = lambda address: print(address) or True
draw(Value(1) * 2).show()
"""
    address, said = python("-c", program, HOME=os.getcwd()).stdout.splitlines()
    path = Path(said.removeprefix("The picture is in "))
    assert address == path.as_uri() and "<svg" in path.read_text()
    assert sys.platform != "linux" or path.is_relative_to(Path.cwd())  # a sandbox can read that


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda y: draw(y).save("g.jpeg"), r"\.svg"),
        (lambda y: draw(y).save("missing/g.svg"), "no folder missing"),
        (lambda y: draw(y, level="tiny"), "choose from"),
        (lambda y: draw(y, direction="up"), "LR"),
        (lambda y: draw(y, level="neuron"), "no neurons"),
        (lambda y: draw("x * y"), "parse"),
    ],
)
def test_bad_requests(act, cause):
    with pytest.raises((ValueError, TypeError, OSError), match=cause):
        act(Value(1) * 2)
    assert os.listdir() == []


def test_as_text_shows_a_shared_node_once():
    assert as_text(finished(parse("h = x * 3; L = h * h", x=2))).splitlines() == [
        "L = h * h   [value 36, grad 1]",
        "|- h = x * 3   [value 6, grad 12]",
        "|  `- x   [value 2, grad 36]",
        "`- h (see above)",
    ]


def test_book_notation():
    texts = set(texts_in(draw(finished(two_two_one()), notation="book").svg()))
    assert {"x2 = 1", "−0.3", "a1 = 0.4502", "ŷ = 0.5106", "δ2 = −0.01459", "L = 0.1303"} <= texts
    graph = finished(parse("yhat = sigmoid(w1*x); L = yhat^2", w1=1, x=2))
    assert {"ŷ = σ(v₁)", "∂L/∂w₁", "L = ŷ²"} <= set(texts_in(draw(graph, notation="book").svg()))
    assert "yhat" in draw(graph).source
    with pytest.raises(ValueError, match="book"):
        draw(graph, notation="latex")


def test_long_edges_that_would_take_minutes_are_refused():
    y = x = Value(0.5)
    for _ in range(70):
        y = y * x + x
    with pytest.raises(ValueError, match="few of them long"):
        draw(y, level="op")
    assert draw(y).svg() and draw_dot(y).pipe()


def test_drawing_on_several_threads():
    program = """
import sys
from concurrent.futures import ThreadPoolExecutor
from chalkgrad import *
with ThreadPoolExecutor(4) as pool:
    list(pool.map(lambda n: draw(example("olah")).save(f"{n}.png"), range(40)))
print("heard", file=sys.stderr)
"""
    assert python("-c", program).stderr == "heard\n" and len(os.listdir()) == 40


def test_draw_dot_honours_dpi_and_names_a_format_that_it_lacks():
    def width(dpi):
        graph = draw_dot(Value(1) * 2, format="png")
        graph.attr(dpi=str(dpi))
        return int.from_bytes(graph.pipe()[16:20])

    assert width(300) == pytest.approx(3 * width(100), rel=0.01)
    with pytest.raises(ValueError, match="cannot write 'webp'"):
        draw_dot(Value(1) * 2, format="webp").pipe()


def test_a_wide_picture_states_no_size_in_a_notebook_so_that_it_fits():
    wide, small = two_two_one(), Value(2.0) * 3
    for shown in (draw(wide)._repr_svg_(), draw_dot(wide)._repr_mimebundle_()["image/svg+xml"]):
        assert " width=" not in re.search("<svg.*?>", shown, re.DOTALL)[0]
    assert " width=" in re.search("<svg.*?>", draw(small)._repr_svg_(), re.DOTALL)[0]
