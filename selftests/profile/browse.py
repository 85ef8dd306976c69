# SPDX-License-Identifier: GPL-2.0-only
"""browse.py DIR: use the flame graphs that "viewers" left there, by mouse and keys in Chromium."""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

# What mk/profile.mk calls the function "heavy" in profiled-renamed.
MARKUP = "]]></text></title><script>window.ran=1</script><a>&amp;"
FULL_WIDTH = 984
BOXES = """Array.from(document.querySelectorAll('g'), g => {
    const rect = g.querySelector('rect'), at = rect.getBoundingClientRect();
    return { tip: g.querySelector('title').textContent, label: g.querySelector('text').textContent,
             fill: getComputedStyle(rect).fill.match(/\\d+/g).map(Number),
             x: at.x + at.width / 2, y: at.y + at.height / 2, width: at.width };
})"""


class Browser:
    """One page, driven by the DevTools protocol over descriptors 3 and 4."""

    def __init__(self, home: Path) -> None:
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >&2', "sh", "timeout", "120",
             "chromium-headless-shell", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe",
             "--window-size=1020,700", f"--user-data-dir={home}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.session: dict[str, str] = {}
        self.errors: list[Any] = []
        page = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **page)
        self.call("Page.enable")
        self.call("Runtime.enable")

    def wait_for(self, key: str, value: object) -> Any:
        assert self.process.stdout
        while True:
            text = bytearray()
            while (byte := self.process.stdout.read(1)) != b"\0":
                assert byte, "the browser has ended"
                text += byte
            message = json.loads(text)
            if message.get("method") == "Runtime.exceptionThrown":
                self.errors.append(message)
            if message.get(key) == value:
                return message

    def call(self, method: str, **params: object) -> Any:
        assert self.process.stdin
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        return self.wait_for("id", 1)["result"]

    def value(self, script: str) -> Any:
        return self.call("Runtime.evaluate", expression=script, returnByValue=True)["result"]["value"]

    def open(self, path: Path) -> None:
        self.call("Page.navigate", url=path.as_uri())
        self.wait_for("method", "Page.loadEventFired")

    def box(self, name: str) -> Any:
        """The widest whose name starts so."""
        boxes = [box for box in self.value(BOXES) if box["tip"].startswith(name)]
        return max(boxes, key=lambda box: box["width"])

    def text(self, name: str) -> Any:
        return self.value(f"document.getElementById('{name}').textContent")

    def click(self, x: float, y: float) -> None:
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def search(self, text: str) -> None:
        self.call("Input.dispatchKeyEvent", type="keyDown", key="Escape")
        self.click(890, 40)
        self.call("Input.insertText", text=text)

    def picture(self, name: str) -> None:
        if directory := os.environ.get("SCREENSHOTS"):
            data = self.call("Page.captureScreenshot")["data"]
            Path(directory, name + ".png").write_bytes(base64.b64decode(data))


def strongest(box: Any) -> str:
    return "rgb"[box["fill"].index(max(box["fill"]))]


def share(folded: Path, part: str) -> str:
    stacks = [line.rpartition(" ") for line in folded.read_text(errors="replace").splitlines()]
    found = sum(int(weight) for names, _, weight in stacks if part in names)
    return f"Found: {100 * found / sum(int(stack[2]) for stack in stacks):.2f}%"


def check_colours(browser: Browser) -> None:
    assert strongest(browser.box("neighbour")) == "r"
    assert strongest(browser.box('a<b>&"c";?d?')) == "g"
    assert strongest(browser.box("el0t_64_sync: ")) == "b"


def check_zoom(browser: Browser) -> None:
    before = browser.box("via_heavy")
    assert before["width"] < FULL_WIDTH / 2
    browser.click(before["x"], before["y"])
    browser.picture("zoomed")
    assert browser.text("about") == before["tip"]
    assert round(browser.box("via_heavy")["width"]) == round(browser.box("main: ")["width"]) == FULL_WIDTH
    assert browser.box("neighbour")["width"] == 0
    assert browser.box(MARKUP)["label"] == MARKUP
    browser.click(500, 40)
    assert abs(browser.box("via_heavy")["width"] - before["width"]) < 0.1


def check_search(browser: Browser, folded: Path) -> None:
    plain = browser.box("via_light")["fill"]
    # In the second, one match lies on top of another. The third is no regular expression.
    for typed, part in ("via_(light|heavy)", ";via_"), ("^split$|via_", ";split"), ("add(", "add("):
        browser.search(typed)
        assert browser.text("found") == share(folded, part), (typed, browser.text("found"))
    browser.search("via_l")
    browser.picture("searched")
    assert browser.box("via_light")["fill"] != plain
    assert strongest(browser.box("via_heavy")) == "r"
    browser.search("")
    assert browser.box("via_light")["fill"] == plain


def main(work: Path) -> None:
    browser = Browser(work / "browser")
    try:
        browser.open(work / "flame.svg")
        check_colours(browser)
        check_zoom(browser)
        check_search(browser, work / "folded")
        assert browser.value("[document.querySelectorAll('script, a').length, 'ran' in window]") == [1, False]
        browser.open(work / "diff.svg")
        browser.picture("diff")
        assert browser.box("neighbour")["tip"].endswith("was 0.00%")
        assert strongest(browser.box("neighbour")) == "r" and strongest(browser.box("via_heavy")) == "b"
        assert not browser.errors, browser.errors
    finally:
        # It ends when its pipe does.
        browser.process.communicate()


main(Path(sys.argv[1]))
