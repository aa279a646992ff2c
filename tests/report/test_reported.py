import random

import pytest

from colorstrip.report.reported import mark_reported, unreported
from colorstrip.results import Match, Problem
from colorstrip.store import open_store
from tests.report.findings import entry, report

A, B, C, D = (entry(f"/v/{name}.mp4", inode=name) for name in "abcd")


@pytest.fixture
def night(tmp_path):
    """Tells a report, and gives what was news in it."""
    store = open_store(tmp_path / "store.db")

    def tell(findings):
        news = unreported(store, findings)
        assert unreported(store, findings) == news  # looking is not telling
        mark_reported(store, news)
        return news

    yield tell
    store.close()


def test_only_the_new_copy_of_a_group_is_told(night):
    assert night(report([A, B])) == report([A, B])
    assert night(report([A, B, C])) == report([A, C])
    assert night(report([A, B, C])) == report()


def test_choosing_another_keep_is_no_news(night):
    night(report([A, B, C]))
    assert night(report([B, A, C])) == report()


def test_a_new_keep_is_told_with_all_its_copies(night):
    night(report([A, B]))
    assert night(report([C, A, B])) == report([C, A, B])
    assert night(report([C, A, B])) == report()


def test_two_groups_that_join_are_news(night):
    night(report([A, B], [C, D]))
    assert night(report([A, B, C, D])) == report([A, C, D])


def test_a_renamed_copy_is_no_news_but_a_fresh_one_of_the_same_bytes_is(night):
    night(report([A, B]))
    assert night(report([A, entry("/w/b.mp4", B.file.film, inode="b")])) == report()
    fresh = entry("/w/again.mp4", B.file.film, inode="z")
    assert night(report([A, fresh])) == report([A, fresh])


def test_matches_and_errors_are_told_once(night):
    clip, problem = Match(A, B, "clip", 0.9, []), Problem("/v/x\udcff.mp4", "it is empty")
    first = report(matches=[clip], errors=[problem])
    assert night(first) == first
    other = Match(A, C, "clip", 0.9, [])
    assert night(report(matches=[clip, other], errors=[problem])) == report(matches=[other])


@pytest.mark.parametrize("seed", range(5))
def test_a_growing_library_is_news_exactly_where_it_grew(night, seed):
    rng = random.Random(seed)
    groups = [[entry(f"/v/{n}.mov")] for n in range(4)]
    for step in range(12):
        grown, added = rng.choice(groups), entry(f"/v/copy-{step}.mp4")
        for group in groups:
            rng.shuffle(group)
        grown.append(added)
        findings = report(*(group for group in groups if len(group) > 1))
        assert night(findings) == report([grown[0], added])
