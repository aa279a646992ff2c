"""From clusters to groups: what each copy has of its own, and whether it is proved redundant."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from colorstrip.containment.attributes import find_missing_attributes
from colorstrip.containment.location import is_local
from colorstrip.dedupe.grouping import (
    Cluster,
    Grouper,
    are_identical,
    by_film,
    twin_relation,
    video_of,
)
from colorstrip.files.links import Twins
from colorstrip.graph.match_graph import MatchGraph
from colorstrip.graph.verifier import Verifier
from colorstrip.model.records import File
from colorstrip.quality.contrast import Contrast, Effort, contrasts
from colorstrip.quality.measurements import Measurements, Video
from colorstrip.quality.proof import Depth, Proof
from colorstrip.results import Checked, Copy, Entry, Group, Holder, ProofStatus
from colorstrip.scan.contents import body

# Films that may all be compared with one another. Of more, only identical files are paired.
MAX_PEERS = 32
EVERY_FRAME_FOUND = 0.99  # confidence; the tracks saw only a few small pictures


class _Pair(NamedTuple):
    keep: Video
    copy: Video


class Describer:
    def __init__(
        self,
        grouper: Grouper,
        graph: MatchGraph,
        verifier: Verifier,
        measurements: Measurements,
        effort: Effort,
    ) -> None:
        self._grouper, self._verifier, self._measurements = grouper, verifier, measurements
        self._graph, self._effort = graph, effort

    def describe(self, clusters: Sequence[Cluster]) -> list[Group]:
        """Links to one file are one file, and form no group by themselves."""
        real = [each for each in clusters if len(set(map(body, each.files))) > 1]
        copies = self._copies(real, "everything")
        holders = self._find_holders(copies)
        groups = [
            Group(
                cluster.keep,
                cluster.reason,
                sorted(
                    (_held(copy, holders.get(copy.entry.file)) for copy in its),
                    key=lambda copy: (-copy.confidence, copy.entry.file[:2]),
                ),
            )
            for cluster, its in zip(real, copies, strict=True)
        ]
        return sorted(groups, key=lambda group: (-group.reclaimable_bytes, group.keep.file[:2]))

    def _find_holders(self, groups: Sequence[Sequence[Copy]]) -> dict[File, Holder]:
        """Copies that stay may be copies of one another, as two files of one dub are.

        Those that differ from their keep in the same way choose a keep of their own, and so on.
        """
        holders: dict[File, Holder] = {}
        while peers := [entries for copies in groups for entries in _staying_alike(copies)]:
            clusters = [each for each in self._grouper.cluster(peers) if each.others]
            groups = self._copies(clusters, "until refuted")
            for cluster, copies in zip(clusters, groups, strict=True):
                for copy in copies:
                    if copy.checked and copy.proved_redundant:
                        holders[copy.entry.file] = Holder(
                            cluster.keep, copy.relation == "identical", copy.checked
                        )
        return holders

    def _copies(self, clusters: Sequence[Cluster], depth: Depth) -> list[list[Copy]]:
        films = [by_film(self._grouper.in_order([each.keep, *each.others])) for each in clusters]
        pairs = [
            self._pairs(cluster, twins) for cluster, twins in zip(clusters, films, strict=True)
        ]
        every = [pair for each in pairs for pair in each.values()]
        found = contrasts(self._measurements, self._verifier, every, self._effort, depth)
        contrast_of = dict(zip(map(_films, every), found, strict=True))
        described = []
        for cluster, twins, by_copy in zip(clusters, films, pairs, strict=True):
            links = {film: Twins([entry.file for entry in each]) for film, each in twins.items()}
            copies = []
            for entry in cluster.others:
                if pair := by_copy.get(entry.file.film):
                    copy = self._duplicate(
                        entry, pair, contrast_of[_films(pair)], entry.file in cluster.overruled
                    )
                else:
                    copy = _twin(cluster.keep, entry)
                if frees_nothing := links[entry.file.film].why_frees_nothing(
                    entry.file, cluster.keep.file
                ):
                    copy = replace(copy, reclaimable=False, stays=frees_nothing, pinned=True)
                elif is_local(entry.file) and is_local(cluster.keep.file):
                    copy = self._apply_file_rules(cluster.keep, copy)
                copies.append(copy)
            described.append(copies)
        return described

    def _apply_file_rules(self, primary: Entry, copy: Copy) -> Copy:
        """Add what depends on the two paths and not on their content: attributes and location."""
        locations, path = self._grouper.locations, copy.entry.file.path
        if reason := locations.describe_transience(primary.file.path, path):
            return replace(copy, reclaimable=False, stays=reason, pinned=True)
        try:
            if missing := find_missing_attributes(primary.file.path, path):
                differences = [*copy.differences, *missing]
                copy = replace(copy, differences=differences, reclaimable=False, proof="refuted")
            reason = locations.describe_displacement(primary, path)
        except FileNotFoundError, NotADirectoryError:  # the plan reports a file that is gone
            return copy
        except OSError as error:
            reason = f"the attributes of {error.filename or path} cannot be read: {error.strerror}"
        if reason and not copy.stays:
            return replace(copy, reclaimable=False, stays=reason, checked=None)
        return copy

    def _pairs(self, cluster: Cluster, films: dict[str, list[Entry]]) -> dict[str, _Pair]:
        """By the film of each copy that is not the keep's."""
        if len(films) < 2 or not (keep := video_of(films[cluster.keep.file.film])):
            return {}
        others = (video_of(twins) for film, twins in films.items() if film != keep.file.film)
        return {copy.file.film: _Pair(keep, copy) for copy in others if copy}

    def _duplicate(self, entry: Entry, pair: _Pair, contrast: Contrast, keep_chosen: bool) -> Copy:
        shared, (edits, differences, proof, *_) = self._verifier(*_films(pair)), contrast
        assert shared
        confidence = self._graph.confidence(*_films(pair))
        read = proof and proof.complete and not (proof.obstacle or any(proof.damaged))
        if read and contrast.kinds.isdisjoint(("footage", "overlay")):
            confidence = max(confidence, EVERY_FRAME_FOUND)
        damaged = pair.keep.facts.damaged or bool(proof and proof.damaged[0])
        stays = "its keeper is damaged" if damaged else contrast.objection(keep_chosen)
        checked = None
        if proof and proof.complete and not stays:
            checked = Checked(proof.digests, proof.same_clock, keep_chosen, proof.better)
        return Copy(
            entry,
            "duplicate",
            confidence,
            shared.segments,
            differences,
            not (edits or differences or stays),
            stays,
            edits,
            _status(proof, checked, keep_chosen),
            checked,
            pinned=damaged,
        )


