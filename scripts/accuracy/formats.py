"""Whether each video in a folder is fingerprinted, and matches its own H.264 re-encode.

Needs ffmpeg on PATH, whose decoders and tone mapping are not ours. WORK keeps the re-encodes.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import av

from colorstrip import Library
from colorstrip.media.writer import write_video

SHORTEST_SECONDS = 2.0  # under this a film has too few samples to judge
SQUARE_PIXELS = "scale=iw*sar:ih,setsar=1,scale=480:-2,format=yuv420p"
TO_SDR = "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,tonemap=mobius,"
TO_SDR += "zscale=t=bt709:m=bt709:r=tv,format=yuv420p,"


def reencode(source, target, hdr):
    graph = (TO_SDR if hdr else "") + SQUARE_PIXELS
    command = ["ffmpeg", "-nostdin", "-v", "quiet", "-y", "-i", source, "-an", "-sn", "-vf", graph]
    command += ["-c:v", "libx264", "-preset", "veryfast", "-crf", "24", target]
    if not target.exists() and subprocess.run(command).returncode:
        with av.open(source) as container:  # a codec that this ffmpeg is too old for
            pictures = (frame.to_ndarray(format="rgb24") for frame in container.decode(video=0))
            write_video(target, pictures, round(container.streams.video[0].guessed_rate))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work, Library(Path(work, "store.db")) as library:
        errors = library.scan(arguments.folder).errors
        files = sorted(file for file in library.store.files() if not file.failure)
        facts = library.store.facts([file.film for file in files])
        copies = {file: arguments.work / f"{Path(file.path).name}.mp4" for file in files}
        for file, copy in copies.items():
            reencode(file.path, copy, facts[file.film].hdr)
        library.scan(arguments.work)
        judged = matched = 0
        for file, copy in copies.items():
            relations = {
                match.b.file.path: match.relation for match in library.find(copy, limit=100)
            }
            duration, verdict = facts[file.film].duration, relations.get(file.path, "no match")
            # A film of one flat colour is no evidence of anything, however long.
            if duration >= SHORTEST_SECONDS and len(library.fingerprint(file.path)[1].moments):
                judged += 1
                matched += verdict == "duplicate"
            else:
                verdict += " (too short or blank to judge)"
            print(f"{Path(file.path).name:40}{duration:7.2f} s  {verdict}")
    for path, reason in errors:
        print(f"{path}: {reason}")
    print(f"{len(files)} fingerprinted, {len(errors)} not; {matched} of {judged} judged match")
    raise SystemExit(bool(errors) or matched < judged)


if __name__ == "__main__":
    main()
