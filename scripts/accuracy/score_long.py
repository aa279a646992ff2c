"""Score a `colorstrip report --format json` file against the truth from make-long."""

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scripts.accuracy.score_library import TWO_FRAMES

Json = dict[str, Any]
SLACK = 1.0  # seconds by which a place may be off
RATE = 25


def places(report: Json, short: str, long: str) -> list[float]:
    """Where in `long` the file `short` would begin, by each segment that joins them."""
    found = []
    for match in report["matches"]:
        sides = {Path(match[side]).name: side for side in "ab"}
        if sides.keys() == {short, long}:
            found += [s[sides[long]][0] - s[sides[short]][0] for s in match["segments"]]
    return found


def true_ends(truth: Json, long: str, other: str) -> list[float]:
    """The times in the master or the recording at which a range shared with `other` may end."""
    airings, aired = truth["airings"], [0.0]
    for airing in airings:
        aired.append(aired[-1] + airing["seconds"])
    breaks = [airing["at"] - before for airing, before in zip(airings, aired, strict=False)]
    if other.startswith("advert"):
        return [a["at"] + end for a in airings if a["advert"] == other for end in (0, a["seconds"])]
    if other not in truth["excerpts"]:
        return [0, *breaks]
    start = math.ceil(truth["excerpts"][other]["at"] * RATE - 1e-6) / RATE
    ends = [start, start + truth["excerpts"][other]["seconds"]]
    if long == "master.mkv":
        return ends
    ends += [time for time in breaks if ends[0] < time < ends[1]]
    return [t + aired[sum(b < t + side for b in breaks)] for t in ends for side in (-0.01, 0.01)]


def end_errors(truth: Json, report: Json) -> Iterator[float]:
    """Of the ranges in the master and the recording. Their very last end is no test."""
    for match in report["matches"]:
        sides = {Path(match[side]).name: side for side in "ab"}
        if long := next((name for name in ("master.mkv", "recording.ts") if name in sides), None):
            [other] = sides.keys() - {long}
            ends = sorted(end for segment in match["segments"] for end in segment[sides[long]])
            for end in ends[:-1] if other == "recording.ts" else ends:
                yield min(
                    (abs(end - true) for true in true_ends(truth, long, other)), default=math.inf
                )


def score(truth: Json, report: Json) -> Json:
    groups = [
        [Path(p).name for p in [g["keep"], *(c["path"] for c in g["copies"])]]
        for g in report["groups"]
    ]
    film = next((group for group in groups if "master.mkv" in group), ["master.mkv"])
    linked = [
        {Path(m[side]).name for side in "ab"}
        for m in report["matches"]
        if m["relation"] != "family"
    ]
    holders = {*film, "recording.ts", *truth["rips"]}
    airings = truth["airings"]
    heard = [
        a
        for a in airings
        if any(abs(at - a["at"]) <= SLACK for at in places(report, a["advert"], "recording.ts"))
    ]
    invented = [
        (advert, at)
        for advert in {a["advert"] for a in airings}
        for at in places(report, advert, "recording.ts")
        if not any(a["advert"] == advert and abs(at - a["at"]) <= a["seconds"] for a in airings)
    ]
    excerpts: dict[int, list[bool]] = {}
    for name, excerpt in truth["excerpts"].items():
        excerpts.setdefault(excerpt["seconds"], []).append(
            any(name in pair and pair & holders for pair in linked)
        )
    errors = list(end_errors(truth, report))
    return {
        "rips_grouped": sum(rip in film for rip in truth["rips"]) / len(truth["rips"]),
        "rips_apart": [rip for rip in truth["rips"] if rip not in film],
        "keep": film[0],
        # The master holds every frame of every rip.
        "false_differences": sum(
            difference["kind"] == "footage"
            for group in report["groups"]
            for copy in group["copies"]
            if Path(copy["path"]).name in film
            for difference in copy["differences"]
        ),
        "airings_found": len(heard) / len(airings),
        "airings_invented": len(invented),
        "excerpts_found": {seconds: sum(found) / len(found) for seconds, found in excerpts.items()},
        "ends_within_two_frames": sum(error <= TWO_FRAMES for error in errors) / (len(errors) or 1),
    }


if __name__ == "__main__":
    print(
        json.dumps(score(*(json.loads(Path(name).read_text()) for name in sys.argv[1:3])), indent=1)
    )
