import io
import re
import shutil

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from colorstrip import Library
from colorstrip.media.demo.scenes import footage
from colorstrip.report.words import printable
from colorstrip.search.results import ONLY_THE_NEAREST
from tests.review.browser import button, listed, on_screen, press, wait_until
from tests.review.conftest import PAIRS
from tests.review.running import Review


def drop(page, pixels):
    picture = io.BytesIO()
    Image.fromarray(pixels).save(picture, "JPEG", quality=90)
    dragged = page.evaluate_handle(
        """(bytes) => {
            const dragged = new DataTransfer();
            dragged.items.add(new File([new Uint8Array(bytes)], "shot.jpg"));
            return dragged;
        }""",
        list(picture.getvalue()),
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dragged})


def test_words_ignore_accents_and_numbers_sort_by_value(page, pairs):
    page.goto(f"{pairs.url}#duplicates?order=name")
    expect(listed(page).nth(10)).to_have_text("Ep 10.mp4")
    for words, name in (("Z\u00dcRICH", "Zu\u0308rich.mp4"), ("cafe", "Caf\u00e9.mp4")):
        page.locator("#search").fill(words)
        expect(listed(page)).to_have_text([name])


def test_a_reload_and_back_keep_the_place(page, pairs):
    page.goto(f"{pairs.url}#library?item={pairs.address('Ep+44.mp4')}")
    current = page.locator(".item[aria-current] .name")
    expect(current).to_have_text("Ep 44.mp4")
    page.get_by_role("link", name="Duplicates").click()
    page.locator("[name=order]:visible").select_option("name")
    expect(current).to_have_text("Caf\u00e9.mp4")
    press(page, "jjj")
    expect(on_screen(page).first).to_have_text("Ep 3.mp4")
    page.reload()
    expect(on_screen(page).first).to_have_text("Ep 3.mp4")
    expect(page.locator("[name=order]:visible")).to_have_value("name")
    page.go_back()
    expect(current).to_have_text("Ep 44.mp4")
    expect(current).to_be_in_viewport()
    while page.locator("[data-edge]").count():
        page.evaluate("document.querySelector('[data-edge]')?.scrollIntoView()")
    assert len(set(listed(page).all_text_contents())) == listed(page).count() == 2 * PAIRS


def test_the_list_goes_on_after_failed_requests(page, pairs):
    page.route(re.compile("from="), lambda route: route.abort())
    page.goto(pairs.url)
    page.locator("[data-edge]").scroll_into_view_if_needed()
    expect(page.locator("[data-edge]")).to_contain_text("No answer")
    page.unroute_all()
    button(page, "Try again").click()
    expect(listed(page)).to_have_count(PAIRS)


def test_a_screenshot_opens_its_film_only_if_that_is_sure(page, review):
    frame = footage(2, 8)[190]
    page.goto(review.url)
    drop(page, footage(9, 1)[0])
    expect(page.locator(".warning:visible")).to_contain_text(ONLY_THE_NEAREST)
    expect(page.locator("#list")).not_to_contain_text("at 0:")
    expect(page.locator("video")).to_have_count(0)

    desktop = np.ascontiguousarray(footage(9, 1, size=(480, 270))[0])
    desktop[150:240, 40:200] = frame
    drop(page, desktop)
    button(page, "Crop the picture").click()
    expect(page.locator("#crop")).to_be_visible()
    corners = page.evaluate("""[[40, 150], [200, 240]].map((corner) =>
        new DOMPoint(...corner).matrixTransform(document.querySelector("#crop svg").getScreenCTM())
    ).map(({ x, y }) => [x, y])""")
    page.mouse.move(*corners[0])
    page.mouse.down()
    page.mouse.move(*corners[1])
    page.mouse.up()
    button(page, "Search with this part").click()
    expect(page.locator(".tile").first).to_contain_text(
        re.compile(r"(b\.mp4|\.avi).*at 0:07", re.S)
    )
    expect(page.locator("figure .time")).to_contain_text("0:07")


def test_the_controls_describe_the_results_of_a_colour_search(page, review):
    with Library(review.store) as library:
        hits = [hit.entry.file for hit in library.search(color="#c08040", limit=40)]
        films = library.order_by_color([file.film for file in hits])

    def named(files):
        return [printable(file.path[len(str(review.folder)) + 1 :]) for file in files]

    page.goto(f"{review.url}#library")
    order = page.locator("[name=order]:visible")
    page.locator("#color").fill("#c08040")
    expect(order).to_have_value("nearest")
    expect(page.get_by_label("Search by")).to_be_hidden()
    expect(listed(page)).to_have_text(named(hits))
    page.locator("#search").fill("/a-" if "/" in hits[0].path else "\\a-")
    expect(listed(page)).to_have_text([name for name in named(hits) if name.startswith("a-")])
    expect(order).to_have_value("nearest")

    page.locator("#search").fill("")
    order.select_option("color")
    expect(page.locator("#query")).to_be_hidden()
    expect(listed(page)).to_have_text(named(sorted(hits, key=lambda file: films.index(file.film))))
    page.locator("#color").dispatch_event("click")
    expect(page.locator("#query")).to_contain_text("#c08040")
    expect(listed(page)).to_have_text(named(hits))


def test_a_rescan_of_the_whole_store_finds_new_files_and_shows_troubles(page, scanned, tmp_path):
    films, drive, store = tmp_path / "films", tmp_path / "drive", tmp_path / "store.db"
    for folder, name in ((films, "a-clip.mp4"), (drive, "a-small.mp4")):
        folder.mkdir()
        shutil.copy(scanned[0] / name, folder)
    [odd] = scanned[0].glob("*.avi")
    (films / "broken.avi").write_bytes(odd.read_bytes()[: odd.stat().st_size // 2])
    with Library(store) as library:
        library.scan([films, drive])
    with Review(None, store) as review:
        page.goto(f"{review.url}#library?item={review.address('a-clip')}")
        expect(listed(page)).to_have_text(["a-small.mp4", "a-clip.mp4", "broken.avi"])
        (films / "a-clip.mp4").rename(films / "renamed.mp4")
        shutil.copy(scanned[0] / "b.mp4", films / "new.mp4")
        drive.rename(tmp_path / "unplugged")
        button(page, "Rescan").click()
        expect(page.get_by_role("status")).to_contain_text("2 new, 1 gone, 1 changed")
        expect(listed(page)).to_have_text(["a-small.mp4", "broken.avi", "new.mp4", "renamed.mp4"])
        expect(page.locator(".troubles")).to_have_text(["offline", "damaged", "", ""])
        wait_until(page, lambda: on_screen(page).all_text_contents() == ["renamed.mp4"])
