"""Keep rules, floors, animations, and results in a notebook."""

import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from colorstrip import UsageError
from tests.cleanup.media import film, write


def names(files):
    return sorted(Path(file.path).stem for file in files)


@pytest.mark.parametrize(
    ("rule", "keep"),
    [("smallest", "poor"), ("largest", "best"), ("oldest", "middling"), ("newest", "poor")],
)
def test_a_rule_chooses_among_plain_copies_and_a_version_stays(library, videos, put, rule, keep):
    for day, quality in enumerate(("middling", "best", "poor"), 1):
        os.utime(put(f"{quality}.mp4", quality), (day * 1e5, day * 1e5))
    titled = write(videos / "titled.mp4", film(1, (96, 54), 10), 27, 10, tags={"title": "Ad"})
    os.utime(titled, (1.5e5, 1.5e5))
    plan = library.resolve(videos, keep=rule)
    assert names({move.keep.file for move in plan.moves}) == [keep]
    assert names(move.file for move in plan.moves) == sorted({"best", "middling", "poor"} - {keep})
    assert names(stay.file for stay in plan.stays) == ["titled"]


def test_a_floor_leaves_files_out_and_forgets_nothing(library, videos, pair):
    _, poor = pair
    library.mark_keep(poor)
    for floor in ({"min_size": poor.stat().st_size + 1}, {"min_duration": 7}):
        assert library.report(videos, **floor).groups == []
        assert library.resolve(videos, **floor).moves == []
    assert library.scan(videos).fingerprinted == 0
    assert library.report(videos).groups[0].keep.file.path == str(poor)
    assert library.report(videos, min_size="0.001M", min_duration=5.5).groups


@pytest.mark.parametrize("floor", [{"min_size": "1 MB"}, {"min_duration": 7}])
def test_a_new_file_under_the_floor_is_not_decoded(library, put, floor):
    scanned = library.scan(put("ad.mp4"), **floor)
    assert (scanned.fingerprinted, scanned.left_out) == (0, 1)


@pytest.mark.parametrize(
    "bad", [{"min_size": "big"}, {"min_size": -1}, {"min_duration": float("nan")}, {"keep": "x"}]
)
def test_a_senseless_rule_is_refused(library, videos, bad):
    with pytest.raises(UsageError):
        library.report(videos, **bad)


@pytest.mark.parametrize("suffix", ["gif", "webp", "png"])
def test_an_animation_is_a_video_and_a_still_picture_is_not(library, videos, put, suffix):
    first, *rest = map(Image.fromarray, film(1, (96, 54), 10))
    first.save(path := videos / f"moving.{suffix}", save_all=True, append_images=rest, duration=100)
    shutil.copy(path, videos / f"twin.{suffix}")
    for name in ("still", "still-twin"):
        first.save(videos / f"{name}.{suffix}")
    report = library.report(videos)
    assert report.errors == []
    [group] = report.groups
    assert names(entry.file for entry in group.entries) == ["moving", "twin"]
    assert group.keep.facts.duration == pytest.approx(6, abs=0.15)
    put("source.mp4")
    assert len(library.report(videos).groups[0].entries) == 3
    assert names(move.file for move in library.resolve().moves) == ["twin"]


def test_results_show_as_short_tables_and_go_into_pandas(library, videos, put):
    best = put("&b;best.mp4" if os.name == "nt" else "<b>best.mp4")
    put("poor.mp4", "poor")
    report = library.report(videos)
    assert len(repr(report)) < 100 and len(repr(report.groups[0].copies)) < 1000
    for result in (
        report,
        library.find(best),
        library.files(),
        library.versions(best),
        library.search(color="red"),
    ):
        table = result._repr_html_()
        assert "data:image/jpeg" in table and "<b>" not in table
        assert str(videos / "poor.mp4") in pd.DataFrame(result.rows()).path.tolist()
    assert pickle.loads(pickle.dumps(report)) == report


@pytest.mark.parametrize("form", [Image.fromarray, np.asarray, lambda pixels: pixels / 255])
def test_search_takes_an_image_or_an_array(library, videos, put, form):
    put("other.mp4", seed=2)
    library.scan([put("ad.mp4"), videos])
    hit = library.search(form(film(1, (96, 54), 10)[30]))[0]
    assert names([hit.entry.file]) == ["ad"] and hit.time == pytest.approx(3, abs=0.5)
