"""How often `search` names the film and the second of a screenshot, and how fast it is.

FOOTAGE is a folder of unrelated videos. WORK keeps the stores and screenshots between runs.
"""

import argparse
import dataclasses
import io
import json
import time
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageOps

from colorstrip import Library
from colorstrip.fingerprint.moments import make_moments
from colorstrip.fingerprint.packing import pack_track, unpack_track
from colorstrip.search.results import METHODS, SAME_SHOT
from scripts.benchmark.background import fill

TIMED_SEARCHES = 12
SPARSE_SECONDS = 4.0
SPEECH = "where were you last night I never said that we should go back to the house"


def bars(image, rng):
    aspect = rng.choice(
        [a for a in (4 / 3, 16 / 10, 2.2) if abs(a - image.width / image.height) > 0.1]
    )
    size = (
        max(image.width, round(image.height * aspect)),
        max(image.height, round(image.width / aspect)),
    )
    return ImageOps.pad(image, size, color="black")


def subtitles(image, rng):
    image, size = image.copy(), max(round(min(image.size) / 16), 8)
    text = "\n".join(" ".join(rng.choice(SPEECH.split(), 7)) for _ in range(rng.integers(1, 3)))
    place = (image.width / 2, image.height * 0.95)
    ImageDraw.Draw(image).multiline_text(
        place,
        text,
        "white",
        anchor="md",
        align="center",
        font_size=size,
        stroke_width=2,
        stroke_fill="black",
    )
    return image


def crop(image, rng):
    kept = rng.uniform(0.6, 0.95, 2) * image.size
    corner = rng.uniform(0, 1, 2) * (image.size - kept)
    return image.crop((*corner.round(), *(corner + kept).round()))


EDITS = {
    "plain": (),
    "bars": (bars,),
    "subtitles": (subtitles,),
    "crop": (crop,),
    "all": (crop, bars, subtitles),
}


def take_frames(videos, folder, seed, count):
    """Random films, each at a random time. Returns their paths and times."""
    listing = folder / "frames.json"
    if not listing.exists():
        folder.mkdir(parents=True, exist_ok=True)
        rng, taken = np.random.default_rng(seed), []
        for number in range(count):
            video = videos[rng.integers(len(videos))]
            with av.open(video) as container:
                stream = container.streams.video[0]
                first = next(container.decode(stream)).time
                wanted = first + rng.uniform(0, container.duration / av.time_base)
                container.seek(int(wanted / stream.time_base), stream=stream)
                for frame in container.decode(stream):
                    if frame.time >= wanted:
                        break
                image = frame.to_image().rotate(frame.rotation, expand=True)
                image.save(folder / f"{number}.png", compress_level=1)
                taken.append((video, frame.time - first))
        listing.write_text(json.dumps(taken))
    return json.loads(listing.read_text())


def screenshot(frame, edits, rng):
    image = Image.open(frame)
    for edit in edits:
        image = edit(image, rng)
    saved = io.BytesIO()
    ImageOps.scale(image, rng.uniform(0.4, 1.6)).save(
        saved, "JPEG", quality=int(rng.integers(50, 91))
    )
    return saved.getvalue()


def thin(source, target, videos, offline):
    """The same library as a scan by key frames leaves it: one sample every few seconds."""
    files = [file for file in source.files() if file.path in videos]
    for film in source.films({file.film for file in files}).values():
        track = unpack_track(film.track)
        kept = np.unique(track.times // SPARSE_SECONDS, return_index=True)[1]
        parts = {name: getattr(track, name)[kept] for name in ("times", "luma", "chroma", "bars")}
        track = dataclasses.replace(track, **parts)
        target.put_films(
            [dataclasses.replace(film, track=pack_track(track), moments=make_moments(track))]
        )
    target.put_files([file._replace(offline=offline) for file in files])


def measure(library, name, frames, edits, seed, verbose):
    right = on_time = sure = false_sure = 0
    started = time.process_time()
    for number, (frame, video, second) in enumerate(frames):
        hits = library.search(screenshot(frame, edits, np.random.default_rng((seed, number))))
        found = bool(hits) and hits[0].entry.file.path == video
        timed = found and abs(hits[0].time - second) <= 1
        right, on_time = right + found, on_time + timed
        sure += found and hits[0].score >= SAME_SHOT
        false_sure += any(hit.score >= SAME_SHOT for hit in hits if hit.entry.file.path != video)
        if verbose and not timed:
            seen = [(Path(h.entry.file.path).stem, round(h.score, 2), h.time) for h in hits[:2]]
            print(f"  {number} {Path(video).stem} at {second:.1f}: {seen}")
    shares = "".join(f"{n / len(frames):>13.1%}" for n in (right, on_time, sure, false_sure))
    print(f"{name:<18}{shares}{(time.process_time() - started) / len(frames):>10.2f}", flush=True)


def time_methods(library, frames, seed):
    """In one process. The first search, which also loads libraries and the index, is set apart."""
    ways = {method: ((), {"by": method}) for method in METHODS}
    ways["frame, cropped"] = ((crop,), {})
    ways["colors --layout"] = ((), {"by": "colors", "layout": True})
    ways["mean, cosine"] = ((), {"by": "mean", "metric": "cosine"})
    print(f"\nSeconds among {len(library.store.film_ids()):,} films: first, median, slowest, CPU")
    for name, (edits, options) in ways.items():
        rng, clocks = np.random.default_rng(seed), []
        for shot in [screenshot(frame, edits, rng) for frame, *_ in frames]:
            started = np.array([time.perf_counter(), time.process_time()])
            library.search(shot, **options)
            clocks.append((time.perf_counter(), time.process_time()) - started)
        wall, cpu = np.array(clocks).T
        figures = wall[0], np.median(wall[1:]), wall[1:].max(), np.median(cpu[1:])
        print(f"{name:<18}" + "".join(f"{figure:>8.2f}" for figure in figures), flush=True)


def main():
    cases = [*EDITS, "sparse", "sparse-offline", "speed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--background", type=int, default=0, help="made-up films to add")
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    parser.add_argument("--verbose", action="store_true", help="list every miss")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    with Library(options.work / "store.db") as library:
        fill(library.store, options.background)
        library.scan([options.footage])
        videos = sorted(
            file.path for file in library.store.files(under=str(options.footage.resolve()))
        )
        folder = options.work / f"frames-{options.seed}-{options.count}"
        taken = take_frames(videos, folder, options.seed, options.count)
        frames = [(folder / f"{number}.png", *truth) for number, truth in enumerate(taken)]
        columns = ("film first", "within 1 s", "and sure", "other sure")
        print(f"{'':<18}" + "".join(f"{column:>13}" for column in columns) + "     CPU s")
        for name in options.cases:
            if name in EDITS:
                measure(library, name, frames, EDITS[name], options.seed, options.verbose)
            elif name == "speed":
                time_methods(library, frames[:TIMED_SEARCHES], options.seed)
            else:
                with Library(options.work / "sparse.db") as sparse:
                    thin(library.store, sparse.store, videos, offline=name == "sparse-offline")
                    measure(sparse, name, frames, (), options.seed, options.verbose)


if __name__ == "__main__":
    main()
