"""The site in Chromium: make site && python benchmarks/browser.py"""

import re
import shutil
import statistics
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from common import hardware
from playwright.sync_api import Page, sync_playwright

SITE = Path(__file__).resolve().parent.parent / "out/site"
PLAYGROUND = 53  # epochs a second of TensorFlow Playground on this job; this script does not run it
# From an edit of a field until the new picture has been painted.
EDIT = """([name, text]) => new Promise(done => {
  const start = performance.now(), field = document.querySelector(`[name="${name}"]`);
  const painted = () => requestAnimationFrame(() => done(performance.now() - start));
  const watcher = new MutationObserver(() => { watcher.disconnect(); painted(); });
  watcher.observe(document.querySelector(".picture"), {childList: true});
  field.value = text;
  field.dispatchEvent(new Event("input"));
})"""
# How often the counter of epochs shows a new number, which is when all the pictures are drawn.
FRAMES = """seconds => new Promise(done => {
  const clock = document.querySelector(".clock"), texts = new Set();
  new MutationObserver(() => texts.add(clock.textContent)).observe(clock, {childList: true});
  setTimeout(() => done([...texts]), 1000 * seconds);
})"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def edit_time(page: Page, name: str, text: str) -> float:
    return statistics.median(page.evaluate(EDIT, [name, f"{text}{k}"]) for k in range(1, 16))


def measure(page: Page, address: str) -> None:
    start = time.perf_counter()
    page.route("**/worker-*.js", lambda route: None)  # no Python, for now
    page.goto(address)
    page.wait_for_selector(".picture svg")
    sizes = page.evaluate("performance.getEntries().map(entry => entry.encodedBodySize ?? 0)")
    print(f"first picture: {time.perf_counter() - start:.1f} s, from {sum(sizes) / 1e3:.0f} kB")
    page.unroute_all(behavior="ignoreErrors")
    start = time.perf_counter()
    page.reload()
    page.evaluate(EDIT, ["x", "1"]) if page.wait_for_selector("[name=x]") else None
    print(f"first edit: {time.perf_counter() - start:.1f} s")
    print(f"an edit of the formula: {edit_time(page, 'formula-text', 'x * y + z * '):.0f} ms")
    page.click("#network")
    page.wait_for_selector("[name=lr]")
    print(f"an edit of two-two-one: {edit_time(page, 'W1[0][0]', '0.'):.0f} ms")
    page.goto(f"{address}#train&points=250&held=0&batch=10&layers=4,2")
    page.wait_for_selector(".diagnosis h2")
    page.select_option("[aria-label=Pace]", label="Fastest")
    page.get_by_role("button", name="Play").click()
    page.wait_for_timeout(2000)
    texts = page.evaluate(FRAMES, seconds := 10)
    first, last = (int(re.findall(r"\d+", text)[0]) for text in (texts[0], texts[-1]))
    rate = (last - first) / seconds
    print(f"{rate:.0f} epochs a second, {rate / PLAYGROUND:.1f} times Playground's", end=", ")
    print(f"at {len(texts) / seconds:.0f} frames a second")


def main() -> None:
    print(hardware())
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
            )
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            page.set_default_timeout(120_000)
            measure(page, f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()


if __name__ == "__main__":
    main()
