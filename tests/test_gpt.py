"""demos/gpt.py: against its PyTorch twin, explained module by module, and run as a program."""

import json
import math
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from support import ROOT, python, texts_in

from chalkgrad import SGD, compile_batch, cross_entropy, draw, fit, why

gpt = SimpleNamespace(**runpy.run_path(str(ROOT / "demos/gpt.py")))
TWIN = json.loads((ROOT / "tests/data/gpt.json").read_text())  # by benchmarks/record_gpt.py
WEIGHTS = {}
GRADS = {}
for name, rows in TWIN["grads"].items():
    for (i, j), gradient in np.ndenumerate(rows):
        # The twin's weights come from this arbitrary formula, so they need not be stored.
        angle = len(name) + ord(name[-3]) + i * i + 3 * i * j + j
        WEIGHTS[f"{name}[{i}][{j}]"] = math.sin(angle) / 2
        GRADS[f"{name}[{i}][{j}]"] = gradient


@pytest.fixture
def model():
    model = gpt.GPT(27)
    model.load_state_dict(WEIGHTS)
    return model


def test_on_values_the_loss_and_all_gradients_are_the_twins(model):
    examples = zip(TWIN["X"], TWIN["Y"], strict=True)
    loss = sum(cross_entropy(model(x), y) for x, y in examples) / 3
    loss.backward()
    assert loss.data == approx(TWIN["loss"], abs=1e-9)
    assert len(GRADS) == 4192  # one for each parameter
    assert {name: p.grad for name, p in model.named_parameters()} == approx(GRADS, abs=1e-9)


@pytest.mark.filterwarnings("error")
def test_in_a_compiled_step_the_loss_and_all_gradients_are_the_twins(model):
    sgd = SGD(model.parameters(), lr=1)  # so each weight falls by its gradient
    history = fit(model, TWIN["X"], TWIN["Y"], loss=cross_entropy, optimizer=sgd, epochs=1)
    assert history.loss == approx([TWIN["loss"]], abs=1e-9)
    moves = {name: WEIGHTS[name] - now for name, now in model.state_dict().items()}
    assert moves == approx(GRADS, abs=1e-9)


def test_the_plan_shares_each_matrix_among_the_positions(model):
    def loss(row):
        return cross_entropy(model(row[:6]), row[6:])

    plan = str(compile_batch(loss, model.parameters(), 12))
    assert int(re.search(r"(\d+) array operations", plan)[1]) < 100
    assert plan.count("matmul") < 8
    assert "pick" in plan
    assert "dot" in plan


def loss_with(model, stopped=()):
    """No gradient goes back through the modules of the attention that are `stopped`."""
    real = {name: getattr(model.attn, name) for name in stopped}
    for name, module in real.items():
        setattr(model.attn, name, lambda xs, module=module: [v.detach() for v in module(xs)])
    loss = cross_entropy(model([0, 4, 7, 4]), [4, 7, 4, 2])
    vars(model.attn).update(real)
    return loss


def test_why_splits_a_gradient_among_query_key_value_and_skip(model):
    def gradient(stopped):
        model.zero_grad()
        loss_with(model, stopped).backward()
        return np.array([v.grad for v in model.emb.rows[4]])

    parts = why(loss_with(model), model.emb.rows[4], by="module").parts
    direct = gradient(stopped="qkv")
    assert list(parts) == ["attn.q", "attn.k", "attn.v", "direct"]
    assert parts["direct"] == approx(direct)
    for name, others in {"q": "kv", "k": "qv", "v": "qk"}.items():
        assert parts[f"attn.{name}"] == approx(gradient(stopped=others) - direct, abs=1e-12)
    assert np.sum(list(parts.values()), axis=0) == approx(gradient(stopped=""))


def test_very_many_paths_print_by_module_and_still_add_up(model):
    found = why(loss_with(model), model.emb.rows[4][0])
    assert found.count > 10**9
    assert "attn.k" in str(found)
    assert "->" not in str(found)
    assert sum(path.product for path in found.paths) + found.remainder == approx(found.total)
    assert sum(found.parts.values()) == approx(found.total)


def test_very_many_paths_print_as_paths_on_request(model):
    assert "->" in str(why(loss_with(model), model.emb.rows[4][0], by="path"))


def test_no_path_leads_to_the_row_of_a_token_that_is_not_in_the_input(model):
    assert "no path" in str(why(loss_with(model), model.emb.rows[9]))


def test_pictures_of_the_loss_and_of_the_model_name_the_modules(model):
    for picture in (draw(loss_with(model)), draw(model)):
        text = " ".join(texts_in(picture.svg()))
        assert "attn.q: Linear" in text
        assert "emb: Embedding" in text
        assert text.count("skip") == 2


def test_the_summary_names_the_modules(model):
    """The embedding is 27 x 16. attn.q is 16 x 16, and costs twice as much going backward."""
    assert re.search(r"(?s)emb +432.*attn\.q +256 +256 +512.*total +4,192", str(model.summary()))


@pytest.mark.one_python
def test_the_demo_learns_what_a_bigram_cannot():
    """Five random letters of eight, in twelve tokens, cost any model 5 log(8) / 12 = 0.866."""
    done = python(ROOT / "demos/gpt.py")
    ours, bigram = map(float, re.findall(r"Held-out loss of the \w+: (\S+)", done.stdout))
    assert 0.86 < ours < 1
    assert bigram > 2

    samples = re.search("Samples: (.*)", done.stdout)[1].split()
    palindromes = [word for word in samples if word == word[::-1]]
    assert len(palindromes) >= 6

    assert Path("out/attention.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.one_python
def test_the_demo_says_how_many_words_of_a_file_it_uses(capsys):
    """There are 27 words. "BAN" repeats one of them, and 16 letters are too many."""
    words = [a + b + c for a in "bé$" for b in "aei" for c in ("", "n", "ts")]
    Path("words.txt").write_text("\r\n".join([*words, "", "BAN", "x" * 16]), "utf-8-sig")
    gpt.main(Path("words.txt"))
    assert "Using 27 of 28 different words" in capsys.readouterr().out


def test_the_demo_refuses_a_file_that_is_not_utf_8():
    Path("words.txt").write_bytes(b"caf\xe9")
    with pytest.raises(SystemExit, match="UTF-8"):
        gpt.main(Path("words.txt"))
