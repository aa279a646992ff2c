"""Check the `family` matches on a folder of clips, or fit their weights.

The films are the clips, and for every other long one two halves in its place: takes of one setting
with no frame in common. The families below are model-labelled, from one frame of each clip.
"""

import argparse
import itertools
import json
import tempfile
from pathlib import Path

import numpy as np

from colorstrip import Library
from colorstrip.align import weights
from colorstrip.align.family import family_features
from colorstrip.fingerprint.descriptor import describe_track
from colorstrip.fingerprint.packing import unpack_track
from scripts.accuracy import fitting
from scripts.accuracy.make_library import halves, make_masters, whole, write_library

# The first words of the names of the clips in each.
FAMILIES = ("amp-conf", "face-d", "marimo", "mdn-toy", "presenter-latentsync", "webrtc-call")
ONE_SHOT = 0.5  # cosine that every picture keeps with the one before
SECONDS = 24.0


def build(footage, out):
    films = make_masters(footage, out, SECONDS)
    takes = halves(films)
    halved = {job.spans[0][0] for job in takes}
    jobs = [whole("original", film, "null") for film in films if film.name not in halved]
    write_library([*jobs, *takes], out, 0)


def family_of(source):
    return next((name for name in FAMILIES if source.startswith(name)), source)


def is_one_setting(first, second):
    """Whether two halves of a clip are of one shot, as far as their pictures and the join tell."""
    pictures = np.vstack([describe_track(unpack_track(film.track)) for film in (first, second)])
    return np.vecdot(pictures[1:], pictures[:-1]).min() >= ONE_SHOT


def main(folder, fit):
    truth = json.loads((folder / "truth.json").read_text())
    sources = {name: video["spans"][0][0] for name, video in truth.items()}
    with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch, "store.db")) as library:
        library.scan(folder / "videos")
        films = {name: library.fingerprint(folder / "videos" / name)[1] for name in truth}
        pairs = list(itertools.combinations(truth, 2))
        if fit:
            right = np.array([family_of(sources[a]) == family_of(sources[b]) for a, b in pairs])
            # A large family has many pairs, and must not decide the weights alone.
            sizes = [
                sum(family_of(each) == family_of(sources[a]) for each in sources.values())
                for a, _ in pairs
            ]
            counts = np.where(right, np.minimum(3 / (np.array(sizes) - 1 + 1e-9), 1), 1)
            fitting.refit(
                weights,
                "family",
                [family_features(films[a], films[b]) for a, b in pairs],
                right,
                counts,
                0.3,
            )
            fitting.save(weights)
        matches = library.match(families=True).matches
    found = [
        [Path(each.file.path).name for each in (m.a, m.b)]
        for m in matches
        if m.relation == "family"
    ]
    agreed = [pair for pair in found if len({family_of(sources[name]) for name in pair}) == 1]
    takes = [
        name
        for a, b in pairs
        if sources[a] == sources[b] and is_one_setting(films[a], films[b])
        for name in (a, b)
    ]
    print(f"family matches that join one labelled family: {len(agreed)} of {len(found)}")
    matched = sum(any(name in pair for pair in agreed) for name in takes)
    print(f"takes with such a match: {matched} of {len(takes)}")
    for pair in found:
        if pair not in agreed:
            print("  not one family:", *map(sources.get, pair))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("out", type=Path, help="built unless it is there")
    parser.add_argument("--fit", action="store_true", help="rewrite the weights first")
    args = parser.parse_args()
    if not args.out.exists():
        build(args.footage, args.out)
    main(args.out, args.fit)
