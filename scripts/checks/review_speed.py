#!/usr/bin/env python3
"""Time the review page and the HTML report with 10,000 groups, in Chromium.

The store, the files, the server and its matching are real. Each group is two identical files, and
the films are stored as already searched, so that setting up takes seconds and not hours.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from colorstrip import Library
from colorstrip.files.identity import inode_of
from colorstrip.media.demo.landscapes import landscapes
from colorstrip.media.writer import write_video
from colorstrip.model.notes import Choice
from colorstrip.store.tables import KEEPS, SHORTLISTS

GROUPS = 10_000
DECIDED_BEFORE = 2_000  # every decision reads those of its kind
LOADS = 5
DECISIONS = 60
PACE_SECONDS = 0.3  # between decisions, so that most are made while earlier ones are regrouped
FIRST_SCREEN_SECONDS, SAVED_SECONDS = 1.0, 0.2

# Milliseconds from a key to the drawn frame that shows it, and to the server's answer.
DECIDE = """async ([key, shows]) => {
    performance.clearResourceTimings();
    const saved = new Promise((done) => {
        const observer = new PerformanceObserver((list) => {
            const entry = list.getEntries().find(({ name }) => name.endsWith("/decisions"));
            if (entry) done(entry.responseStatus === 200 ? entry.responseEnd : NaN);
            if (entry) observer.disconnect();
        });
        observer.observe({ type: "resource" });
    });
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    const role = () => document.querySelector("figure + figure .role").textContent;
    do await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    while (role() !== shows);
    return [performance.now() - start, (await saved) - start];
}"""


def fill(library, scratch):
    video = scratch / "film.mp4"
    write_video(video, (frame[::3, ::3] for frame in landscapes(1, ["dusk"])), crf="36")
    library.report(video)
    file, film = library.fingerprint(video)
    searched = SHORTLISTS.read(library.store)[film.id]
    library.forget(video)
    films, files = [replace(film, id=f"{number:032x}") for number in range(GROUPS)], []
    for number in range(2 * GROUPS):
        (path := scratch / str(number // 200) / f"film-{number}.mp4").parent.mkdir(exist_ok=True)
        status, film_id = shutil.copyfile(video, path).stat(), films[number // 2].id
        files.append(
            file._replace(
                path=str(path),
                film=film_id,
                digest=film_id,
                inode=inode_of(status),
                modified_ns=status.st_mtime_ns,
                changed_ns=status.st_ctime_ns,
            )
        )
    library.store.put_films(films)
    library.store.put_files(files)
    SHORTLISTS.write(library.store, {each.id: searched for each in films})
    decided = files[-2 * DECIDED_BEFORE :: 2]
    KEEPS.write(library.store, {f.film: Choice(f[:2], f.inode, time.time()) for f in decided})


def seconds_to_show(browser, url, selector):
    """In a tab with an empty cache, from asking for the page to a frame drawn with `selector`."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.set_default_timeout(300_000)
    start = time.perf_counter()
    page.goto(url)
    page.locator(selector).last.scroll_into_view_if_needed()
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    seconds = time.perf_counter() - start
    page.close()
    return seconds


def seconds_to_decide(browser, url):
    """For each of a run of decisions: until it shows, and until it is saved."""
    page, times = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.goto(f"{url}#duplicates?order=name")
    for number in range(DECISIONS):
        expect(page.locator("#detail h3")).to_have_text(f"film-{2 * number}.mp4")
        time.sleep(PACE_SECONDS)
        step = [("2", "keep"), ("g", "let go"), ("x", "parted")][number % 3]
        times.append([ms / 1000 for ms in page.evaluate(DECIDE, step)])
        page.keyboard.press("j")
    start = time.perf_counter()
    expect(page.locator(".item.dissolved")).to_have_count(DECISIONS // 3, timeout=60_000)
    print(f"groups up to date: {time.perf_counter() - start:.1f} s after the last decision")
    return zip(*times, strict=True)


def say(what, seconds):
    print(
        f"{what}: median {statistics.median(seconds):.3f} s, {min(seconds):.3f}-{max(seconds):.3f}"
    )


def main(scratch):
    store, report = scratch / "store.db", scratch / "report.html"
    with Library(store) as library:
        fill(library, scratch)
        found = library.report()
        assert len(found.groups) == GROUPS
        start = time.perf_counter()
        report.write_text(library.html(found), "utf-8")
        written = time.perf_counter() - start
    command = [sys.executable, "-m", "colorstrip", "review", "--port", "0", "--store", store]
    with (
        sync_playwright() as playwright,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            url = server.stdout.readline().strip()
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            loads = [seconds_to_show(browser, url, "#detail .joined image") for _ in range(LOADS)]
            shown, saved = seconds_to_decide(browser, url)
        finally:
            server.terminate()
        opened = seconds_to_show(browser, report.as_uri(), "section > .list:last-child")
    say("first screen", loads)
    say("a decision shows", shown)
    say("a decision is saved", saved)
    megabytes = report.stat().st_size / 1e6
    print(f"HTML report: {megabytes:.0f} MB, written in {written:.1f} s, open in {opened:.1f} s")
    in_time = all(seconds <= SAVED_SECONDS for seconds in saved)
    return not (in_time and statistics.median(loads) <= FIRST_SCREEN_SECONDS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder).resolve()))
