"""All stored films that share footage with one film, and how they differ. Nothing is written."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from colorstrip.align.shared import Link
from colorstrip.dedupe.grouping import by_film, video_of
from colorstrip.dedupe.lookup import Lookup
from colorstrip.graph.shortlist import FieldSearch
from colorstrip.model.records import File, Film
from colorstrip.quality.contrast import Contrast, Effort, contrasts
from colorstrip.quality.measurements import Video, is_quick
from colorstrip.quality.proof import Depth
from colorstrip.results import Explanation, Match
from colorstrip.store.context import Context

FIRST_SEARCH, WIDEST_SEARCH = 20, 2000  # relatives


class Relative(NamedTuple):
    video: Video
    link: Link  # with the film that was asked about as `a`
    matches: list[Match]  # one for each of its files


class Relatives:
    def __init__(self, context: Context) -> None:
        self.lookup = Lookup(context)

    def of(
        self, file: File, film: Film, locate: Callable[[File], File | None] = lambda file: file
    ) -> list[Relative]:
        """Best first. Files of the same film are a relative too.

        `locate` returns the record to use for a stored file, or None to leave it out.
        """
        wanted = FIRST_SEARCH
        while True:
            matches, links = self.lookup.matches(file, film, FieldSearch(), wanted)
            if len(links) < wanted or wanted >= WIDEST_SEARCH:
                break
            wanted *= 4
        links[film.id] = Link("duplicate", (1.0, 1.0))
        sharing = {
            located: replace(match, b=replace(match.b, file=located))
            for match in matches
            if match.relation != "family" and (located := locate(match.b.file))
        }
        return [
            Relative(video, links[other], [sharing[entry.file] for entry in entries])
            for other, entries in by_film(match.b for match in sharing.values()).items()
            if (video := video_of(entries))
        ]

    def contrasts(
        self, pairs: Sequence[tuple[Video, Video]], effort: Effort, deepest: Depth = "everything"
    ) -> list[Contrast]:
        return contrasts(self.lookup.measurements, self.lookup.verifier, pairs, effort, deepest)

    def with_differences[Result: (Match, Explanation)](
        self, results: Sequence[Result]
    ) -> list[Result]:
        """With what each duplicate `b` has that `a` lacks. Only short films are read for it."""
        pairs: dict[int, tuple[Video, Video]] = {
            at: (Video(each.a.file, each.a.facts), Video(each.b.file, each.b.facts))
            for at, each in enumerate(results)
            if each.relation == "duplicate"
            and each.a.file.film != each.b.file.film
            and each.a.facts
            and each.b.facts
        }
        quick: dict[int, tuple[Video, Video]] = {
            at: pair for at, pair in pairs.items() if all(is_quick(v.facts) for v in pair)
        }
        slow = [at for at in pairs if at not in quick]
        found = dict(zip(quick, self.contrasts([*quick.values()], "quick"), strict=True))
        found |= zip(slow, self.contrasts([pairs[at] for at in slow], "none"), strict=True)
        return [
            replace(each, edits=found[at].edits, differences=found[at].differences)
            if at in found
            else each
            for at, each in enumerate(results)
        ]


def find(
    context: Context, file: File, film: Film, search: FieldSearch, page: slice, least: float
) -> list[Match]:
    """One page of a film's matches, best first, families included."""
    relatives = Relatives(context)
    matches, _ = relatives.lookup.matches(file, film, search, page.stop)
    return relatives.with_differences([m for m in matches if m.confidence >= least][page])
