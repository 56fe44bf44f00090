"""Redraw the manual's pictures. The player's needs `chromium` on PATH."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from chalkgrad import MLP, datasets, draw, example, hinge, player, walk

HERE = Path(__file__).parent

loss = example("two-two-one")
loss.backward()
draw(loss).save(HERE / "two-two-one.png")

steps = walk(example("cs231n"))
steps.step()
draw(steps).save(HERE / "step.svg")

model = MLP(2, [16, 16, 1], seed=0)
L = sum(hinge(model(x), 2 * y - 1) for x, y in zip(*datasets.moons(), strict=True)) / 100
L.backward()
draw(L).save(HERE / "batch.svg")

with sync_playwright() as playwright:
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
    page = browser.new_page(viewport={"width": 1280, "height": 680})
    page.set_content(player(loss).html())
    for _ in range(11):
        page.keyboard.press("ArrowRight")
    page.locator(".node", has_text="W2[0][0]").click()
    page.screenshot(path=HERE / "player.png")
