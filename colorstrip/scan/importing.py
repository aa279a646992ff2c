"""Takes in what was fingerprinted elsewhere: exports and strip images."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from colorstrip.files.identity import PathLike, stored_paths
from colorstrip.files.kinds import IMAGE_SUFFIXES, suffix_of
from colorstrip.files.manifest import read_manifest
from colorstrip.files.paths import spelled_path
from colorstrip.model.errors import ColorstripError, UsageError
from colorstrip.scan.strips import import_strips
from colorstrip.store.backup import Transferred, import_exports
from colorstrip.store.context import Context


def import_files(
    context: Context, sources: PathLike | Iterable[PathLike | BinaryIO], manifest: PathLike | None
) -> Transferred:
    ids = {} if manifest is None else read_manifest(manifest)
    named = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if not (named or ids):
        raise UsageError("name an export or a strip image to import")
    strips, exports = [], []
    for source in named or ids:
        source = spelled_path(source) if isinstance(source, str | os.PathLike) else source
        if isinstance(source, str | os.PathLike) and (not named or _is_strips(source)):
            strips.append(source)
        else:
            exports.append(source)
    added = import_exports(context.store, exports, ids, context.progress)
    if not strips:
        return added
    return replace(
        added, strips=import_strips(context.store, stored_paths(strips), ids, context.pool)
    )


def _is_strips(path: PathLike) -> bool:
    if not os.fspath(path):  # as an unset variable gives; it would mean the current folder
        raise UsageError("a path is empty")
    if not Path(path).exists():
        raise ColorstripError(f"cannot import {os.fspath(path)}: there is no such file or folder")
    return Path(path).is_dir() or suffix_of(os.fspath(path)) in IMAGE_SUFFIXES
