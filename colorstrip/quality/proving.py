"""Reads a copy and its keep for a proof. All of it runs in a worker."""

from dataclasses import replace

from colorstrip.align.segments import merge
from colorstrip.containment.audio import AudioComparer
from colorstrip.containment.intervals import MappedInterval, extend_over_timeline
from colorstrip.containment.inventory import Inventory, find_missing_data, read_inventory
from colorstrip.containment.parameters import describe_video_advantage
from colorstrip.containment.subtitles import SYNC_TOLERANCE_SECONDS
from colorstrip.files.identity import digest_file, reading, require_unchanged
from colorstrip.media.frames import WholeFilm
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import File
from colorstrip.model.time_map import TimeMap
from colorstrip.quality.alignment import Alignment
from colorstrip.quality.descent import find_descent
from colorstrip.quality.estimate import MAX_TILT
from colorstrip.quality.glance import suspect_spans
from colorstrip.quality.merits import MIN_CHANGING_FRAMES, SMOOTHER, is_animation
from colorstrip.quality.picture import OTHER_SPEED, PictureComparison
from colorstrip.quality.proof import Proof, ProofJob, stamp_of
from colorstrip.quality.samples import take_samples
from colorstrip.quality.stretches import SAME_LINE_SECONDS, matched_stretches
from colorstrip.results import Difference

CUT_MARGIN = 0.1  # seconds of sound beside a cut, which editors fade


def prove(job: ProofJob) -> Proof:
    """A fault that may pass is raised. Any other is the proof's `obstacle`."""
    require_unchanged(job.keep, job.copy)
    with reading(job.keep, job.copy):
        return _prove(job)


def _prove(job: ProofJob) -> Proof:
    files = job.keep, job.copy
    unread = Proof((stamp_of(job.keep), stamp_of(job.copy)))
    if job.previous and job.previous.digests == tuple(map(digest_file, files)):
        return job.previous.restamped(*files)
    try:
        proof = _read(job, unread)
    except UnreadableError as error:
        if error.passing:
            raise
        proof = replace(unread, complete=True, obstacle=str(error))
    except MemoryError, ImportError:
        raise
    except Exception as error:  # no file may stop a report, and none may pass unread
        raise UnreadableError(f"it caused an unexpected {error!r}", passing=True) from error
    if proof.complete:
        proof = replace(proof, digests=(digest_file(job.keep), digest_file(job.copy)))
    return proof


def sound_alike(a: File, b: File, alignment: Alignment) -> bool:
    """Whether two films whose pictures look the same also sound the same."""
    primary, copy = read_inventory(a.path), read_inventory(b.path)
    intervals = extend_over_timeline(matched_stretches(alignment, sparse=False), [], CUT_MARGIN)
    return AudioComparer(primary, copy, intervals, is_exact=False).has_same_first_track()


def _read(job: ProofJob, proof: Proof) -> Proof:
    keep, copy = read_inventory(job.keep.path), read_inventory(job.copy.path)
    frame_rates = job.facts[0].frame_rate, job.facts[1].frame_rate
    proof = replace(
        proof,
        damaged=(keep.is_damaged, copy.is_damaged),
        better=describe_video_advantage(keep.video, copy.video, frame_rates),
    )
    sparse = any(facts.plan == "key" for facts in job.facts)
    hints = matched_stretches(job.alignment, sparse)
    if _has_same_packets(keep, copy):
        whole = [MappedInterval((0, job.facts[1].duration), TimeMap())]
        return _with_tracks(job, replace(proof, complete=True), (keep, copy), whole, 0.0, False)
    inventories, slack = (keep, copy), SAME_LINE_SECONDS[sparse]
    if job.depth == "tracks" or any(proof.damaged):
        proof = _with_tracks(job, proof, inventories, hints, slack, False)
        return replace(proof, complete=any(proof.damaged))
    if job.depth == "until refuted":  # by the sound if it can, which costs far less
        lesser = _with_tracks(job, proof, inventories, hints, slack, False)
        if lesser.differences:
            return lesser
    suspects = (
        suspect_spans((job.keep.path, job.copy.path), job.facts) if job.depth == "glance" else None
    )
    if suspects != []:
        proof, stretches = _with_picture(job, proof, hints)
        if stretches:
            return _with_tracks(job, proof, inventories, stretches, 0.0, True)
        if proof.complete or suspects is None:
            return proof
        # One difference is confirmed, so it is a version. The glance says where the rest are.
        kind = proof.differences[0].kind
        spans = merge([*suspects, *(each.at for each in proof.differences if each.at)])
        proof = replace(proof, differences=[Difference(kind, span) for span in spans])
    return _with_tracks(job, replace(proof, glanced=True), inventories, hints, slack, False)


