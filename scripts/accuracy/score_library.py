"""Score a `colorstrip report --format json` file against a library's truth.json.

Two files count as linked when they are in one group, or when a `clip` or
`overlap` match joins their groups. `family` matches link nothing.
"""

import argparse
import itertools
import json
import math
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Pair = frozenset[str]

TWO_FRAMES = 0.085  # seconds, at 25 frames a second; times are rounded


def shared_ranges(a: Json, b: Json) -> Iterator[tuple[float, float, float, float]]:
    """Yield (start in a, end in a, start in b, end in b) for footage that both files show."""

    def place(span: list[Any], second: float) -> float:
        _, start, end, here, there = span
        return float(here + (second - start) * (there - here) / (end - start))

    for x, y in itertools.product(a["spans"], b["spans"]):
        start, end = max(x[1], y[1]), min(x[2], y[2])
        if x[0] == y[0] and end > start:
            yield place(x, start), place(x, end), place(y, start), place(y, end)


def shares(a: Json, b: Json) -> list[float]:
    """How much of each file the other also shows, the ident aside; the smaller share first."""
    a, b = ({"spans": [s for s in v["spans"] if s[0] != "ident"]} for v in (a, b))
    ranges = list(shared_ranges(a, b))
    in_a = sum(r[1] - r[0] for r in ranges) / sum(s[4] - s[3] for s in a["spans"])
    in_b = sum(r[3] - r[2] for r in ranges) / sum(s[4] - s[3] for s in b["spans"])
    return sorted((in_a, in_b))


def same_source(a: Json, b: Json) -> bool:
    return bool({s[0] for s in a["spans"]} & {s[0] for s in b["spans"]} - {"ident"})


def wanted(truth: Json) -> dict[str, list[Pair]]:
    """The pairs to find, by edit: each original with every file made from it."""
    pairs = defaultdict(list)
    originals = {v["spans"][0][0]: name for name, v in truth.items() if v["edit"] == "original"}
    for name, video in truth.items():
        if video["edit"] != "original":
            for footage in sorted({s[0] for s in video["spans"]} & originals.keys()):
                pairs[video["edit"]].append(frozenset((name, originals[footage])))
    return dict(pairs)


def read_claims(report: Json) -> tuple[set[Pair], list[set[Pair]]]:
    """Return the pairs in one group, and for each match the pairs that it links."""
    members: dict[str, list[str]] = {}
    grouped: set[Pair] = set()
    for group in report["groups"]:
        names = [Path(p).name for p in [group["keep"], *(c["path"] for c in group["copies"])]]
        members.update(dict.fromkeys(names, names))
        grouped.update(map(frozenset, itertools.combinations(names, 2)))
    claims = []
    for match in report["matches"]:
        if match["relation"] in {"clip", "overlap"}:
            sides = [members.get(name, [name]) for name in (Path(match[s]).name for s in "ab")]
            claims.append({frozenset(p) for p in itertools.product(*sides) if p[0] != p[1]})
    return grouped, claims


def read_links(report: Json) -> tuple[set[Pair], set[Pair]]:
    """Return the pairs in one group, and all linked pairs."""
    grouped, claims = read_claims(report)
    return grouped, grouped.union(*claims)


def false_links(truth: Json, report: Json) -> set[Pair]:
    """Links between different sources, and those of a claim with no shared frame behind it."""
    grouped, claims = read_claims(report)
    false: set[Pair] = set()
    for claim in [*claims, *({pair} for pair in grouped)]:
        founded = any(shares(*(truth[n] for n in pair))[1] > 0 for pair in claim)
        false |= {p for p in claim if not (founded and same_source(*(truth[n] for n in p)))}
    return false


def judge_matches(truth: Json, report: Json) -> tuple[list[list[float]], list[bool]]:
    """For matches with one true range: the error at each end, and if the relation is right."""
    errors, named = [], []
    for match in report["matches"]:
        a, b = (truth[Path(match[side]).name] for side in "ab")
        ranges = list(shared_ranges(a, b))
        if match["relation"] == "family" or len(ranges) != 1:
            continue
        found = [
            pick((segment[side][end] for segment in match["segments"]), default=math.inf)
            for side in "ab"
            for end, pick in enumerate((min, max))
        ]
        errors.append([abs(x - y) for x, y in zip(found, ranges[0], strict=True)])
        share = shares(a, b)[1]
        if not 0.7 < share < 0.9:  # near the 80% line either word will do
            named.append(match["relation"] == ("clip" if share >= 0.9 else "overlap"))
    return errors, named


def score(truth: Json, report: Json) -> Json:
    grouped, linked = read_links(report)
    by_edit = wanted(truth)
    recall = {
        edit: sum(p in linked for p in pairs) / len(pairs)
        for edit, pairs in sorted(by_edit.items())
    }
    ordinary = {edit: v for edit, v in recall.items() if not edit.startswith("hard")}
    copies = [
        p for edit in ordinary for p in by_edit[edit] if shares(*(truth[n] for n in p))[0] >= 0.85
    ]
    false = false_links(truth, report)
    by_match, named = judge_matches(truth, report)
    errors, ends = sorted(map(max, by_match)), [end for each in by_match for end in each]
    return {
        "recall": statistics.mean(ordinary.values()),
        "worst_edit_recall": min(ordinary.values()),
        "hard_recall": statistics.mean(v for edit, v in recall.items() if edit not in ordinary),
        "recall_by_edit": recall,
        "copies_grouped": sum(p in grouped for p in copies) / len(copies),
        "link_precision": 1 - len(false) / max(len(linked), 1),
        "relations_right": statistics.mean(named) if named else None,
        "boundary_error_median": errors[len(errors) // 2] if errors else None,
        "boundary_error_p90": errors[len(errors) * 9 // 10] if errors else None,
        "ends_within_two_frames": statistics.mean(end <= TWO_FRAMES for end in ends or [math.inf]),
        "wrong_duplicates": [sorted(p) for p in grouped if shares(*(truth[n] for n in p))[0] < 0.5],
        "halves_linked": [sorted(p) for p in false if all(truth[n]["edit"] == "half" for n in p)],
        "false_links": [sorted(p) for p in false],
        "missed": [sorted(p) for pairs in by_edit.values() for p in pairs if p not in linked],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth", type=Path)
    parser.add_argument("report", type=Path)
    parser.add_argument("--verbose", action="store_true", help="list the pairs, not their count")
    args = parser.parse_args()
    result = score(json.loads(args.truth.read_text()), json.loads(args.report.read_text()))
    if not args.verbose:
        result = {key: len(v) if isinstance(v, list) else v for key, v in result.items()}
    print(json.dumps(result, indent=1))
