"""The settings file: TOML whose keys are the long options, and `paths`."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import typer

from colorstrip.model.errors import UsageError

READ = "colorstrip.settings"  # the key, in a context's `meta`, of the file that was read
# A forgotten line must never move, delete or forget anything.
TYPED_ONLY = frozenset(
    ("apply", "remove", "all", "run", "offline", "missing", "unreadable", "host")
)
# At the top of the file, these keys reach only the commands for which they are plainly meant.
REACH = {
    "paths": ("scan", "report", "review", "resolve", "files"),
    "output": ("report",),
    "format": ("report",),
    "min-confidence": ("report", "find"),
    "dry-run": (),
}
PATH_KEYS = frozenset(("paths", "store", "output", "prefer", "against", "manifest"))


def apply_settings(context: typer.Context, named: str | None) -> None:
    """The callback of `--config`, which the program and each command have."""
    if context.parent is None:
        context.meta[READ] = named
        return
    named = named or context.meta.get(READ) or os.environ.get("COLORSTRIP_CONFIG")
    path = Path(os.path.expanduser(named)).absolute() if named else default_path()  # noqa: PTH111
    context.meta[READ] = str(path) if named or path.exists() else None
    if context.meta[READ]:
        commands = context.parent.command.commands  # type: ignore[attr-defined]
        try:
            context.default_map = _defaults(
                _read(path), commands, str(context.info_name), path.parent
            )
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise UsageError(f"cannot use the settings in {path}: {reason}") from error


def default_path() -> Path:
    from platformdirs import user_config_path

    return user_config_path("colorstrip", appauthor=False) / "config.toml"


def _read(path: Path) -> dict[str, Any]:
    import tomllib

    from colorstrip.files.text import read_text

    try:
        return tomllib.loads("\n".join(read_text(path, max_megabytes=10).splitlines()))
    except RecursionError:
        raise ValueError("its arrays, tables or keys are nested too deeply") from None


def _defaults(
    settings: dict[str, Any], commands: Mapping[str, Any], command: str, folder: Path
) -> dict[str, Any]:
    """By parameter. The whole file is checked, whichever command is run."""
    options = {name: _options(each) for name, each in commands.items()}
    every = {key: option for each in options.values() for key, option in each.items()}
    shared = {key: value for key, value in settings.items() if not isinstance(value, dict)}
    tables = {key: value for key, value in settings.items() if isinstance(value, dict)}
    _require_known(tables, commands, "command")
    for table, known in ((shared, every), *((tables[name], options[name]) for name in tables)):
        _require_known(table, known, "key")
        for key, value in table.items():
            _value(key, value, known[key], folder)
    own = options[command]
    chosen = {k: v for k, v in shared.items() if k in own and command in REACH.get(k, (command,))}
    chosen |= tables.get(command, {})
    if os.environ.get("COLORSTRIP_STORE"):
        chosen.pop("store", None)
    return {own[key].name: _value(key, value, own[key], folder) for key, value in chosen.items()}


def _options(command: Any) -> dict[str, Any]:
    named = {
        name.removeprefix("--"): option
        for option in command.params
        for name in option.opts
        if name.startswith("--") or (name == "paths" and command.name in REACH["paths"])
    }
    return {key: option for key, option in named.items() if key != "config"}


def _require_known(table: Mapping[str, Any], known: Mapping[str, Any], what: str) -> None:
    for key in table:
        if key in TYPED_ONLY:
            raise ValueError(f"{key!r} must be given on the command line, as --{key}")
        if key not in known:
            close = difflib.get_close_matches(key.lower(), known, 1)
            raise ValueError(f"unknown {what} {key!r}" + "".join(f"; try {k!r}" for k in close))


def _value(key: str, value: Any, option: Any, folder: Path) -> Any:
    """As the command line would give it."""
    if getattr(option, "is_flag", False):
        if not isinstance(value, bool):
            raise ValueError(f"{key!r} is true or false, without quotes")
        return value
    several = option.multiple or option.nargs == -1
    items = value if isinstance(value, list) and (several or key == "fields") else [value]
    if not all(type(item) in (str, int, float) and item != "" for item in items):
        raise ValueError(f"{key!r} takes {'text, or a list of it' if several else 'one value'}")
    words = list(map(str, items))
    if key in PATH_KEYS:
        words = [
            word if "://" in word else str(folder / os.path.expanduser(word))  # noqa: PTH111
            for word in words
        ]
    return words if several else ",".join(words)
