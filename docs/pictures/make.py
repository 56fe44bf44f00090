"""Make the manual's pictures and worked solution again. It needs `chromium` and `make serve`."""

import re
import runpy
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from chalkgrad import MLP, datasets, draw, example, hinge, player, walk
from chalkgrad.examples import EXAMPLES

HERE = Path(__file__).parent

solution = EXAMPLES["two-two-one"].solution()
solution.save(HERE.parent / "two-two-one.md")
draw(solution).save(HERE / "book.png")

steps = walk(example("cs231n"))
steps.step()
draw(steps).save(HERE / "step.svg")

model = MLP(2, [16, 16, 1], seed=0)
L = sum(hinge(model(x), 2 * y - 1) for x, y in zip(*datasets.moons(), strict=True)) / 100
L.backward()
draw(L).save(HERE / "batch.svg")

GPT = runpy.run_path(str(HERE.parent.parent / "demos/gpt.py"))["GPT"]
draw(GPT(27)).save(HERE / "gpt.svg")

with sync_playwright() as playwright:
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
    page = browser.new_page(viewport={"width": 1280, "height": 640})
    page.set_content(player(solution).html())
    for _ in range(13):
        page.keyboard.press("ArrowRight")
    page.screenshot(path=HERE / "player.png")
    page.goto("http://127.0.0.1:8000/#train")
    page.get_by_role("button", name="Play").click()
    page.get_by_text(re.compile(r"Epoch 1\d\d")).wait_for(timeout=120_000)
    page.set_viewport_size({"width": 1280, "height": 690})
    page.get_by_role("button", name="Pause").click()
    page.wait_for_timeout(500)
    page.screenshot(path=HERE / "site.png")
