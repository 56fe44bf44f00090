"""Finding text on a page that a reader could not read, as the browser has laid it out."""

SCREENS = {"laptop": (1280, 720), "phone": (390, 740)}

FAULTS = """() => {
  const faults = [];
  const shown = [...document.querySelectorAll("mi, mn, mo, mtext, text, p, h1, h2")]
    .filter((part) => part.checkVisibility() && part.textContent.trim());
  for (const part of shown) {
    const own = part.getBoundingClientRect();
    for (let box = part.parentElement; box; box = box.parentElement) {
      const clips = !box.parentElement || getComputedStyle(box).overflowX != "visible";
      const frame = box.getBoundingClientRect();
      if (clips && (own.left < frame.left - 2 || own.right > frame.right + 2)) {
        faults.push(`cut off: ${part.textContent}`);
      }
    }
    const scale = part.getScreenCTM ? part.getScreenCTM().a : 1;
    const size = parseFloat(getComputedStyle(part.closest("math") ?? part).fontSize) * scale;
    if (size < 9) faults.push(`too small: ${part.textContent}`);
  }
  const labels = shown.filter((part) => part.matches("text"));
  const boxes = labels.map((label) => label.getBoundingClientRect());
  boxes.forEach((a, i) => boxes.slice(0, i).forEach((b, j) => {
    const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
    const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
    if (across > 2 && down > 0.4 * Math.min(a.height, b.height)) {
      faults.push(`${labels[i].textContent} lies on ${labels[j].textContent}`);
    }
  }));
  return faults;
}"""


def faults_of(page, path, screens=SCREENS):
    """Text of the file that is cut off, under 9 px, or lies on other text, on any screen."""
    page.goto(path.resolve().as_uri())
    page.evaluate("document.fonts.ready")
    faults = []
    for screen in screens:
        width, height = SCREENS[screen]
        page.set_viewport_size({"width": width, "height": height})
        faults += [f"{screen}: {fault}" for fault in page.evaluate(FAULTS)]
    return faults
