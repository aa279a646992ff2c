"""Fit the weights that tell which outlines in a frame are panes, to libraries of reposts.

Each LIBRARY is from make-reposts, with a scan of its videos as `store.db`. An outline is right if
it shows the repost's source about as well as any does, and better than the whole frame.
Fingerprints change with these weights.
"""

import argparse
import json
from pathlib import Path
from unittest.mock import patch

import numpy as np

from colorstrip.align.footage import Footage
from colorstrip.fingerprint import builder, panes, weights
from colorstrip.fingerprint.descriptor import WHOLE, describe, reorient
from colorstrip.fingerprint.packing import unpack_track
from colorstrip.fingerprint.track import SIDE
from colorstrip.scan.decode import fingerprint_video
from colorstrip.store import open_store
from scripts.accuracy import fitting

EDITS = {"original", "stickers", "page", "on-video", "split", "turned", "slanted", "meme"}
SHOWS_IT, NEAR_THE_BEST = 0.85, 0.03  # cosines
RIGHT_WEIGHT = 2.0  # a missed pane loses a match, and a needless one only costs room


def given_to_the_pane_finder(path):
    with patch.object(builder, "cut_panes", return_value=()) as spy:
        fingerprint_video(path, "")
    return spy.call_args.args


def outlines(details, track, source, has_other_footage):
    """The signs of each outline, and whether it is right."""
    if not len(rows := panes.telling_samples(track)):
        return
    pictures, bars = details[rows].astype(np.float32), np.median(track.bars[rows], axis=0) / SIDE

    def likeness(placement):
        shown = reorient(describe(panes.rectify(pictures[1::3], placement, SIDE), WHOLE))
        return (shown[:2] @ source.described.T).max(axis=(0, 2)).mean()

    found = list(panes.candidates(pictures, track.aspect, bars))
    scores = [likeness(outline.placement) for outline, _, _ in found]
    best, needed = np.argmax(scores or 0), likeness(np.eye(3)) < SHOWS_IT
    for (_, mask, signs), score in zip(found, scores, strict=True):
        # An outline that lies elsewhere may be a true pane of the other footage.
        if not has_other_footage or (mask & found[best][1]).sum() > mask.sum() / 4:
            yield signs, needed and score >= max(SHOWS_IT, scores[best] - NEAR_THE_BEST)


def examples(library):
    truth, store = (
        json.loads((library / "truth.json").read_text()),
        open_store(library / "store.db"),
    )
    files = {Path(file.path).name: file for file in store.files()}
    sources = {v["spans"][0][0]: files[n].film for n, v in truth.items() if v["edit"] == "original"}
    for name, video in sorted(truth.items()):
        if video["edit"] in EDITS:
            [film] = store.films([sources[video["spans"][0][0]]]).values()
            given, source = given_to_the_pane_finder(files[name].path), unpack_track(film.track)
            yield from outlines(*given, Footage(source), len(video["spans"]) > 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, nargs="+")
    found = [each for library in parser.parse_args().library for each in examples(library)]
    signs, right = zip(*found, strict=True)
    fitting.refit(weights, "pane", signs, np.array(right), np.where(right, RIGHT_WEIGHT, 1))
    fitting.save(weights)
    print(f"{sum(right)} of {len(right)} outlines were right: {weights.WEIGHTS['pane']}")
