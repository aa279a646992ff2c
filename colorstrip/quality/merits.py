"""Two copies of one film, side by side: in which ways is each the better? Nothing is read here."""

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from colorstrip.align.geometry import area
from colorstrip.align.segments import total
from colorstrip.containment.parameters import has_better_encoding
from colorstrip.model.records import Facts
from colorstrip.model.time_map import Span
from colorstrip.quality.alignment import Alignment
from colorstrip.quality.looks import Looks

SAME_LENGTH_SECONDS = 0.15  # a change of frame rate moves the end by up to a frame or two
# In seconds and as a share: a long film's few seconds of credits do not outweigh its picture.
SAME_LENGTH = (SAME_LENGTH_SECONDS, 0.01)
RETIMED_LENGTH = (0.7, 0.03)  # the error in a length that was worked out from a change of speed
IDENT_ERROR_SECONDS = 0.5  # the error in the length of a recurring opening
SMOOTHER = 1.4  # times as many different frames: 50 against 25, but not 30 against 24
MIN_CHANGING_FRAMES = 6  # below which their count is chance
HINTS_OF_MORE = (1.4, 2.0, SMOOTHER)  # times the pixels, bytes and frames of a clearly better copy
PADDED = 0.97  # share of the frame that the other copy's frame fills
LONGER_SOUND = 0.5  # seconds


class Merit(Enum):
    """In order of weight. Each value follows the word "it"."""

    UNDAMAGED = "is undamaged"
    COMPLETE = "is the most complete"
    UNCROPPED = "shows more of the picture"
    COLOUR = "is in colour"
    VIDEO = "is a video and not an animated picture"
    NO_LOGO = "has no added logo"
    DETAIL = "has more real detail"
    MOTION = "has more real frames"
    HDR = "has real HDR highlights"
    SOUND = "has more sound tracks"
    SUBTITLES = "has more subtitle tracks"
    STREAMS = "has more besides its picture and sound"
    NO_OPENING = "has no added opening or ending"
    UNPADDED = "is not padded"
    USUAL_WAY = "is not mirrored or turned"
    USUAL_SPEED = "runs at the usual speed"
    USUAL_LENGTH = "has the few seconds that the shorter one lacks"
    UNALTERED = "has no added grain or sharpening"
    SOURCE = "shows the signs of being the source"
    BETTER_SOUND = "has the better sound"
    CAPTURE = "has the camera's own tags"
    TAGS = "has more tags"
    LARGER = "is the largest of the copies that measure the same"


type Lead = tuple[Merit, int]  # above 0 for a, below 0 for b, and 0 for neither


class Descent(NamedTuple):
    source: int  # 1 if a is likelier to be the source, -1 if b is, and 0 if nothing tells
    sure: bool  # the signs agree
    clear: bool  # and anyone would see that the source has more detail
    altered: bool = False  # the other seems to have added grain or sharpening
    regraded: bool = False  # so that only a large lead in texture counts


class FrameComparison(NamedTuple):
    descent: Descent
    logo: int  # 1 if a has one that b has not, and -1 for b
    changing: tuple[int, int]  # frames of each that differ from the one before, in one stretch
    highlights: int  # 1 if only a has HDR highlights, and -1 for b

    def reversed(self) -> FrameComparison:
        descent = self.descent._replace(source=-self.descent.source)
        return FrameComparison(descent, -self.logo, self.changing[::-1], -self.highlights)


class QualityComparison(NamedTuple):
    looks: Looks
    shows_more: tuple[bool, bool]  # whether each has picture that the other lacks
    frames: FrameComparison | None  # unless the rest decides, or they could not be read
    reach: int  # how far the measuring went: one of the three below

    def reversed(self) -> QualityComparison:
        frames = self.frames and self.frames.reversed()
        return QualityComparison(self.looks.reversed(), self.shows_more[::-1], frames, self.reach)


BY_TRACKS, BY_MARGINS, BY_FRAMES = range(3)


class Witnesses(NamedTuple):
    """What the other copies say, where two alone cannot show which was changed."""

    facts: Sequence[Facts] = ()
    lie_as_a: int = 0  # how many more of them lie as a does than do not
    idents: tuple[Sequence[Span], Sequence[Span]] = ((), ())  # what recurs in unrelated films


def weigh(
    found: QualityComparison,
    facts: tuple[Facts, Facts],
    sizes: tuple[int, int],
    alignment: Alignment,
    witnesses: Witnesses,
) -> Lead:
    """The weightiest merit on which they differ."""
    (a, b), frames = facts, found.frames
    leads = [*_content(found, facts, alignment, witnesses)]
    if frames:
        leads += [
            (Merit.NO_LOGO, -frames.logo),
            (Merit.DETAIL, frames.descent.source * frames.descent.clear),
        ]
    if frames:
        fewer, more = sorted(frames.changing)
        smoother = _sign(frames.changing[0] - frames.changing[1])
        real = alignment.time_map.rate == 1 and frames.descent.source != -smoother
        leads.append(
            (Merit.MOTION, smoother * (real and more >= max(SMOOTHER * fewer, MIN_CHANGING_FRAMES)))
        )
    leads.append((Merit.HDR, frames.highlights if frames else a.hdr - b.hdr))
    leads += _form(found, facts, alignment, witnesses)
    # Tags rank below every measurement of content, and above a guess at the source.
    capture = shows_capture(a) - shows_capture(b)
    if frames and (frames.descent.sure or not capture):
        leads.append(
            (Merit.UNALTERED if frames.descent.altered else Merit.SOURCE, frames.descent.source)
        )
    leads.append((Merit.BETTER_SOUND, _sounds_better(a, b) - _sounds_better(b, a)))
    leads.append((Merit.CAPTURE, capture))
    leads.append((Merit.TAGS, _holds_more(set(a.extras), set(b.extras))))
    # The extra bytes may be data that no measurement covers.
    leads.append((Merit.LARGER, sizes[0] - sizes[1]))
    return next((lead for lead in leads if lead[1]), leads[-1])