def _has_same_packets(keep: Inventory, copy: Inventory) -> bool:
    """Equal packets, shown alike and for as long, need no decoding."""
    return (
        keep.frames_digest == copy.frames_digest
        and keep.video.display == copy.video.display
        and keep.hidden_frame_count == copy.hidden_frame_count
        and abs(keep.duration - copy.duration) <= 0.1 + OTHER_SPEED * keep.duration
    )


def _with_picture(
    job: ProofJob, proof: Proof, hints: list[MappedInterval]
) -> tuple[Proof, list[MappedInterval]]:
    """Also gives where the frames were found, unless the search was broken off."""
    if job.alignment.tilt > MAX_TILT:
        return replace(proof, complete=True, edits=["framing"], obstacle="it is tilted"), []
    paths = job.keep.path, job.copy.path
    samples = take_samples(paths, job.facts, job.alignment, job.moments)
    keep, copy = (WholeFilm(path, job.threads) for path in paths)
    found = PictureComparison(keep, copy, job.facts, samples.framing).run(
        (samples.twins[0][0].planes, samples.twins[0][1].planes),
        hints,
        job.depth != "everything",
    )
    differences = [Difference("footage", span) for span in found.footage]
    differences += [Difference("overlay", span) for span in found.overlays]
    if not copy.duration:
        return replace(proof, differences=differences), []

    descent = find_descent(samples, job.facts, (job.keep.size, job.copy.size))
    # An edit shows descent by itself. A tag never does, since any program can copy one.
    edited = bool(found.edits or found.overlays) and descent.source >= 0
    weighed = descent.source >= 0 and descent.sure and not descent.regraded
    changing_in_keep, changing_in_copy = samples.changing
    smoother = "speed" not in found.edits and changing_in_copy >= max(
        SMOOTHER * changing_in_keep, MIN_CHANGING_FRAMES
    )
    better = proof.better
    if is_animation(job.facts[0]) > is_animation(job.facts[1]):
        better = "a more playable format"
    elif found.smoother or smoother:
        better = "more frames"
    elif (descent.source < 0 and descent.sure) or (
        found.sharper and not (found.edits or descent.altered)
    ):
        better = "more detail"
    proof = replace(
        proof,
        complete=True,
        differences=differences,
        edits=sorted(found.edits),
        damaged=(keep.damaged, copy.damaged),
        better=better,
        doubtful=not (weighed or edited),
    )
    return proof, found.stretches


def _with_tracks(
    job: ProofJob,
    proof: Proof,
    inventories: tuple[Inventory, Inventory],
    stretches: list[MappedInterval],
    slack: float,
    check_keep: bool,
) -> Proof:
    """Adds the sound and all other parts. `slack` is how many seconds the stretches may be out."""
    keep, copy = inventories
    own = [each.at for each in proof.differences if each.kind == "footage" and each.at]
    intervals = extend_over_timeline(stretches, own, CUT_MARGIN + 4 * slack)
    audio = AudioComparer(keep, copy, intervals, is_exact=not slack).compare_tracks(check_keep)
    differences = [*proof.differences, *(Difference("sound", span) for span in audio.intervals)]
    differences += find_missing_data(keep, copy, stretches, slack)
    return replace(
        proof,
        differences=list(dict.fromkeys(differences)),
        same_clock=all(
            abs(each.to_primary.at(time) - time) <= SYNC_TOLERANCE_SECONDS
            for each in stretches
            for time in each.span
        ),
        damaged=(
            proof.damaged[0] or audio.is_primary_damaged,
            proof.damaged[1] or audio.is_copy_damaged,
        ),
        better=proof.better or audio.advantage,
    )
