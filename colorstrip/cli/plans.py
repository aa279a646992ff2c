"""Plans and decisions as JSON and as lines."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from colorstrip.cleanup.disk import quarantine_path
from colorstrip.cleanup.results import Resolution
from colorstrip.files.identity import this_host
from colorstrip.report.document import file_keys, file_label, problem_list
from colorstrip.report.words import count, size
from colorstrip.store.decisions import Decision


def plan_document(plan: Resolution) -> dict[str, Any]:
    return {
        "applied": bool(plan.run),
        "run": plan.run or None,
        "moves": [
            file_keys(move.file)
            | file_keys(move.keep.file, "keep")
            | {"size": move.file.size, "sidecars": [sidecar._asdict() for sidecar in move.sidecars]}
            | {"identical": move.identical, "kinds": move.kinds, "remarks": list(move.remarks)}
            | ({"quarantine": str(quarantine_path(move.file.path, plan.run))} if plan.run else {})
            for move in plan.moves
        ],
        "stays": [
            file_keys(stay.file)
            | file_keys(stay.keep, "keep")
            | {"reason": stay.reason, "also": stay.also}
            for stay in plan.stays
        ],
        "bytes": plan.size,
        "further": [
            {"also": each.also, "files": each.files, "bytes": each.size} for each in plan.further
        ],
        "errors": problem_list(plan.errors),
    }


def plan_lines(plan: Resolution) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for move in plan.moves:
        lines = groups.setdefault(file_label(move.keep.file), [f"       {move.reason}"])
        verb = "moved" if plan.run else "move "
        lines.append(f"{verb}  {file_label(move.file)} ({size(move.file.size)})")
        lines += [f"       {remark}" for remark in move.remarks]
        lines += [
            f"       with a copy of {sidecar.source} as {sidecar.target}"
            for sidecar in move.sidecars
        ]
    for stay in plan.stays:
        lines = groups.setdefault(file_label(stay.keep), [])
        lines.append(f"leave  {file_label(stay.file)}: {stay.reason}")
    for keeper, lines in groups.items():
        yield from (f"keep   {keeper}", *lines, "")
    total = f"{count(len(plan.moves), 'file')} ({size(plan.size)})"
    if not plan.moves:
        yield "Nothing was moved." if plan.run else "Nothing to move."
    elif plan.run:
        yield f"Moved {total} to quarantine. 'colorstrip undo' takes this back."
        yield "'colorstrip purge --older-than DAYS' frees the space."
    else:
        yield f"Would move {total} to quarantine. Add --apply to do it."
    for also, files, more in plan.further:
        yield f"--also {','.join(also)} would free {size(more)} more, in {count(files, 'file')}."


def decision_keys(decision: Decision) -> dict[str, Any]:
    keys: dict[str, Any] = {"kind": decision.kind}
    for role, (host, path) in zip(("path", "other"), decision.places, strict=False):
        keys[role] = path
        if host not in ("", this_host()):
            keys["host" if role == "path" else "other_host"] = host
    if decision.when:
        keys["when"] = datetime.fromtimestamp(decision.when, UTC).isoformat(timespec="seconds")
    return keys


def decision_line(decision: Decision) -> str:
    places = (
        path if host in ("", this_host()) else f"{host}:{path}" for host, path in decision.places
    )
    return f"{decision.kind:<9} {' and '.join(places)}"
