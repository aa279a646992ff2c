#!/usr/bin/env python3
"""Photograph the review page on the demo library, for the docs. Needs Chromium and Playwright.

scripts/checks/screenshot.py docs/review.png
"""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from colorstrip.media.demo.library import make_library


def photograph(url):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1360, "height": 900})
        page.goto(url)
        page.locator(".item", has_text="Evening").click()
        page.locator(".row .name", has_text="-fr.mp4").click()
        page.locator(".jumps button.own").first.click()
        page.locator(".marks .line").first.wait_for(state="attached")
        page.locator("#detail header").scroll_into_view_if_needed()
        page.mouse.move(0, 0)
        page.wait_for_timeout(3000)
        return Image.open(io.BytesIO(page.screenshot()))


def main(scratch, destination):
    make_library(scratch / "videos")
    command = [sys.executable, "-m", "colorstrip", "review", "videos", "--store", "store.db"]
    with subprocess.Popen(command, cwd=scratch, stdout=subprocess.PIPE, text=True) as server:
        try:
            picture = photograph(server.stdout.readline().strip())
        finally:
            server.terminate()
    picture.save(destination, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="demo") as folder:
        main(Path(folder), sys.argv[1])
