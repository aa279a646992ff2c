"""Check how often each confidence is right on some libraries, or fit the weights to them.

Each LIBRARY holds a scan of its videos as `store.db`. Each original is compared with the files made
from it, also with one side or both thinned to key-frame spacing, and two stretches of each film are
compared as two takes. The best stretch of each pair is an example; the fit also uses the others.
"""

import argparse
import json
import random
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from colorstrip.align import weights
from colorstrip.align.compare import compare
from colorstrip.align.confidence import features, weigh
from colorstrip.align.footage import Footage
from colorstrip.fingerprint.packing import unpack_track
from colorstrip.runtime.cores import one_thread
from colorstrip.store import open_store
from scripts.accuracy import fitting

BANDS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1.001)
OTHER_STRETCH = 0.2  # the weight in the fit of a stretch that is not the best of its pair
KEY_GAPS = (1.0, 2.0, 5.0, 5.0)
TAKE_EDITS = {
    "original",
    "shrink",
    "codec",
    "grade",
    "bars",
    "crop",
    "overlay",
    "hard-crop",
    "page",
    "turned",
    "split",
}


def part(track, start=0.0, end=1.0, gap=0.0):
    """A share of a track's running time, with samples at least `gap` apart."""
    kept = []
    for index, time in enumerate(track.times):
        wanted = start * track.duration <= time < end * track.duration
        if wanted and (not kept or time - track.times[kept[-1]] >= gap - 0.1):
            kept.append(index)
    begins = track.times[kept[0]]
    duration = end * track.duration - begins
    return Footage(track.with_samples(np.array(kept), track.times[kept] - begins, duration))


def weighed(a, b):
    """The evidence of each stretch, best first, whether it was kept or not."""
    found = compare(a, b)
    return sorted(found.segments or found.rejected, key=lambda s: -s.evidence.confidence)


def pairs(truth, tracks):
    """Two films, and whether they share footage."""
    chance = random.Random(0)
    by_source = defaultdict(list)
    for name, video in sorted(truth.items()):
        if video["edit"] != "feature":
            for source in sorted({span[0] for span in video["spans"]} - {"ident"}):
                by_source[source].append(name)
    for names in by_source.values():
        for original in (name for name in names if truth[name]["edit"] == "original"):
            whole = unpack_track(tracks[original])
            for name in names:
                yield from pairs_with(
                    whole, unpack_track(tracks[name]), truth[name]["edit"], chance
                )


def pairs_with(whole, track, edit, chance):
    if edit != "original":
        yield part(whole), part(track), True
    if edit in {"trim", "clip", "half", "reel", "repost", "ident"}:
        yield part(whole, gap=chance.choice(KEY_GAPS)), part(track), True
        yield part(whole, gap=1.0), part(track, gap=1.0), True
    if edit in {"shrink", "codec", "bars", "grade", "trim"} and track.duration > 12:
        start = chance.uniform(0, 1 - 10 / track.duration)
        yield part(whole, gap=5.0), part(track, start, start + 10 / track.duration), True
    if edit in TAKE_EDITS:
        for gaps in (*[(0.0, 0.0)] * 3, (chance.choice(KEY_GAPS), 0.0), (1.0, 1.0)):
            cut = chance.uniform(0.25, 0.75)
            yield part(whole, 0, cut - 0.04, gaps[0]), part(track, cut + 0.04, 1, gaps[1]), False


def load(library):
    """(evidence, whether it is right, whether it is the best of its pair)"""
    store = open_store(library / "store.db")
    names = {file.film: Path(file.path).name for file in store.files()}
    tracks = {names[id]: film.track for id, film in store.films(names).items()}
    with one_thread():
        for a, b, right in pairs(json.loads((library / "truth.json").read_text()), tracks):
            for rank, segment in enumerate(weighed(a, b)):
                # Of a true pair, only the best stretch is sure to be on the right line.
                if not (rank and right):
                    yield segment.evidence, right, rank == 0


def show_bands(confidences, right):
    print("| Confidence | Pairs | Share footage |\n|---|---|---|")
    for low, high in pairwise(BANDS):
        inside = right[(confidences >= low) & (confidences < high)]
        share = f"{inside.mean():.1%}" if len(inside) else ""
        print(f"| {low:g} to {min(high, 1):g} | {len(inside)} | {share} |")


def fit(examples):
    for model in ("dense", "sparse"):
        evidence, right, best = zip(
            *(each for each in examples if each[0].sparse == (model == "sparse")), strict=True
        )
        fitting.refit(
            weights,
            model,
            list(map(features, evidence)),
            np.array(right),
            np.where(best, 1, OTHER_STRETCH),
        )
    fitting.save(weights)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, nargs="+")
    parser.add_argument("--fit", action="store_true", help="rewrite the weights first")
    args = parser.parse_args()
    examples = [example for library in args.library for example in load(library)]
    if args.fit:
        fit(examples)
    best = [(weigh(evidence).confidence, right) for evidence, right, is_best in examples if is_best]
    show_bands(*map(np.array, zip(*best, strict=True)))
