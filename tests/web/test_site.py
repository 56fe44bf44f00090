"""Each view in Chromium, as a person uses it. Its numbers are compared with the package's."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from pytest import approx
from support import ROOT, data_of, two_two_one_model

from chalkgrad import MLP, half_squared_error, load, worked
from chalkgrad.cli import main
from chalkgrad.grading.handouts import as_script
from chalkgrad.grading.lab import find_lab, shipped

pytestmark = pytest.mark.one_python


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def shows(page, selector, pattern):
    expect(page.locator(selector).first).to_contain_text(re.compile(pattern))


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    download.value.save_as(path := Path(download.value.suggested_filename))
    return path


def upload(page, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.set_input_files("input[type=file]", file)


def assert_accessible(page):
    page.evaluate((ROOT / "web/node_modules/axe-core/axe.min.js").read_text("utf-8"))
    for scheme, width in (("dark", 390), ("light", 1280)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 720})
        found = page.evaluate("axe.run().then(result => result.violations)")
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_an_example_comes_before_python_and_a_failed_download_can_be_tried_again(site, page):
    page.context.route("**/*.wasm", lambda route: route.abort())
    page.goto(site)
    shows(page, ".working", "−12")
    shows(page, "#status", "could not be loaded")
    sizes = (
        "performance.getEntries().filter(e => !/worker/.test(e.name)).map(e => e.encodedBodySize)"
    )
    assert sum(filter(None, page.evaluate(sizes))) < 300_000
    page.fill("[name=z]", "2,5")
    page.context.unroute("**/*.wasm")
    press(page, "Try again")
    shows(page, ".working", r"f= ?7\.5")


def test_formula(site, page):
    page.goto(f"{site}#formula=x*y%2Bx&x=2&y=3")
    shows(page, ".working", "out= ?8∂out∂x= ?4∂out∂y= ?2")
    page.locator('[aria-description="Explain the gradient of x"]').press("Enter")
    shows(page, ".why", r"3 \+ 1 = 4")
    assert_accessible(page)
    page.fill("textarea", "x*y + (x")
    shows(page, ".pointer mark", r"\(")
    shows(page, ".picture", "8")
    page.fill("textarea", "f = x*k # <img src=a>")
    page.fill("[name=k]", "-7")
    shows(page, ".working", "f= ?−14")
    page.get_by_label("Practice").check()
    for typed, said in (("14", "sign is wrong"), ("2 * -7", "Right")):
        page.fill("[name=answer]", typed)
        page.keyboard.press("Enter")
        shows(page, ".stepper .reply", said)
    page.wait_for_url("**k=-7*")
    press(page, "olah")
    page.wait_for_url("**a=2*")
    page.go_back()
    expect(page.locator("[name=k]")).to_have_value("-7")
    for link in ("formula=%E0%A4", f"formula={'x' * 9000}", "formula=x&link-version=2", "<b>=1"):
        page.goto(f"{site}#{link}")
        shows(page, "#trouble", "cannot be opened")
    assert not page.locator("img").count() and not any("numpy" in url for url in page.requested)


def test_network(site, page):
    page.goto(f"{site}#network")
    page.fill('[name="x[0]"]', "1/2")
    page.wait_for_url("**x=%5B0.5,1%5D*")
    solution = worked(two_two_one_model(), [0.5, 1], 0, lr=0.1)
    assert downloaded(page, "Markdown").read_text("utf-8") == solution.markdown()
    shows(page, ".solution", f"{solution.values['delta1'][0]:.4f}")
    assert_accessible(page)
    press(page, "Apply the update")
    shows(page, ".message", f"to {solution.values['new_L']:.4g}")
    assert float(page.input_value('[name="W2[0][1]"]')) == approx(solution.values["new_W2"][0][1])
    page.go_back()
    expect(page.locator('[name="W2[0][1]"]')).to_have_value("-0.5")
    page.fill('[name="b1[1]"]', "abc")
    expect(page.locator('[name="b1[1]"]')).to_have_attribute("aria-invalid", "true")
    upload(page, "bad.toml", "x = [1]\nW1 = [[1, 2]]")
    shows(page, ".message", "bad.toml: W1 must be")
    upload(page, "a.toml", "x = [2, 1]\ny = 1\nW1 = [[0.5, -0.3]]\nb1 = [0.1]")
    page.wait_for_url("**network=2-1&*")
    press(page, "More layers")
    page.wait_for_url("**network=2-2-1*")
    assert main(["solve", str(downloaded(page, "Save"))]) == 0
    page.goto(f"{site}#network=two-two-one&problem=5")
    page.fill('[name="L"]', "9")
    assert_accessible(page)
    press(page, "Show the solution")
    page.wait_for_url("**W1=*")
    numbers = {
        k: json.loads(v)
        for k, v in re.findall(r"(\w+) = (\[.*)", downloaded(page, "Save").read_text())
    }
    weights, biases = ([numbers[f"{letter}{n}"] for n in (1, 2)] for letter in "Wb")
    model = MLP.from_weights(weights, biases, activation="sigmoid", output="sigmoid")
    page.go_back()
    page.fill('[name="L"]', f"{half_squared_error(model(numbers['x']), 0).data:.4f}")
    page.fill('[name="yhat[0]"]', f"{-model(numbers['x']).data:.4f}")
    press(page, "Check my answers")
    shows(page, ".problem", r"sign is wrong[\s\S]*1 of 21 right")
    assert not any("numpy" in url for url in page.requested)


def test_the_network_view_loses_no_click_and_no_typing(site, page):
    page.goto(f"{site}#network=mazur&lr=0.25")
    expect(page.locator("[name=lr]")).to_have_value("0.25")
    expect(page.locator('[name="W1[0][0]"]')).to_have_value("0.15")
    page.get_by_label("More neurons in layer 1").evaluate("b => { b.click(); b.click(); }")
    page.wait_for_url("**network=2-4-2*")
    page.get_by_label("Practice").check()
    expect(page.locator(".solution")).to_be_hidden()
    press(page, "Give me a problem")
    page.fill("[name=L]", "7")
    page.click("#formula")
    shows(page, ".why", "Click a node")
    page.click("#network")
    expect(page.locator("[name=L]")).to_have_value("7")
    press(page, "Show the solution")
    page.wait_for_url(lambda url: "problem" not in url)
    page.go_back()
    expect(page.locator("[name=L]")).to_have_value("7")


def test_train(site, page):
    page.goto(f"{site}#train&data=moons&points=60&optimizer=Adam&dropout=0.1&seed=4")
    shows(page, ".diagnosis", "Diagnosis")
    press(page, "Step")
    shows(page, ".clock", "update 1$")
    press(page, "Play")
    shows(page, ".clock", r"Epoch \d\d")
    press(page, "Pause")
    assert_accessible(page)
    exec(downloaded(page, "Python code").read_text("utf-8"), scope := {})
    model = load(downloaded(page, "Save the model"))
    assert data_of(model) == approx(data_of(scope["model"]), abs=1e-7)
    X, y = scope["datasets"].moons(60, noise=0.1, seed=4)
    (low, high), box = (
        ([f(c) for c in zip(*X, strict=True)] for f in (min, max)),
        page.locator(".plane").bounding_box(),
    )
    across, up = (
        0.5 + (x - (a + b) / 2) / (1.24 * (b - a)) for x, a, b in zip(X[6], low, high, strict=True)
    )
    page.locator(".plane").click(
        position={"x": 18 + across * (box["width"] - 19), "y": (1 - up) * (box["height"] - 18)}
    )
    shows(page, "dialog", "Point 7,")
    assert_accessible(page)
    page.get_by_label("Step", exact=True).fill("7")
    shows(
        page,
        "dialog .working",
        f"{worked(model, X[6], y[6], loss=scope['bce_with_logits']).values['L']:.4f}",
    )
    page.keyboard.press("Escape")
    upload(page, "bad.csv", "a,b\n1,2\nx,3")
    shows(page, ".message", "bad.csv: row 3, column 'a'")
    upload(page, "a.csv", "a;b;<i>\n" + "".join(f"{i},5;{i % 4};<b>{i % 2}\n" for i in range(20)))
    shows(page, ".legend", "<b>1")
    page.goto(f"{site}#train&data=wave&activation=leaky_relu&rate=50")
    shows(page, ".board", "mse")
    press(page, "Play")
    press(page, "Start again at a tenth of the rate")
    expect(page.locator("[name=rate]")).to_have_value("5")
    page.goto(f"{site}#train&layers=999")
    shows(page, ".message", "from 1 to 8")


def write(page, code):
    page.click(".cm-content")
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(code)


def test_labs(site, page, capsys):
    page.goto(f"{site}#lab=1")
    solution = as_script(find_lab(1), solved=True)
    write(page, solution.replace("h = 3 * x", "while True: print('again')"))
    assert_accessible(page)
    press(page, "Check")
    expect(page.locator("#status")).to_be_empty()
    page.wait_for_timeout(1000)
    press(page, "Stop")
    shows(page, ".message", "endless loop")
    page.reload()
    assert "while True" in downloaded(page, "Download").read_text("utf-8")
    write(page, solution.replace("h = 3 * x", "h = 4 * x"))
    press(page, "Hint for task 3")
    expect(page.locator(".hint")).to_have_count(1)
    press(page, "Check")
    shows(page, ".message", "4 of 5")
    assert main(["lab", "check", str(downloaded(page, "Download"))]) == 1
    assert "4 of 5" in capsys.readouterr().out


@pytest.mark.parametrize("number", range(2, len(shipped()) + 1))
def test_stored_work_of_version_1_opens_and_each_solution_passes(site, page, number):
    lab = find_lab(number)
    work = json.dumps({"version": 1, "code": as_script(lab, solved=True)})
    page.add_init_script(f"localStorage.setItem('chalkgrad.lab.{lab.name}', {json.dumps(work)})")
    page.goto(f"{site}#lab={number}")
    press(page, "Check")
    shows(page, ".message", "passed")
    assert page.inner_text(".message") == f"{len(lab.tasks)} of {len(lab.tasks)} tasks passed."
