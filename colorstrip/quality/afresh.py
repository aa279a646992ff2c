"""A proof from two files alone, for a pair that no stored match describes."""

from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import File
from colorstrip.quality.proof import Proof, ProofJob


def prove_afresh(files: tuple[File, File]) -> Proof:
    """Of a keep and a copy. It decodes both, so it belongs in a worker."""
    from colorstrip.align.compare import compare
    from colorstrip.align.footage import Footage
    from colorstrip.fingerprint.packing import unpack_track
    from colorstrip.quality.alignment import align_films
    from colorstrip.quality.looks import compare_looks
    from colorstrip.quality.proving import prove
    from colorstrip.scan.jobs import Job, make_film

    keep, copy = (make_film(Job(file)) for file in files)
    tracks = unpack_track(keep.track), unpack_track(copy.track)
    if not (segments := compare(*map(Footage, tracks)).segments):
        raise UnreadableError("no footage of one is found in the other")
    alignment = align_films(segments, keep.facts, copy.facts)
    moments = compare_looks(*tracks, alignment).a.moments
    return prove(ProofJob(*files, (keep.facts, copy.facts), alignment, moments))
