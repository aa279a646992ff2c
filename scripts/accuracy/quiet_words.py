"""Mix a word into audio with loud transients, and count how often the comparison finds it.

The word is at each peak level from -60 to -10 dBFS. It needs the extra `test`.
"""

import argparse
import tempfile
from pathlib import Path

from tests.containment.test_content import is_word_found

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100, help="the first seed")
    parser.add_argument("--count", type=int, default=50, help="of seeds at each level")
    args = parser.parse_args()
    seeds = range(args.seed, args.seed + args.count)
    with tempfile.TemporaryDirectory() as directory:
        for peak_dbfs in range(-60, -9, 5):
            found_count = sum(is_word_found(Path(directory), seed, peak_dbfs) for seed in seeds)
            print(f"{peak_dbfs} dBFS: {found_count} of {args.count}")
