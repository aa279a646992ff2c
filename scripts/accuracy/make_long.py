"""Build a small library of long films, as people who own rips and recordings have them.

Two thirds of the footage becomes one 25-minute film, shot by shot, and is ripped in several ways.
The rest are adverts, which a recording shows in its breaks. Each long file has more pixels than
two minutes of 1080p. Writes OUT/videos and OUT/truth.json; score it with score-long.
"""

import argparse
import json
import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scripts.accuracy.make_library import FIT, probe_seconds

FILM_SECONDS = 1500
FAST = "-c:v libx264 -preset superfast -crf 26"
# Footage is scarce, so a clip returns in another framing: never the same picture twice.
FRAMINGS = ["null", *(f"crop=iw/2:ih/2:{x}:{y}" for x in ("0", "iw/2") for y in ("0", "ih/2"))]
SCRAMBLES = ["null", "reverse"]

# name: (filter, encoder, suffix)
RIPS = {
    "stream": ("null", f"{FAST} -g 50 -sc_threshold 0", ".mp4"),
    "long-gop": ("trim=start=3.3,setpts=PTS-STARTPTS", f"{FAST} -g 250 -sc_threshold 0", ".mkv"),
    "cinema-speed": ("setpts=PTS*25/24,fps=24,pad=iw:480:-1:-1", f"{FAST} -g 120 -sc_threshold 0", ".mkv"),
    "xvid": ("crop=iw*0.9:ih*0.9,scale=640:360,eq=gamma=1.15", "-c:v mpeg4 -q:v 6 -g 200 -sc_threshold 1000000000", ".avi"),
    "short-cut": ("select='not(between(t,400,440)+between(t,1000,1031))',setpts=N/25/TB", f"{FAST} -g 100 -sc_threshold 0", ".mp4"),
}  # fmt: skip


def ffmpeg(*words: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, words)], check=True)


def shot(source: Path, start: float, seconds: int, graph: str, out: Path) -> Path:
    graph = f"{graph},{FIT},tpad=stop_mode=clone:stop=25,trim=end_frame={seconds * 25},setpts=N/25/TB,format=yuv420p"
    ffmpeg(
        "-ss",
        start,
        "-t",
        seconds,
        "-i",
        source,
        "-an",
        "-vf",
        graph,
        "-preset",
        "ultrafast",
        "-crf",
        16,
        out,
    )
    return out


def joined(parts: list[Path]) -> list[object]:
    listing = parts[0].with_name(f"{len(parts)}.txt")
    listing.write_text("".join(f"file '{part.name}'\n" for part in parts))
    return ["-f", "concat", "-i", listing]


def build(footage: Path, out: Path, seed: int) -> None:
    r = random.Random(seed)
    work, videos = out / "work", out / "videos"
    work.mkdir(parents=True)
    videos.mkdir()
    clips = {
        p: probe_seconds(p) for p in sorted(footage.iterdir()) if p.suffix not in {".jsonl", ".md"}
    }
    names = r.sample(list(clips), len(clips))
    spots = [(p, 6) for p in names if clips[p] < 15 and clips[p] >= 6][:8] + [
        (p, 15) for p in names if clips[p] >= 15
    ][:8]
    scenes = [p for p in names if p not in dict(spots)]

    cuts = []
    for scramble in SCRAMBLES:
        for framing in FRAMINGS:
            for clip in scenes:
                at = 0
                while (seconds := r.randint(2, 8)) <= clips[clip] - at:
                    cuts.append((clip, at, seconds, f"{framing},{FIT},{scramble}"))
                    at += seconds
    shots, total = [], 0
    for cut in cuts:
        if total < FILM_SECONDS:
            shots.append(cut)
            total += cut[2]
    r.shuffle(shots)

    with ThreadPoolExecutor(2) as pool:
        film = list(pool.map(lambda i: shot(*shots[i], work / f"s{i}.mp4"), range(len(shots))))
        adverts = [
            shot(p, 0, seconds, "null", work / f"a{i}.mp4") for i, (p, seconds) in enumerate(spots)
        ]
        ffmpeg(
            *joined(film),
            "-c:v",
            "libx264",
            "-preset",
            "veryfast",
            "-crf",
            19,
            videos / "master.mkv",
        )

        def rip(name: str) -> None:
            graph, encoder, suffix = RIPS[name]
            ffmpeg(
                "-i",
                videos / "master.mkv",
                "-vf",
                graph,
                *encoder.split(),
                videos / f"{name}{suffix}",
            )

        list(pool.map(rip, RIPS))

    airings, parts, at = [], [], 0
    order = r.sample(list(range(len(spots))) * 2, 2 * len(spots))
    for i, part in enumerate(film):
        parts.append(part)
        at += probe_seconds(part)
        if i % (len(film) // 9) == 5:
            for spot in order[:4]:
                airings.append(
                    {"advert": f"advert-{spot}.mp4", "at": at, "seconds": spots[spot][1]}
                )
                parts.append(adverts[spot])
                at += probe_seconds(adverts[spot])
            order = order[4:]
    logo = "drawbox=x=iw*0.86:y=ih*0.05:w=iw*0.1:h=ih*0.1:c=white@0.6:t=fill"
    ffmpeg(
        *joined(parts),
        "-vf",
        logo,
        *f"{FAST} -g 50 -sc_threshold 0".split(),
        videos / "recording.ts",
    )
    for i, advert in enumerate(adverts):
        ffmpeg("-i", advert, "-preset", "veryfast", "-crf", 20, videos / f"advert-{i}.mp4")

    excerpts = {}
    for i, seconds in enumerate([5, 10, 30] * 6):
        start = round((i + r.uniform(0, 0.6)) * total / 18, 1)
        excerpts[f"excerpt-{i}.mp4"] = {"at": start, "seconds": seconds}
        ffmpeg(
            "-ss",
            start,
            "-t",
            seconds,
            "-i",
            videos / "master.mkv",
            "-vf",
            "scale=480:-2",
            *FAST.split(),
            videos / f"excerpt-{i}.mp4",
        )
    shutil.rmtree(work)
    rips = [f"{name}{suffix}" for name, (_, _, suffix) in RIPS.items()]
    (out / "truth.json").write_text(
        json.dumps({"rips": rips, "airings": airings, "excerpts": excerpts})
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    build(args.footage, args.out, args.seed)
