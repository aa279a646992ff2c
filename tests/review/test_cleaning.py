import json
import re
import shutil

from playwright.sync_api import expect

from tests.review.browser import button, listed, on_screen, press
from tests.review.running import Review


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def digest_shown(review):
    return re.search(r'data-digest="(\w+)"', review.ask("plan")[2].decode())[1]


def test_from_an_untidy_folder_to_a_clean_one_and_back(page, scanned, tmp_path, store_location):
    folder = tmp_path.resolve()
    for name in ("a.mp4", "a-small.mp4", "a-patched.mp4"):
        shutil.copy2(scanned[0] / name, folder)
    shutil.copy(folder / "a.mp4", folder / "a again.mp4")
    untidy = contents(folder)
    with Review(folder, store_location) as review:
        page.goto(f"{review.url}#plan")
        expect(page.locator(".line.moves .name bdi")).to_have_text(["a again.mp4", "a-small.mp4"])
        expect(page.locator(".line.stays")).to_contain_text("has a patch of picture")
        button(page, "Add overlay").click()
        expect(page.locator(".line.moves")).to_have_count(3)
        page.get_by_label("has a patch of picture").uncheck()

        page.locator(".line.stays").get_by_role("link", name="Look").click()
        expect(on_screen(page)).to_have_text(["a.mp4", "a-patched.mp4"])
        press(page, "2ug")
        page.get_by_role("link", name="Clean up").click()
        expect(page.locator(".line.moves", has_text="a-patched")).to_contain_text(
            "you discarded it"
        )
        button(page, "Move 3 files").click()
        button(page, "Move them").dblclick()
        expect(page.locator("#outcome")).to_contain_text("Moved 3 files")
        assert contents(folder) == {"a.mp4": untidy["a.mp4"]}
        expect(page.locator("#plan h2")).to_have_text("Nothing to move")
        expect(page.locator("[data-count=duplicates]")).to_have_text("0")

        button(page, "Put back").click()
        expect(page.locator("#outcome")).to_contain_text("Put back 3 files")
        assert contents(folder) == untidy
        page.get_by_role("link", name="Duplicates").click()
        expect(listed(page)).to_have_text(["a.mp4"])


def test_nothing_moves_without_the_token_or_from_another_origin(pairs):
    before, approved = contents(pairs.folder), json.dumps({"digest": digest_shown(pairs)})
    for path, origin in (
        ("/apply", pairs.origin),
        (f"/{pairs.token[:-1]}/apply", pairs.origin),
        ("apply", "http://films.example"),
        ("apply", f"http://127.0.0.1:{pairs.port + 1}"),
    ):
        assert pairs.ask(path, "POST", approved, Origin=origin)[0] == 403
    assert pairs.ask("apply", "POST", approved)[0] == 403
    assert pairs.ask("apply")[0] == 405
    pairs.finish("rescan")  # it waits its turn behind any move
    assert contents(pairs.folder) == before


def test_nothing_moves_once_the_files_have_changed_under_a_plan(pairs):
    before, digest = contents(pairs.folder), digest_shown(pairs)
    unseen = shutil.copy(pairs.folder / "Ep 1.mp4", pairs.folder / "unseen.mp4")
    status, message = pairs.finish("apply", {"digest": digest})
    unseen.unlink()
    assert status == 422 and b"plan has changed" in message
    assert contents(pairs.folder) == before


def test_nothing_moves_once_another_tab_has_decided_otherwise(page, pairs):
    before = contents(pairs.folder)
    page.goto(f"{pairs.url}#plan?q=cafe")
    expect(page.locator(".line .name bdi")).to_have_text(["Caf\u00e9 copy.mp4"])
    button(page, "Move 46 files").click()
    pairs.post("decisions", {"action": "keep", "file": pairs.address("cafe+copy")})
    expect(page.locator("#outdated")).to_be_visible()
    button(page, "Move them").click()
    expect(page.locator("#outcome")).to_contain_text("The plan has changed")
    assert contents(pairs.folder) == before
    expect(page.locator(".line .name bdi")).to_have_text(["Caf\u00e9.mp4"])


def test_what_the_settings_keep_from_resolve_stays_on_the_page(scanned, tmp_path, monkeypatch):
    (folder := tmp_path / "films").mkdir()
    for name in ("a.mp4", "a-spare.mp4", "a-again.mp4"):
        shutil.copy2(scanned[0] / "a.mp4", folder / name)
    shutil.copy(scanned[0] / "a-small.mp4", folder)
    (tmp_path / "config.toml").write_text('[resolve]\nidentical-only = true\nexclude = ["*spare*"]')
    monkeypatch.setenv("COLORSTRIP_CONFIG", str(tmp_path / "config.toml"))
    with Review(folder, tmp_path / "store.db") as review:
        assert review.finish("apply", {"digest": digest_shown(review)})[0] == 200
    assert sorted(contents(folder)) == ["a-small.mp4", "a-spare.mp4", "a.mp4"]
