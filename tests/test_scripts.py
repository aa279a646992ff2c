"""Most scripts take too long to run here, but none may name code that has gone."""

import ast
from pathlib import Path

from colorstrip import ColorstripError

SCRIPTS = Path(__file__).parents[1] / "scripts"
PROJECT = ("colorstrip", "scripts", "tests")


def test_whatever_a_script_imports_from_the_project_exists():
    imported = {
        (node.module, name.name)
        for script in SCRIPTS.rglob("*.py")
        for node in ast.walk(ast.parse(script.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] in PROJECT
        for name in node.names
    }
    assert len(imported) > 100
    for module, name in sorted(imported):
        try:
            exec(f"from {module} import {name}", {})
        except ModuleNotFoundError as error:  # an extra that is not installed is no fault
            assert error.name.partition(".")[0] not in PROJECT
        except ColorstripError as error:
            assert "needs the extra" in str(error)
