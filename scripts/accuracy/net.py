"""Fail if finding copies or cleaning up has got worse, on a small fixed library.

It takes about three minutes. The floors are a little under what these very files score.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.accuracy import make_library, make_pairs, score_library, score_pairs

CLIPS = 14
SEED = 5
FLOORS = {
    "recall": 0.97,
    "hard_recall": 0.9,
    "link_precision": 0.995,
    "copies_grouped": 0.93,
    "reclaimed": 0.84,  # of 13 copies; another build of ffmpeg may cost one
    "best_kept": 0.9,
}
NEVER = ("wrong_duplicates", "halves_linked", "lost", "failed")
PROGRAM = str(Path(sys.executable).with_name("colorstrip"))


def measure(footage: Path, work: Path) -> dict:
    clips = sorted(footage.glob("*.mp4"))
    (chosen := work / "footage").mkdir()
    for clip in clips[:: max(len(clips) // CLIPS, 1)][:CLIPS]:
        (chosen / clip.name).symlink_to(clip.resolve())
    library, pairs = work / "library", work / "pairs"
    make_library.build(chosen, library, SEED, 3, make_library.EDITS)
    command = [
        PROGRAM,
        "report",
        library / "videos",
        "--format",
        "json",
        "--store",
        work / "store.db",
    ]
    report = json.loads(subprocess.check_output(command))
    figures = score_library.score(json.loads((library / "truth.json").read_text()), report)
    kinds = {name: make for name, make in make_pairs.KINDS.items() if name != "versions-long"}
    make_pairs.build(chosen, pairs, SEED, 1, kinds)
    return figures | score_pairs.score(PROGRAM, pairs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    with tempfile.TemporaryDirectory() as work:
        figures = measure(parser.parse_args().footage, Path(work))
    fallen = [name for name, floor in FLOORS.items() if figures[name] < floor]
    fallen += [name for name in NEVER if figures[name]]
    for name in (*FLOORS, *NEVER, "not_reclaimed", "not_best_kept"):
        print(f"{name}: {figures[name]}{'  FALLEN' * (name in fallen)}")
    sys.exit(bool(fallen))
