import re
import tarfile

import numpy as np
import pytest
from playwright.sync_api import expect

from colorstrip import Library
from colorstrip.report.words import printable
from tests.review.browser import (
    PICTURES,
    TIMES,
    button,
    listed,
    on_screen,
    open_pair,
    press,
    wait_until,
)
from tests.review.conftest import ODD_NAME, PATCH, PATCHED
from tests.review.ramps import ramp, write_cut_recording, write_with_offset
from tests.review.running import Review

FITS = "document.documentElement.scrollWidth <= innerWidth"


def await_one_picture(page):
    def agree():
        pictures = page.evaluate(PICTURES)
        return pictures and np.abs(np.subtract(*pictures)).mean() < 6 and min(page.evaluate(TIMES))

    wait_until(page, agree)


def test_a_pair_plays_in_step_and_space_belongs_to_a_focused_button(page, review):
    open_pair(page, review, "a-small.mp4")
    button(page, "Sound").focus()
    press(page, " ")
    expect(button(page, "Sound")).to_have_text("Sound: left")
    expect(page.locator("[data-action=play]")).to_have_text("Play")
    button(page, "Play").click()
    wait_until(page, f"(([a, b]) => a > 1.6 && Math.abs(a - b) < 0.15)({TIMES})")
    press(page, " ")
    await_one_picture(page)


def test_the_facts_stand_side_by_side_with_the_proof(page, review):
    open_pair(page, review, "a-small.mp4")
    picture = page.locator(".fact", has_text="Picture").locator(".value")
    expect(picture).to_have_text(["160x90 h264 better", "96x54 h264"])
    expect(page.locator(".verdict b").last).to_have_text("Not yet proved")
    button(page, "Check now").click()
    expect(page.locator(".verdict b").last).to_have_text("Proved: it can go")


def test_a_difference_is_shown_outlined_and_at_full_size(page, review):
    open_pair(page, review, "a-patched.mp4")
    expect(page.locator(".verdict b").last).to_have_text("Not all in the keep: it stays")
    button(page, "overlay at").click()
    outline = page.locator(".marks").last.locator(".line")
    expect(outline).to_have_count(1)
    corners = np.array([each.split(",") for each in outline.get_attribute("points").split()], float)
    assert [*corners[0], *corners[2]] == pytest.approx(PATCH, abs=5)
    wait_until(page, f"{TIMES}.every((time) => time > {PATCHED[0]} && time < {PATCHED[1]})")

    press(page, "f")
    captions = page.locator(".layer .notice")
    expect(captions).to_have_text([re.compile(r"^a(-patched)?\.mp4 at 0:0[5-7]\.\d$")] * 2)
    expect(captions.last).to_be_visible()
    press(page, " ")
    expect(captions.last).to_be_hidden()
    press(page, "0+")
    expect(page.locator("#zoom")).to_have_text("200%")
    button(page, "Wipe").click()
    page.locator("#wipe").fill("30")
    expect(page.locator(".layer").last).to_have_css("clip-path", re.compile("30%"))


def test_every_range_of_a_compilation_opens_on_one_picture(page, review):
    page.goto(f"{review.url}#shared")
    expect(listed(page)).not_to_have_count(0)
    seen = set()
    for item in page.locator(".item").all():
        item.click()
        expect(on_screen(page).first).to_have_text(item.locator(".name").text_content())
        for row in page.locator(".row .name bdi").all_text_contents()[1:]:
            expect(on_screen(page).last).to_have_text(row)
            await_one_picture(page)
            seen.add(frozenset(on_screen(page).all_text_contents()))
            press(page, "nc")
    assert seen >= {frozenset(("reel.mp4", name)) for name in ("a.mp4", "b.mp4")}


def test_versions_and_timelines_are_views_that_back_leaves(page, review):
    page.goto(f"{review.url}#library?q=reel")
    button(page, "Timeline").click()
    lines = page.locator(".rows > :not(:first-child)")
    expect(lines).to_contain_text(["b.mp4", "is not from the library", "a"])
    await_one_picture(page)
    page.go_back()
    expect(on_screen(page)).to_have_text(["reel.mp4"])

    open_pair(page, review, "a-small.mp4")
    press(page, "v")
    expect(page.locator(".same")).to_contain_text("a-small.mp4")
    page.reload()
    page.locator(".row", has_text="other text or graphics").click()
    press(page, "d")
    expect(page.locator(".marks .line")).to_have_count(2)


def test_what_the_browser_cannot_play_is_previewed_piece_after_piece(page, review):
    page.goto(f"{review.url}#duplicates?q=b.mp4")
    expect(on_screen(page)).to_have_text(["b.mp4", printable(ODD_NAME)])
    expect(page.locator("figure .notice")).to_have_text(["", "Preview"])
    timeline = page.locator(".joined")
    timeline.click(position={"x": timeline.bounding_box()["width"] * 9.5 / 12, "y": 60})
    press(page, " ")
    expect(page.locator("figure .time")).to_have_text([re.compile(r"0:1[12]\.")] * 2)


def test_the_clock_counts_from_the_first_frame_whatever_the_file_calls_it(page, tmp_path):
    for name in ("offset.mp4", "offset.mkv"):
        write_with_offset(tmp_path / name, ramp(26, 10, 6), 7)
    starts = {"offset.mp4": 0, "offset.mkv": 0, "cut.ts": write_cut_recording(tmp_path / "cut.ts")}
    with tarfile.open(tmp_path / "shard.tar", "w") as shard:
        shard.add(tmp_path / "offset.mkv", "member.mkv")
    starts["member.mkv"] = 0
    with Review(tmp_path, tmp_path / "store.db") as review:
        for name, start in starts.items():
            page.goto(f"{review.url}#library?q={name}")
            expect(on_screen(page)).to_have_text([name])
            press(page, ["ArrowRight"] * 7)
            expect(page.locator("figure .time")).to_have_text("0:14.0")

            def shows_that_time(grey=20 + 6 * (start + 14)):
                return abs(np.mean(page.evaluate(PICTURES) or 0) - grey) < 4

            wait_until(page, shows_that_time)


def test_a_narrow_window_reaches_every_tab(page, review):
    page.set_viewport_size({"width": 360, "height": 700})
    open_pair(page, review, "a-patched.mp4")
    assert page.evaluate(FITS)
    expect(page.locator("#tabs a:visible")).to_have_count(7)
    for tab in page.locator("#tabs a").all():
        expect(tab).to_be_in_viewport(ratio=1)


def test_the_html_report_fits_a_phone_and_counts_as_the_page_does(page, review, tmp_path):
    with Library(review.store) as library:
        report = library.report(review.folder)
        (tmp_path / "report.html").write_text(library.html(report), "utf-8")
    page.goto(review.url)
    expect(page.locator("[data-count=shared]")).to_have_text(str(len(report.matches)))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".totals [href='#shared'] b")).to_have_text(str(len(report.matches)))
    expect(page.locator("#duplicates article")).to_have_count(2)
    expect(page.locator("body")).to_contain_text(printable(ODD_NAME))
    assert set(page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)")) == {
        True
    }
    assert page.evaluate(FITS)
