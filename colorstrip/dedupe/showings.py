"""Which film gets a stretch of a recording that several fit, as an advert and its cut-down do."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from colorstrip.align.leads import SHORTEST_LONG
from colorstrip.align.segments import merge, reverse, total, within
from colorstrip.results import Entry, Match, Showing

SAME_LINE = 1.0  # seconds by which two pieces of one showing may be out of step
WHOLE_BONUS = 0.15  # a film that is shown whole beats a longer one that explains as much
RECORDING = 5.0  # times as long as a film that it shows
CLEARLY_BETTER = 1.03  # times the worth; two versions of one advert both get the showing
TAKEN = 0.8  # share of a showing that a better one explains


def runs_of_showings(showings: Iterable[Showing]) -> list[list[Showing]]:
    """Of one film: showings that follow one another, and repeat nothing, as a cut-down's do."""
    runs: list[list[Showing]] = []
    for showing in sorted(showings, key=lambda each: each.at):
        follows = bool(runs) and abs(showing.at[0] - runs[-1][-1].at[1]) <= SAME_LINE
        if (
            follows
            and total(within((each.source for each in runs[-1]), showing.source)) < SAME_LINE
        ):
            runs[-1].append(showing)
        else:
            runs.append([showing])
    return runs


def worth(run: Sequence[Showing]) -> float:
    """How well a run explains its stretch of the recording."""
    shown = total(each.at for each in run)
    return shown * (1 + WHOLE_BONUS * min(shown / seconds_of(run[0].entry), 1))


def seconds_of(entry: Entry) -> float:
    assert entry.facts
    return entry.facts.duration


def best_explained(matches: Sequence[Match], rivals: Sequence[Match] = ()) -> list[Match]:
    """The matches, less the showings in a recording that another film explains better."""
    runs: dict[str, list[list[Showing]]] = defaultdict(list)
    for match in (*matches, *rivals):
        if shown := _in_recording(match):
            runs[shown.recording] += shown.runs
    kept = []
    for match in matches:
        if shown := _in_recording(match):
            lost = {
                each.at
                for run in shown.runs
                if _is_beaten(run, runs[shown.recording])
                for each in run
            }
            side = "a" if match.a.file.film == shown.recording else "b"
            match = replace(
                match, segments=[s for s in match.segments if getattr(s, side) not in lost]
            )
        kept += [match] * bool(match.segments or not shown)
    return kept


class _Shown(NamedTuple):
    recording: str  # its film
    runs: list[list[Showing]]


def _in_recording(match: Match) -> _Shown | None:
    if match.relation not in ("clip", "overlap"):
        return None
    long, short, segments = match.a, match.b, match.segments
    if seconds_of(long) < seconds_of(short):
        long, short, segments = short, long, reverse(segments)
    if seconds_of(long) < max(RECORDING * seconds_of(short), SHORTEST_LONG):
        return None
    showings = (Showing(each.a, short, each.b, each.evidence.confidence) for each in segments)
    return _Shown(long.file.film, runs_of_showings(showings))


def _is_beaten(run: list[Showing], others: list[list[Showing]]) -> bool:
    spans, own = merge(each.at for each in run), worth(run)
    return any(
        other[0].at[0] < spans[-1][1]
        and other[-1].at[1] > spans[0][0]
        and worth(other) > CLEARLY_BETTER * own
        and sum(total(within(spans, each.at)) for each in other) >= TAKEN * total(spans)
        for other in others
    )
