"""The best of several films that are copies of one another."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from colorstrip.model.time_map import Span
from colorstrip.quality.measurements import Measurements, Video
from colorstrip.quality.merits import (
    BY_FRAMES,
    BY_MARGINS,
    Lead,
    Merit,
    Witnesses,
    needs_frames,
    weigh,
)

MAX_WITNESSES = 24  # of a larger group, so that its time grows only with its size
MAX_REASONS = 3
_WEIGHTS = {merit: place for place, merit in enumerate(Merit)}


@dataclass
class _Contest:
    leader: Video
    rivals: list[Video]
    witnesses: list[Video]
    merits: set[Merit] = field(default_factory=set)
    reoriented: dict[str, bool] = field(default_factory=dict)  # by film, beside the first leader


def likeliest_best(videos: Sequence[Video]) -> list[Video]:
    """By their facts alone, best first: the unedited film most often has the commonest shape."""
    shapes = Counter(map(_shape, videos))
    return sorted(videos, key=lambda each: (-shapes[_shape(each)], -each.file.size, each.file.film))


def best_of_each(
    fields: Sequence[Sequence[Video]],
    measurements: Measurements,
    idents: Mapping[str, Sequence[Span]],
) -> list[tuple[Video, str]]:
    """Of each list, the best and why it won. `idents` is what recurs in unrelated films.

    A leader meets all its rivals at once, in every list. Those who beat it play the next round.
    """
    contests = []
    for videos in fields:
        leader, *rivals = likeliest_best(videos)
        witnesses = sorted(videos, key=lambda each: each.file.film)[:MAX_WITNESSES]
        contests.append(_Contest(leader, rivals, witnesses))
    while playing := [contest for contest in contests if contest.rivals]:
        measurements.compare(
            ((each.leader, rival) for each in playing for rival in each.rivals), BY_MARGINS
        )
        close = [
            (each.leader, rival)
            for each in playing
            for _, rival, is_close in _leads(each, measurements, idents)
            if is_close
        ]
        measurements.compare(close, BY_FRAMES)
        for contest in playing:
            _advance(
                contest, [(lead, rival) for lead, rival, _ in _leads(contest, measurements, idents)]
            )
    return [(contest.leader, _sentence(contest.merits)) for contest in contests]


def _leads(
    contest: _Contest, measurements: Measurements, idents: Mapping[str, Sequence[Span]]
) -> Iterator[tuple[Lead, Video, bool]]:
    """The leader's lead over each rival, and whether frames could change that."""
    leader = contest.leader
    alignments = {
        rival.file.film: measurements.alignment(leader, rival) for rival in contest.rivals
    }
    if not contest.reoriented:
        contest.reoriented = {film: each.reoriented for film, each in alignments.items() if each}
        contest.reoriented[leader.file.film] = False
    for rival in contest.rivals:
        alignment, found = alignments[rival.file.film], measurements.comparison(leader, rival)
        if alignment and found:
            others = [
                each for each in contest.witnesses if each is not leader and each is not rival
            ]
            ways = [contest.reoriented.get(each.file.film) for each in (leader, *others)]
            witnesses = Witnesses(
                [each.facts for each in others],
                sum(1 if way == ways[0] else -1 for way in ways[1:] if way is not None),
                (idents.get(leader.file.film, ()), idents.get(rival.file.film, ())),
            )
            facts, sizes = (leader.facts, rival.facts), (leader.file.size, rival.file.size)
            lead = weigh(found, facts, sizes, alignment, witnesses)
            yield lead, rival, needs_frames(lead, facts, sizes, alignment)


def _advance(contest: _Contest, leads: list[tuple[Lead, Video]]) -> None:
    winners = sorted(
        (each for each in leads if each[0][1] < 0), key=lambda each: _WEIGHTS[each[0][0]]
    )
    if not winners:
        contest.merits |= {merit for (merit, lead), _ in leads if lead}
        contest.rivals = []
        return
    # What put the old leader ahead says nothing sure of the new one. So those play again who lost
    # on less than the new one won on.
    (won_on, _), contest.leader = winners[0]
    contest.merits = {won_on}
    again = [each for each in leads if each[0][1] >= 0 and _WEIGHTS[each[0][0]] > _WEIGHTS[won_on]]
    contest.rivals = [rival for _, rival in (*winners[1:], *again)]


def _shape(video: Video) -> tuple[float, float]:
    return round(video.facts.duration * 2), round(video.facts.width / max(video.facts.height, 1), 1)


def _sentence(merits: set[Merit]) -> str:
    phrases = [merit.value for merit in Merit if merit in merits][:MAX_REASONS]
    if len(phrases) > 1:
        return f"it {', '.join(phrases[:-1])} and {phrases[-1]}"
    return f"it {phrases[0]}" if phrases else "no copy measures better"