def _twin(keep: Entry, entry: Entry) -> Copy:
    relation, confidence = twin_relation(keep.file, entry.file)
    if not are_identical(keep.file, entry.file):
        return Copy(
            entry,
            relation,
            confidence,
            [],
            [],
            False,
            "not all of its bytes could be compared with the keeper's",
        )
    checked = Checked((keep.file.digest, entry.file.digest), same_clock=True)
    return Copy(entry, relation, confidence, [], [], True, proof="proved", checked=checked)


def _status(proof: Proof | None, checked: Checked | None, keep_chosen: bool) -> ProofStatus:
    if proof and (proof.differences or proof.damaged[0] or (proof.better and not keep_chosen)):
        return "refuted"
    return "proved" if checked else "unchecked"


def _staying_alike(copies: Sequence[Copy]) -> list[list[Entry]]:
    """Sets of copies that stay with the same kinds, and of identical ones that may yet stay."""
    alike = defaultdict(list)
    for copy in copies:
        if not (copy.reclaimable or copy.pinned):
            alike[tuple(copy.kinds)].append(copy.entry)
        elif copy.proof == "unchecked" and not copy.pinned:
            alike[(copy.entry.file.film,)].append(copy.entry)
    crowds = [entries for entries in alike.values() if len(by_film(entries)) > MAX_PEERS]
    sets = [entries for entries in alike.values() if entries not in crowds]
    sets += [twins for entries in crowds for twins in by_film(entries).values()]
    return [entries for entries in sets if len(entries) > 1]


def _held(copy: Copy, holder: Holder | None) -> Copy:
    return replace(copy, holder=holder, reclaimable=True) if holder else copy


def _films(pair: _Pair) -> tuple[str, str]:
    return pair.keep.file.film, pair.copy.file.film
