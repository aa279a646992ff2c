"""Credentials that were typed in a URL. They live in memory only, and travel with each job."""

from collections.abc import Callable
from functools import partial

type Credentials = dict[str, tuple[str, str]]  # by stored URL: a login and a query

credentials: Credentials = {}


def with_credentials[Item, Result](function: Callable[[Item], Result]) -> Callable[[Item], Result]:
    """The job as it is sent to a worker."""
    return partial(_call, function, credentials) if credentials else function


def _call[Item, Result](
    function: Callable[[Item], Result], sent: Credentials, item: Item
) -> Result:
    credentials.update(sent)
    return function(item)