def needs_frames(
    lead: Lead, facts: tuple[Facts, Facts], sizes: tuple[int, int], alignment: Alignment
) -> bool:
    """Whether frames could overturn what was weighed without them."""
    (merit, side), order = lead, list(Merit)
    if order.index(merit) < order.index(Merit.NO_LOGO):
        return False
    if merit is Merit.HDR or order.index(merit) > order.index(Merit.USUAL_LENGTH):
        return True
    boxes = alignment.in_a(), alignment.reversed().in_a()
    winner, loser = (
        (each.width * each.height * area(box), size / each.duration, each.frame_rate)
        for each, size, box in [*zip(facts, sizes, boxes, strict=True)][:: 1 if side > 0 else -1]
    )
    return any(
        theirs > more * ours
        for ours, theirs, more in zip(winner, loser, HINTS_OF_MORE, strict=True)
    )


def shows_capture(facts: Facts) -> bool:
    """A date alone shows nothing: many programs write the day on which they ran."""
    return bool(facts.place or facts.camera)


def is_animation(facts: Facts) -> bool:
    return facts.codec in ("gif", "apng", "webp")


def _content(
    found: QualityComparison, facts: tuple[Facts, Facts], alignment: Alignment, witnesses: Witnesses
) -> Iterator[Lead]:
    """What one has of the film and the other lacks."""
    (a, b), looks = facts, found.looks
    yield Merit.UNDAMAGED, b.damaged - a.damaged
    yield Merit.COMPLETE, looks.fuller
    if longer := _longer(looks, facts, alignment):
        long, short = facts[::longer]
        ident = longer * total(witnesses.idents[longer < 0])
        only_ident = bool(ident) and _longer(looks, facts, alignment, -ident) != longer
        # A trim seldom falls on a cut, and more seldom still in the same place in most copies.
        at_a_cut = (looks.a if longer > 0 else looks.b).cut_to_extra
        added = at_a_cut and _as_long(short, witnesses) > _as_long(long, witnesses)
        yield Merit.COMPLETE, 0 if only_ident or added else longer
    yield Merit.UNCROPPED, found.shows_more[0] - found.shows_more[1]
    yield Merit.COLOUR, looks.b.greyed - looks.a.greyed
    yield Merit.VIDEO, is_animation(b) - is_animation(a)


def _form(
    found: QualityComparison, facts: tuple[Facts, Facts], alignment: Alignment, witnesses: Witnesses
) -> Iterator[Lead]:
    """What comes with the film, and how each presents it."""
    a, b = facts
    yield Merit.SOUND, len(a.sound) - len(b.sound)
    yield Merit.SUBTITLES, len(a.subtitles) - len(b.subtitles)
    yield (
        Merit.STREAMS,
        _holds_more(
            *({name for name in each.extras if not name.endswith(" tag")} for each in facts)
        ),
    )
    yield Merit.NO_OPENING, -_longer(found.looks, facts, alignment)
    boxes = alignment.in_a(), alignment.reversed().in_a()
    padded_a, padded_b = ((x1 - x0) * (y1 - y0) < PADDED for x0, y0, x1, y1 in boxes)
    yield Merit.UNPADDED, padded_b - padded_a
    yield Merit.USUAL_WAY, witnesses.lie_as_a * alignment.reoriented
    if alignment.time_map.rate != 1:
        yield Merit.USUAL_SPEED, _as_long(a, witnesses) - _as_long(b, witnesses)
    elif abs(gap := a.duration - b.duration) > RETIMED_LENGTH[0]:
        # Too little to outweigh a better picture, but a keep without it would hold no other copy.
        usual = _sign(_as_long(a, witnesses) - _as_long(b, witnesses))
        yield Merit.USUAL_LENGTH, usual * (usual == _sign(gap))


def _longer(
    looks: Looks, facts: tuple[Facts, Facts], alignment: Alignment, ident: float = 0.0
) -> int:
    (a, b), rate = facts, alignment.time_map.rate
    gap = a.duration + ident - b.duration / rate
    shown_gap = gap - looks.a.blank_seconds + looks.b.blank_seconds / rate
    seconds, share = SAME_LENGTH if rate == 1 else RETIMED_LENGTH
    slack = max(seconds, IDENT_ERROR_SECONDS * bool(ident), share * a.duration)
    # Black ends are measured only to a sample, so they must not make a gap of their own.
    return (min(gap, shown_gap) > slack) - (max(gap, shown_gap) < -slack)


def _as_long(facts: Facts, witnesses: Witnesses) -> int:
    return sum(
        abs(each.duration - facts.duration) <= SAME_LENGTH_SECONDS for each in witnesses.facts
    )


def _sounds_better(a: Facts, b: Facts) -> bool:
    """By their first tracks: longer, or else better coded, or else surround."""
    if not (a.sound_formats and b.sound_formats):
        return False
    mine, theirs = a.sound_formats[0], b.sound_formats[0]
    if mine.seconds and theirs.seconds and abs(mine.seconds - theirs.seconds) > LONGER_SOUND:
        return mine.seconds > theirs.seconds
    wider = mine.channels > max(theirs.channels, 2) and not has_better_encoding(theirs, mine)
    return has_better_encoding(mine, theirs) or wider


def _holds_more(a: set[str], b: set[str]) -> int:
    return (a > b) - (a < b)


def _sign(value: float) -> int:
    return (value > 0) - (value < 0)
