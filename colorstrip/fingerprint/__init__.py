"""Strip, fields, track and moments: arrays in, arrays out."""

from colorstrip.model.records import Facts

# Raise it when a scan would store anything else for a video. Unlike a computed note's version it
# is raised by hand, because it makes every library decode all of its files again.
METHOD = 4


def is_outdated(facts: Facts) -> bool:
    return facts.kind == "video" and facts.method < METHOD
