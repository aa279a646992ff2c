"""Cards in places that do not shift while the user works through them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any

from colorstrip.model.notes import Place
from colorstrip.report.cards import Card
from colorstrip.review.names import address, film_of, natural

ORDERS: dict[str, Callable[[Card], Any]] = {
    "space": lambda card: (-card.reclaimable_bytes, -len(card.rows)),
    "name": lambda card: natural(card.rows[0].entry.file.path),
    "doubt": lambda card: min(row.confidence or 0 for row in card.rows[1:]),
}


class Shelf:
    """A card keeps its key and its place in every order, whatever is decided about it.

    One that no longer holds is only marked as dissolved, so that an undo finds its place again.
    """

    def __init__(self, cards: Iterable[Card], keys: dict[Place, str]) -> None:
        """`keys` has the key of each grouped file's group. The shelf of groups fills it."""
        self.cards: dict[str, Card] = {}
        self.dissolved: set[str] = set()
        self.changed: dict[str, int] = {}  # by key, the revision at which it last did
        self._keys = keys
        self._first: dict[str, Card] = {}  # by key, the card that set its place
        self._orders: dict[str, list[str]] = {}
        self.update(cards, None, 0)

    def in_order(self, order: str) -> list[str]:
        if order not in self._orders:
            rank = ORDERS[order]
            self._orders[order] = sorted(self.cards, key=lambda key: rank(self._first[key]))
        return self._orders[order]

    def find(self, wanted: str) -> str | None:
        """The key of a card, given that or the address of any of its files, even a former one."""
        if wanted in self.cards:
            return wanted
        film = film_of(wanted.rstrip("+"))
        holding = (
            (key in self.dissolved, address(row.entry.file) != wanted, place > 0, key)
            for key, card in self.cards.items()
            for place, row in enumerate(card.rows)
            if row.entry.file.film == film
        )
        return min(holding, default=(None,))[-1]

    def update(self, cards: Iterable[Card], films: Collection[str] | None, revision: int) -> None:
        """These cards take the place of those that are headed by one of `films`, or of all."""
        free = {
            key
            for key, card in self.cards.items()
            if films is None or card.rows[0].entry.file.film in films
        }
        for card in sorted(cards, key=self._has_another_head):
            key = parent = self._key(card)
            while key in self.cards and key not in free and key not in self.dissolved:
                key += "+"  # its group has split
            free.discard(key)
            if key not in self.cards:
                self._first[key] = self._first.get(parent, card)
                self._orders.clear()
            if revision and (key in self.dissolved or self.cards.get(key) != card):
                self.changed[key] = revision
            self.cards[key] = card
            self.dissolved.discard(key)
            if card.kind == "duplicates":
                self._keys |= {row.entry.file[:2]: key for row in card.rows}
        for key in free - self.dissolved:
            self.cards[key] = replace(self.cards[key], reclaimable_bytes=0)
            self.dissolved.add(key)
            self.changed[key] = revision

    def _key(self, card: Card) -> str:
        head = card.rows[0].entry.file
        return self._keys.get(head[:2]) or address(head)

    def _has_another_head(self, card: Card) -> bool:
        before = self.cards.get(self._key(card)) if self.cards else None
        return before is None or before.rows[0].entry.file != card.rows[0].entry.file
