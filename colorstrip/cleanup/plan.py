"""Which copies can go. Making a plan changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from colorstrip.cleanup.checks import (
    keeper_role,
    require_in_place,
    require_on_disk,
    require_separate,
)
from colorstrip.cleanup.disk import RefusedError, explain
from colorstrip.cleanup.results import Move, Resolution, Stay
from colorstrip.cleanup.sidecars import SidecarPlan, SidecarPlanner, is_conflict
from colorstrip.containment.location import LocationRules
from colorstrip.files.access import read_permissions
from colorstrip.files.identity import is_ours, is_under, levels
from colorstrip.files.links import may_be_one_file
from colorstrip.files.walk import Exclusions
from colorstrip.model.kinds import describe_kinds
from colorstrip.model.notes import VERIFIER_VERSION, Grounds, SidecarCopy
from colorstrip.model.records import File
from colorstrip.results import Checked, Copy, Entry, Group, Problem
from colorstrip.store.decisions import Choices, Protection
from colorstrip.store.protocol import Store

SURE_ENOUGH = 0.9  # a match with less confidence is for a person to look at


@dataclass(frozen=True)
class Rules:
    """What the user lets go."""

    roots: Sequence[str] = ()  # stored paths; none means anywhere on this machine
    exclusions: Exclusions = field(default_factory=lambda: Exclusions(()))
    also: frozenset[str] = frozenset()
    identical_only: bool = False
    link: bool = False
    min_confidence: float = SURE_ENOUGH
    preferred_paths: Sequence[str] = ()

    def reaches(self, file: File) -> bool:
        excluded = self.exclusions.any and any(map(self.exclusions.match, levels(file.path)))
        named = is_ours(file) and any(is_under(file.path, root) for root in self.roots)
        return not excluded and (named or not self.roots)


def make_plan(store: Store, groups: Sequence[Group], rules: Rules) -> Resolution:
    planner = _Planner(store, rules)
    for group in groups:
        planner.add(group)
    return planner.finish()


class _Planner:
    def __init__(self, store: Store, rules: Rules) -> None:
        self._rules, self._plan, self._sidecars = rules, Resolution(), SidecarPlanner()
        self._protection, self._choices = Protection(store), Choices(store)
        self._locations = LocationRules(store, rules.preferred_paths)
        self._ownership = self._locations.ownership
        self._sidecar_copies: dict[str, SidecarCopy] = {}  # by target, of the planned moves

    def add(self, group: Group) -> None:
        members = [entry.file for entry in group.entries]
        guarded = [member for member in members if self._protection.names(member.path)]
        for copy in group.copies:
            file = copy.entry.file
            if not self._rules.reaches(file):
                continue
            unnamed = tuple(kind for kind in copy.kinds if kind not in self._rules.also)
            try:
                self._require_free(copy, group.keep, members, guarded)
                move = self._move(copy, group, unnamed)
                if problem := _what_changed(file, move.keep.file):
                    self._plan.errors.append(Problem(file.path, problem))
                elif move.kinds and unnamed and not move.grounds.discarded:
                    self._plan.stays.append(
                        Stay(file, group.keep.file, describe_kinds(unnamed), unnamed)
                    )
                else:
                    self._plan.moves.append(self._reserve_sidecar_targets(move))
            except RefusedError as refusal:
                self._plan.stays.append(Stay(file, group.keep.file, str(refusal)))
            except OSError as error:
                self._plan.errors.append(Problem(file.path, explain(error)))

    def finish(self) -> Resolution:
        """Takes back the moves that would break a set, or that rely on a file which goes too."""
        plan = self._plan
        while True:
            going = {move.file.path for move in plan.moves}
            reasons = {
                move.file: reason for move in plan.moves if (reason := self._held_back(move, going))
            }
            if not reasons:
                return plan
            plan.stays += [
                Stay(m.file, m.keep.file, reasons[m.file]) for m in plan.moves if m.file in reasons
            ]
            plan.moves = [move for move in plan.moves if move.file not in reasons]

    def _reserve_sidecar_targets(self, move: Move) -> Move:
        """Of two different sidecars that need one name beside the primary, the first gets it."""
        conflicting = [
            sidecar
            for sidecar in move.sidecars
            if (reserved := self._sidecar_copies.get(sidecar.target))
            and is_conflict(reserved, sidecar)
        ]
        copies = [sidecar for sidecar in move.sidecars if sidecar not in conflicting]
        self._sidecar_copies |= {sidecar.target: sidecar for sidecar in copies}
        orphans = *move.orphaned_sidecars, *(sidecar.source for sidecar in conflicting)
        return replace(move, sidecars=copies, orphaned_sidecars=orphans)

    def _held_back(self, move: Move, going: set[str]) -> str:
        if not (
            move.grounds.linked or going.issuperset(self._ownership.other_parts(move.file.path))
        ):
            return "it is one of a set of parts, and not all of the set can go"
        return "the copy that holds all of it goes itself" if move.keep.file.path in going else ""

    def _require_free(
        self, copy: Copy, keep: Entry, members: list[File], guarded: list[File]
    ) -> None:
        """Whatever it holds, a file stays where somebody or something needs it."""
        file, facts = copy.entry.file, copy.entry.facts
        _require_at_hand("it", file)
        if self._protection.covers(file.path) or any(may_be_one_file(file, g) for g in guarded):
            raise RefusedError("it is protected")
        if self._choices.is_distinct(file, members):
            raise RefusedError("it was marked as not a duplicate")
        if keep.facts is None or facts is None:
            raise RefusedError("its keeper cannot be decoded")
        if keep.facts.kind != "video" or facts.kind != "video":
            raise RefusedError("only videos are moved")
        if owner := self._ownership.owner(file.path, facts.duration):
            raise RefusedError(f"it is {owner}")

    def _move(self, copy: Copy, group: Group, unnamed: tuple[str, ...]) -> Move:
        """The move as it would be, were all of the copy's kinds let go."""
        rules, file, keep = self._rules, copy.entry.file, group.keep
        identical, checked, kinds, reason = (
            copy.relation == "identical",
            copy.checked,
            copy.kinds,
            group.reason,
        )
        if copy.holder and (unnamed or not checked or rules.identical_only or rules.link):
            keep, identical, checked = copy.holder.entry, copy.holder.identical, copy.holder.checked
            kinds, reason = [], "it stays, and holds all of this copy"
        _require_at_hand("its keeper", keep.file)
        discarded = self._choices.is_discarded(file) and not copy.pinned
        if (rules.identical_only or rules.link) and not identical:
            raise RefusedError("it is not identical to its keeper")
        if not discarded:
            _require_checked(copy, checked, unnamed)
            if not identical and copy.confidence < rules.min_confidence:
                raise RefusedError(f"the match has a confidence of only {copy.confidence:.2f}")
        sidecars, orphans = SidecarPlan([], [])
        if rules.link:
            if Path(file.path).lstat().st_dev != Path(keep.file.path).lstat().st_dev:
                raise RefusedError("a hard link cannot reach its keeper, on another file system")
            if read_permissions(Path(file.path)) != read_permissions(Path(keep.file.path)):
                raise RefusedError("a hard link would change its owner, group or permissions")
        else:
            sidecars, orphans = self._sidecars.plan_copies(
                Path(file.path), Path(keep.file.path), bool(checked and checked.same_clock)
            )
        if any(self._protection.covers(sidecar.target) for sidecar in sidecars):
            raise RefusedError("its sidecar files would have to go into a protected folder")
        if checked:  # so that the move is refused unless these are the bytes that were checked
            file = file._replace(digest=checked.digests[1])
            keep = (
                keep
                if keep.file.digest == checked.digests[0]
                else replace(keep, file=keep.file._replace(digest=checked.digests[0]))
            )
        grounds = Grounds(
            bool(checked),
            tuple(kinds),
            bool(checked and checked.keep_chosen),
            discarded,
            rules.link,
            VERIFIER_VERSION,
            self._locations.is_preferred(keep.file),
        )
        return Move(
            file,
            keep,
            reason,
            identical,
            sidecars,
            grounds,
            kinds,
            checked.better if checked else "",
            tuple(orphans),
        )


def _require_at_hand(role: str, file: File) -> None:
    require_on_disk(file, role)
    if not is_ours(file):
        raise RefusedError(f"{role} is on another machine, {file.host}")
    if file.offline:
        raise RefusedError(f"{role} is offline")


def _require_checked(copy: Copy, checked: Checked | None, unnamed: tuple[str, ...]) -> None:
    if copy.pinned:
        raise RefusedError(copy.stays)
    if not checked:
        objection = copy.stays or "it is not yet checked"
        raise RefusedError(f"{describe_kinds(unnamed)}; {objection}" if unnamed else objection)


def _what_changed(file: File, keep: File) -> str:
    try:
        require_separate(require_in_place(file, "it"), require_in_place(keep, keeper_role(keep)))
    except RefusedError as refusal:
        return str(refusal)
    return ""
