"""The work of a worker on a batch of pairs: first by their tracks, and later by their files."""

from collections import OrderedDict
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import NamedTuple

from colorstrip.align.compare import compare
from colorstrip.align.footage import Footage
from colorstrip.align.leads import Lead, find_leads, is_short_beside
from colorstrip.align.repeats import with_repeats
from colorstrip.align.segments import reverse
from colorstrip.align.shared import SharedFootage
from colorstrip.files.identity import reading
from colorstrip.fingerprint.packing import unpack_track
from colorstrip.graph.closeups import Closeups
from colorstrip.graph.following import follow_leads
from colorstrip.graph.refining import refine, would_learn
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import File
from colorstrip.runtime.worker import beat

type Pair = tuple[str, str]

UNPACKED_SAMPLES = 8_000  # kept at hand in each process; about 100 MB


@dataclass(frozen=True)
class PairRecord:
    """What is known of two films, in the order of their ids."""

    shared: SharedFootage | None = None
    leads: tuple[Lead, ...] = ()  # in the longer one
    unread: tuple[bool, bool] = (False, False)  # its frames could settle something


class Batch(NamedTuple):
    pairs: dict[Pair, PairRecord | None]
    tracks: dict[str, bytes]
    files: dict[str, File]  # by film: those that are to be read


def compare_batch(batch: Batch) -> dict[Pair, PairRecord | None]:
    records = {}
    for pair in batch.pairs:
        packed = [batch.tracks[film] for film in pair]
        records[pair] = record_of(*map(_unpacked, packed)) if all(packed) else None
    return records


def record_of(a: Footage, b: Footage) -> PairRecord | None:
    found = compare(a, b)
    segments, leads = with_repeats(a, b, found.segments), []
    if is_short_beside(b, a):
        leads = find_leads(a, b, segments, found.rejected)
    elif is_short_beside(a, b):
        leads = find_leads(b, a, reverse(segments), found.reversed().rejected)
    if not (segments or leads):
        return None
    unread = (a.sparse, b.sparse) if _are_long_and_short(a, b) else would_learn(a, b, segments)
    rough = any(each.evidence.sparse for each in segments)
    shared = SharedFootage.of(segments, a, b, not rough) if segments else None
    return PairRecord(shared, tuple(leads), unread)


def refine_batch(batch: Batch) -> dict[Pair, PairRecord | None]:
    """A pair is left out if a file of it cannot be read now, and may be later."""
    records: dict[Pair, PairRecord | None] = {}
    films: dict[str, Closeups] = {}
    with ExitStack() as opened:
        for pair, record in batch.pairs.items():
            assert record
            beat()
            for film in films.keys() - set(pair):
                films.pop(film).close()
            for film in set(pair) - films.keys():
                file = batch.files.get(film)
                films[film] = Closeups(_unpacked(batch.tracks[film]), file.path if file else None)
                opened.callback(films[film].close)
            try:
                with reading(*filter(None, map(batch.files.get, pair))):
                    refined = _refined(films[pair[0]], films[pair[1]], record)
                records[pair] = refined
            except MemoryError, ImportError:
                raise
            except Exception as error:  # no file may stop a report; the tracks' verdict stands
                for film in pair:
                    films.pop(film).close()
                if isinstance(error, UnreadableError) and not error.passing:
                    records[pair] = PairRecord(record.shared)
    return records


def _refined(a: Closeups, b: Closeups, record: PairRecord) -> PairRecord | None:
    segments, leads = record.shared.segments if record.shared else [], record.leads
    if (leads or _are_long_and_short(a.footage, b.footage)) and a.is_known and b.is_known:
        if a.duration > b.duration:
            segments = follow_leads(a, b, segments, list(leads))
        else:
            segments = reverse(follow_leads(b, a, reverse(segments), list(leads)))
        leads = ()
    segments, exact = refine(a, b, segments)
    if not (segments or leads):
        return None
    shared = SharedFootage.of(segments, a.footage, b.footage, exact)
    known = a.is_known and b.is_known
    unread = (
        record.unread[0] and not (known and a.at_hand),
        record.unread[1] and not (known and b.at_hand),
    )
    return replace(record, shared=shared if segments else None, leads=leads, unread=unread)


def _are_long_and_short(a: Footage, b: Footage) -> bool:
    return is_short_beside(a, b) or is_short_beside(b, a)


_recent: OrderedDict[bytes, Footage] = OrderedDict()


def _unpacked(packed: bytes) -> Footage:
    if (footage := _recent.pop(packed, None)) is None:
        footage = Footage(unpack_track(packed))
        held = sum(len(each.times) for each in list(_recent.values()))
        while held > UNPACKED_SAMPLES and _recent:
            held -= len(_recent.popitem(last=False)[1].times)
    _recent[packed] = footage
    return footage
