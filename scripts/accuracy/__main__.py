"""The one command line of the accuracy scripts. See docs/accuracy.md."""

import argparse
import ast
import runpy
import sys
from pathlib import Path

MODULES = {
    path.stem.replace("_", "-"): path for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))
}


def summary(path: Path) -> str:
    return (ast.get_docstring(ast.parse(path.read_text("utf-8"))) or "").partition("\n")[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        "python -m scripts.accuracy",
        description="\n".join(f"{name:<15}{summary(path)}" for name, path in MODULES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=MODULES, metavar="COMMAND", help="one of the above")
    command = parser.parse_args(sys.argv[1:2]).command
    sys.argv[:2] = [f"python -m scripts.accuracy {command}"]
    runpy.run_module(f"scripts.accuracy.{MODULES[command].stem}", run_name="__main__")
