"""What every section of the benchmark is given."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scripts.benchmark.inputs import Inputs
from scripts.benchmark.peers import Peers


@dataclass(frozen=True)
class Bench:
    work: Path
    inputs: Inputs
    peers: Peers
    without: Sequence[str]  # the rivals to leave out
    rounds: int  # of anything that takes seconds; quick commands get more
    sizes: Sequence[int]
    full_up_to: int  # the largest size that gets a full report
    elasticsearch: str | None

    def scratch(self, name: str) -> Path:
        """An empty folder."""
        folder = self.work / "scratch" / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder
