"""The user's own rules: which files count, and which of several plain copies to keep."""

import math
import re
from dataclasses import dataclass
from typing import Literal, get_args

from colorstrip.model.errors import UsageError

type KeepRule = Literal["best", "smallest", "largest", "oldest", "newest"]

_SIZE = re.compile(r"(\d{1,18}(?:\.\d+)?) ?(?:([kmgt])(i?))?b?")


@dataclass(frozen=True)
class Floor:
    """Smaller or shorter files are left out. What the store knows of them stays."""

    size: int = 0
    seconds: float = 0.0

    @classmethod
    def of(cls, size: int | str, seconds: float) -> Floor:
        """`size` is in bytes, or written as `20M` or `1.5GiB`."""
        if not (written := _SIZE.fullmatch(str(size).strip().lower())):
            raise UsageError(f"{size!r} is not a size; write it as 500k, 20M or 1.5G")
        if not 0 <= seconds < math.inf:
            raise UsageError("the least duration must be a number of seconds, 0 or more")
        number, prefix, binary = written.groups()
        unit = (1024 if binary else 1000) ** " kmgt".index(prefix or " ")
        return cls(round(float(number) * unit), seconds)


def check_keep_rule(rule: KeepRule) -> KeepRule:
    if rule not in (rules := get_args(KeepRule.__value__)):
        raise UsageError(f"cannot keep the {rule!r}; choose from {', '.join(rules)}")
    return rule
