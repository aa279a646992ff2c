from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import require_program

PATIENCE = 60_000  # ms
TIMES = "[...document.querySelectorAll('video')].map((video) => video.currentTime)"
# What each player shows, as 16 x 9 greys. Nothing until they have all come to rest.
PICTURES = """(() => {
    const videos = [...document.querySelectorAll("video")];
    const busy = (video) => video.seeking || video.readyState < 2;
    if (!videos.length || videos.some(busy)) return null;
    return videos.map((video) => {
        const pen = new OffscreenCanvas(16, 9).getContext("2d");
        pen.imageSmoothingQuality = "high";
        pen.drawImage(video, 0, 0, 16, 9);
        return [...pen.getImageData(0, 0, 16, 9).data].filter((_, at) => at % 4 === 1);
    });
})()"""


@contextmanager
def open_chromium():
    program = require_program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--mute-audio"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@contextmanager
def watched_page(browser):
    """Fails the test if a script breaks, a dialog opens, or anything is asked of another server."""
    opened, faults = browser.new_page(viewport={"width": 1200, "height": 760}), []
    opened.set_default_timeout(PATIENCE)
    opened.on("pageerror", lambda error: faults.append(error))
    opened.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    opened.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    local = ("http://127.0.0.1:", "blob:", "data:", "file:")
    opened.on("request", lambda asked: asked.url.startswith(local) or faults.append(asked.url))
    yield opened
    opened.close()
    assert not faults


def listed(page):
    return page.locator("#list .item .name")


def on_screen(page):
    return page.locator("figcaption bdi")


def roles(page):
    return page.locator("figcaption .role")


def button(page, name):
    return page.get_by_role("button", name=name)


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def wait_until(page, condition):
    """A function or JavaScript. It polls from outside, as the page's policy forbids `eval`."""
    for _ in range(PATIENCE // 100):
        if value := condition() if callable(condition) else page.evaluate(condition):
            return value
        page.wait_for_timeout(100)
    pytest.fail(f"never true: {condition}")


def open_pair(page, review, copy):
    """The group of a.mp4, with this copy on the right."""
    page.goto(
        f"{review.url}#duplicates?order=name&copy={review.address(copy)}&item={review.address(copy)}"
    )
    expect(on_screen(page)).to_have_text(["a.mp4", copy])


class SlowServer:
    """Holds the page's requests to some addresses until it is released."""

    def __init__(self, page, pattern):
        self._held, self._open = [], False
        page.route(
            pattern, lambda route: route.continue_() if self._open else self._held.append(route)
        )

    def release(self):
        self._open = True
        for route in self._held:
            route.continue_()
