import re
import shutil

from playwright.sync_api import expect

from colorstrip import Library
from tests.review.browser import (
    SlowServer,
    button,
    listed,
    on_screen,
    open_pair,
    press,
    roles,
    wait_until,
    watched_page,
)
from tests.review.conftest import PAIRS
from tests.review.running import Review


def await_decisions(page, review, *decisions):
    wait_until(page, lambda: review.decisions() == sorted(decisions))
    wait_until(page, lambda: not review.get("status")["settling"])


def test_working_down_the_list_meets_each_group_once(page, pairs):
    page.goto(f"{pairs.url}#duplicates?show=undecided")
    expect(on_screen(page)).to_have_count(2)
    first = listed(page).all_text_contents()
    press(page, "".join(f"{'12x'[step % 3]}j" for step in range(PAIRS)))
    wait_until(page, lambda: len(pairs.decisions()) == PAIRS)
    films = {names[1].replace(" copy", "") for names in pairs.decisions()}
    assert len(films) == PAIRS
    expect(page.locator(".item.dissolved")).to_have_count(PAIRS // 3)
    now = [name.replace(" copy", "") for name in listed(page).all_text_contents()]
    assert now[: len(first)] == first and len(now) == PAIRS


def test_on_a_slow_server_decisions_show_at_once_and_none_is_lost(page, pairs):
    page.goto(f"{pairs.url}#duplicates?order=name&q=Ep")
    expect(on_screen(page)).to_have_text(["Ep 1.mp4", "Ep 1 copy.mp4"])
    saving, loading = SlowServer(page, "**/decisions"), SlowServer(page, "**/detail/**")
    press(page, "2")
    expect(roles(page)).to_have_text(["copy", "keep"])
    press(page, "j2jg")
    loading.release()
    expect(on_screen(page)).to_have_text(["Ep 3.mp4", "Ep 3 copy.mp4"])
    expect(roles(page)).to_have_text(["keep", "let go"])
    assert pairs.decisions() == []
    saving.release()
    await_decisions(
        page,
        pairs,
        ("keep", "Ep 1 copy.mp4"),
        ("keep", "Ep 2 copy.mp4"),
        ("discard", "Ep 3 copy.mp4"),
    )
    expect(listed(page).first).to_have_text("Ep 1 copy.mp4")
    expect(on_screen(page)).to_have_text(["Ep 3.mp4", "Ep 3 copy.mp4"])


def test_a_double_click_decides_once(page, review):
    open_pair(page, review, "a-patched.mp4")
    button(page, "Let this one go").dblclick(delay=100)
    await_decisions(page, review, ("discard", "a-patched.mp4"))
    button(page, "Not a duplicate").dblclick(delay=100)
    button(page, "Keep this one").last.dblclick(delay=100)
    parted = "distinct", "a-patched.mp4", "a.mp4"
    await_decisions(page, review, ("discard", "a-patched.mp4"), parted, ("keep", "a-small.mp4"))


def test_keys_act_on_the_copy_that_is_being_examined(page, review):
    page.goto(f"{review.url}#duplicates?order=name")
    expect(on_screen(page).first).to_have_text("a.mp4")
    first = on_screen(page).last.text_content()
    [second] = {"a-small.mp4", "a-patched.mp4"} - {first}
    press(page, "c1")
    expect(page.locator(".row").first).to_contain_text("you chose it")
    expect(on_screen(page)).to_have_text(["a.mp4", second])
    expect(page.locator("video").first).to_be_in_viewport(ratio=1)
    press(page, "x")
    await_decisions(page, review, ("keep", "a.mp4"), ("distinct", second, "a.mp4"))
    press(page, "uu")
    await_decisions(page, review)
    expect(page.locator(".row")).to_have_count(3)


def test_the_two_films_stay_on_their_sides_when_the_keep_changes(page, review):
    open_pair(page, review, "a-small.mp4")
    press(page, "22")
    expect(page.locator("#detail h3")).to_have_text("a-small.mp4")
    expect(on_screen(page)).to_have_text(["a.mp4", "a-small.mp4"])
    expect(page.locator(".verdict b").last).to_have_text("Your choice")
    left, right = (
        page.locator(".fact", has_text="Picture").get_by_text(size) for size in ("160x", "96x")
    )
    assert left.bounding_box()["x"] < right.bounding_box()["x"]
    press(page, "gg")
    await_decisions(page, review, ("keep", "a-small.mp4"), ("discard", "a.mp4"))
    press(page, "uu")
    await_decisions(page, review)


def test_undo_brings_back_what_an_earlier_run_chose(page, review):
    with Library(review.store) as library:
        library.mark_keep(review.folder / "a-small.mp4")
        library.discard(review.folder / "a.mp4")
        earlier = library.decisions()
        review.finish("rescan")
        page.goto(
            f"{review.url}#duplicates?item={review.address('a.mp4')}&copy={review.address('a.mp4')}"
        )
        expect(on_screen(page)).to_have_text(["a-small.mp4", "a.mp4"])
        press(page, "12")
        await_decisions(page, review, ("keep", "a-small.mp4"), ("keep", "a.mp4"))
        wait_until(page, "JSON.parse(Object.values(sessionStorage)[0]).length === 2")
        page.reload()
        expect(on_screen(page).first).to_have_text("a.mp4")
        press(page, "uu")
        wait_until(page, lambda: library.decisions() == earlier)
    expect(page.locator("#detail h3")).to_have_text("a-small.mp4")


def test_two_tabs_deciding_at_once_end_up_agreeing(browser, page, pairs):
    with watched_page(browser) as other:
        for tab in (page, other):
            tab.goto(f"{pairs.url}#duplicates?order=name&q=Ep")
            expect(on_screen(tab)).to_have_text(["Ep 1.mp4", "Ep 1 copy.mp4"])
        slow = SlowServer(other, "**/decisions")
        press(other, "1j2")
        press(page, "2")
        await_decisions(page, pairs, ("keep", "Ep 1 copy.mp4"))
        slow.release()
        await_decisions(other, pairs, ("keep", "Ep 1.mp4"), ("keep", "Ep 2 copy.mp4"))
        expect(listed(page).nth(1)).to_have_text("Ep 2 copy.mp4")
        expect(roles(page)).to_have_text(["keep", "identical"])
        press(page, "u")  # it would take back the other tab's choice
        expect(page.get_by_role("status")).to_contain_text("has been changed since")
        assert ("keep", "Ep 1.mp4") in pairs.decisions()


def test_every_decision_is_listed_and_can_be_taken_back(page, review):
    with Library(review.store) as library:
        library.protect(review.folder)
    open_pair(page, review, "a-patched.mp4")
    press(page, "1gxjx")
    expect(page.locator(".item.dissolved")).to_have_count(1)
    page.get_by_role("link", name="Decisions").click()
    kinds = ["let go", "keep", *[re.compile("not duplicates|protected")] * 3]
    expect(page.locator(".line .badge")).to_have_text(kinds)
    for _ in kinds:
        button(page, "Take back").first.click()
    await_decisions(page, review)
    page.get_by_role("link", name="Duplicates").click()
    expect(page.locator(".item .facts")).to_contain_text(["2 copies", "1 copy"])


def test_a_file_that_has_gone_is_refused_and_the_page_shows_it(page, scanned, tmp_path):
    for name in ("a.mp4", "a-small.mp4"):
        shutil.copy(scanned[0] / name, tmp_path)
    with Review(tmp_path, tmp_path / "store.db") as review:
        open_pair(page, review, "a-small.mp4")
        (tmp_path / "a-small.mp4").rename(tmp_path / "away")
        for key in "2g":
            press(page, key)
            expect(page.get_by_role("status")).to_contain_text(
                "Not saved. That file has been moved"
            )
            expect(roles(page)).to_have_text(["keep", re.compile("duplicate")])
        assert review.decisions() == []
        page.goto(f"{review.url}#library")
        expect(page.locator(".troubles")).to_have_text(["missing", ""])
