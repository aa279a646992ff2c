"""How far the fast strip's 64 bins lie from those of `--exact`, in levels of 255."""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from colorstrip import Library

MAX_LEVELS = 2


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+")
    folders = parser.parse_args().folders
    with tempfile.TemporaryDirectory() as work, Library(Path(work, "store.db")) as library:
        library.scan(folders)
        fast = library.store.films(library.store.film_ids())
        library.scan(folders, exact=True)
        exact = library.store.films(fast.keys())
        names = {file.film: Path(file.path).name for file in library.store.files()}
    errors = defaultdict(list)
    for key, film in fast.items():
        difference = (film.strip.astype(float) - exact[key].strip).reshape(64, 4, 3).mean(axis=1)
        for plan in ("all", f"plan {film.facts.plan}"):
            errors[plan].append((np.abs(difference).mean(), names[key]))
    means = {plan: np.mean([error for error, _ in found]) for plan, found in errors.items()}
    for plan, found in sorted(errors.items()):
        worst, name = max(found)
        over = sum(error > MAX_LEVELS for error, _ in found)
        print(
            f"{plan}: {len(found)} films, mean {means[plan]:.2f}, "
            f"{over} over {MAX_LEVELS}, worst {worst:.2f} ({name})"
        )
    raise SystemExit(int(means["all"] > MAX_LEVELS))


if __name__ == "__main__":
    main()
