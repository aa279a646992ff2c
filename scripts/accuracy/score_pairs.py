"""Ask `colorstrip resolve` for its plan in each folder from make-pairs, and score the plans.

Nothing is moved. `lost` lists the folders in which a file that must stay would go.
"""

import argparse
import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any


def judge(program: str, folder: Path) -> dict[str, Any]:
    truth, videos = json.loads((folder / "truth.json").read_text()), (folder / "videos").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        options = [videos, "--format", "json", "--jobs", "1", "--store", f"{scratch}/s.db"]
        plan, report = (
            json.loads(
                subprocess.run([program, command, *options], capture_output=True).stdout or "null"
            )
            for command in ("resolve", "report")
        )
    if plan is None or report is None:
        return {"case": folder.name, "failed": True}
    moved = {str(Path(move["path"]).relative_to(videos)) for move in plan["moves"]}
    waste = {name for name in truth["go"] if name[0] != "?"}
    keeps = [str(Path(group["keep"]).relative_to(videos)) for group in report["groups"]]
    return {
        "case": folder.name,
        "lost": bool(moved - {name.lstrip("?") for name in truth["go"]}),
        "reclaimed": waste <= moved if waste else None,
        "best_kept": keeps == [truth["best"]] if truth["best"] else None,
    }


def score(program: str, pairs: Path) -> dict[str, Any]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = list(pool.map(lambda folder: judge(program, folder), sorted(pairs.iterdir())))
    result: dict[str, Any] = {"folders": len(rows)}
    for key in ("lost", "failed"):
        result[key] = [row["case"] for row in rows if row.get(key)]
    for key in ("reclaimed", "best_kept"):
        judged = [row for row in rows if row.get(key) is not None]
        result[key] = sum(row[key] for row in judged) / max(len(judged), 1)
        result[f"not_{key}"] = [row["case"] for row in judged if not row[key]]
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--program", default="colorstrip")
    args = parser.parse_args()
    print(json.dumps(score(args.program, args.pairs), indent=1))
