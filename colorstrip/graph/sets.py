"""Films that are duplicates, directly or through others."""


class DuplicateSets:
    """Sets of films that can be joined. Each is named by its lowest film id."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._members: dict[str, list[str]] = {}

    def __call__(self, film: str) -> str:
        return self._parents.get(film, film)

    def members(self, film: str) -> list[str]:
        return self._members.get(self(film), [film])

    def join(self, a: str, b: str) -> bool:
        kept, ended = sorted((self(a), self(b)))
        if kept != ended:
            moving = self._members.pop(ended, [ended])
            self._parents |= dict.fromkeys(moving, kept)
            self._members[kept] = self._members.get(kept, [kept]) + moving
        return kept != ended
