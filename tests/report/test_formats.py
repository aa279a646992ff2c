import csv
import io
import json
import os
from html.parser import HTMLParser

import pytest

from colorstrip.report import page, words
from colorstrip.report.cards import make_cards
from colorstrip.report.document import report_document
from colorstrip.report.table import COLUMNS, report_rows, write_csv
from colorstrip.report.text import report_lines
from colorstrip.results import Match, Problem
from colorstrip.store import open_store
from tests.report.findings import ODD_NAMES, entry, one_of_everything, report, segment
from tests.store.records import make_film


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def store(tmp_path):
    opened = open_store(tmp_path / "store.db")
    yield opened
    opened.close()


def rows_of(findings):
    write_csv(written := io.BytesIO(), COLUMNS, report_rows(findings))
    return list(csv.DictReader(io.StringIO(written.getvalue().decode("utf-8-sig"))))


def odd_report():
    entries = [entry(f"/v/{name}", film=f"{index:02x}") for index, name in enumerate(ODD_NAMES)]
    return report(entries, errors=[Problem(f"/v/{name}", name) for name in ODD_NAMES])


def test_json_has_the_fixed_keys():
    document = json.loads(json.dumps(report_document(one_of_everything())))
    assert document["schema"] == 1
    [group], [match] = document["groups"], document["matches"]
    assert (group["keep"], group["reason"]) == ("/v/ad.mov", "most detail")
    assert group["reclaimable_bytes"] == 1_000_000
    web, french = group["copies"]
    assert (web["path"], web["relation"], web["confidence"]) == ("/v/ad-web.mp4", "duplicate", 0.99)
    assert web["differences"] == [] and not {"host", "id", "offline"} & web.keys()
    assert french["differences"] == [{"kind": "footage", "at": [27.0, 30.0]}, {"kind": "sound"}]
    assert (french["host"], french["id"], french["offline"]) == ("nas", "A-17", True)
    assert (match["a"], match["b"], match["relation"]) == ("/v/reel.mp4", "/v/ad.mov", "overlap")
    [shared] = match["segments"]
    assert (shared["a"], shared["b"]) == ([41.0, 49.5], [3.0, 11.5])
    assert shared["evidence"]["motion"] == 0.98
    assert document["coverage"] == [
        {"path": "/v/reel.mp4", "share": 0.085, "found_nowhere_else": [[0, 41], [49.5, 100]]}
    ]
    assert document["errors"] == [
        {"path": "/v/cut-short.mp4", "reason": "the MP4 index is missing"}
    ]


def test_text_says_what_to_keep_and_what_differs():
    text = "\n".join(report_lines(one_of_everything()))
    assert "keep            /v/ad.mov" in text and "most detail" in text
    assert "nas:/v/ad-fr.mp4 [A-17] (offline)" in text
    assert "has its own footage at 0:27.0-0:30.0, sound" in text
    assert "a 0:41.0-0:49.5 = b 0:03.0-0:11.5" in text
    assert text.endswith("to reclaim (1.0 MB of it not yet checked); 1 overlap; 1 file not read.")


def test_csv_has_a_row_for_each_finding():
    rows = rows_of(one_of_everything())
    assert [(row["relation"], row["path"], row["other"]) for row in rows] == [
        ("keep", "/v/ad.mov", ""),
        ("duplicate", "/v/ad-web.mp4", "/v/ad.mov"),
        ("duplicate", "/v/ad-fr.mp4", "/v/ad.mov"),
        ("overlap", "/v/ad.mov", "/v/reel.mp4"),
        ("coverage", "/v/reel.mp4", ""),
        ("error", "/v/cut-short.mp4", ""),
    ]
    assert [row["reclaimable_bytes"] for row in rows[1:3]] == ["1000000", "0"]
    assert (rows[3]["ranges"], rows[3]["other_ranges"]) == ("0:03.0-0:11.5", "0:41.0-0:49.5")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_no_csv_cell_is_a_formula(text):
    keep = entry("/v/a.mp4", catalogue_id=text, host=text)
    rows = rows_of(report([keep, entry("/v/b.mp4")], errors=[Problem(text, text)]))
    cells = [cell for row in rows for cell in row.values()]
    assert sum(text.strip() in cell for cell in cells) >= 6
    assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)


def test_odd_names_stay_one_csv_cell():
    paths = [row["path"] for row in rows_of(odd_report())]
    assert paths == [words.printable(f"/v/{name}") for name in ODD_NAMES] * 2
    assert paths[0] == r"/v/caf\udcff.mp4"


def test_odd_names_come_back_whole_from_json():
    [group] = json.loads(json.dumps(report_document(odd_report())).encode())["groups"]
    assert os.fsencode(group["keep"]) == os.fsencode("/v/caf\udcff.mp4")
    assert [copy["path"] for copy in group["copies"]] == [f"/v/{n}" for n in ODD_NAMES[1:]]


@pytest.mark.parametrize("pictured_rows", [100, 0])
def test_odd_names_stay_text_in_html(store, monkeypatch, pictured_rows):
    monkeypatch.setattr(page, "PICTURED_ROWS", pictured_rows)
    parsed = Parsed(page.report_html(store, odd_report()).encode().decode())
    assert all(parsed.text.count(words.printable(name)) >= 3 for name in ODD_NAMES)
    assert not [tag for tag, attributes in parsed.tags if "onerror" in attributes]


def test_html_holds_its_pictures_and_loads_nothing(store):
    findings = one_of_everything()
    store.put_films([make_film(1, id=findings.groups[0].keep.file.film)])
    parsed = Parsed(page.report_html(store, findings))
    links = [
        value for _, each in parsed.tags for key, value in each.items() if key in ("src", "href")
    ]
    assert {link.split(";")[0] for link in links if not link.startswith("#")} == {
        "data:image/jpeg",
        "data:image/png",
    }
    assert "script" not in dict(parsed.tags) and "url(" not in parsed.text
    assert "0:03.0-0:11.5 is at 0:41.0-0:49.5" in parsed.text


def test_a_large_html_report_pictures_some_and_lists_all(store, monkeypatch):
    monkeypatch.setattr(page, "PICTURED_ROWS", 10)
    groups = [[entry(f"/v/{n}.mov"), entry(f"/v/{n}-copy.mp4")] for n in range(300)]
    parsed = Parsed(page.report_html(store, report(*groups)))
    assert sum(tag == "article" for tag, _ in parsed.tags) == 5
    assert all(f"{n}-copy.mp4" in parsed.text for n in range(300))


def test_lanes_line_up_shared_footage():
    short, long = entry("/v/short.mp4", seconds=40), entry("/v/long.mp4", seconds=80)
    overlap = Match(short, long, "overlap", 0.9, [segment((30, 40), (10, 20))])
    [card] = make_cards(report(matches=[overlap]))
    assert [row.entry for row in card.rows] == [long, short]
    head, other = card.lanes()
    assert (head.strip, other.strip) == ((20, 80), (0, 40))
    assert head.shared == other.shared == [(30, 10)]


@pytest.mark.parametrize(
    ("said", "wanted"),
    [
        (words.size(999), "999 B"),
        (words.size(999_960), "1.0 MB"),
        (words.clock(59.96), "1:00.0"),
        (words.clock(3723), "1:02:03.0"),
        (words.percent(0.999), "99%"),
        (words.percent(0.29), "29%"),
        (words.printable("é\x1b\udcff"), r"é\x1b\udcff"),
    ],
)
def test_words(said, wanted):
    assert said == wanted
