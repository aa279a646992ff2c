"""The main job, a nightly run and `find`, in stores of growing size."""

import hashlib
import json
import shutil
import statistics
import sys
import time
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path

from elasticsearch import Elasticsearch

from colorstrip.graph.shortlist import MOMENT_HITS, FieldSearch, shortlist
from colorstrip.model.notes import Shortlist
from colorstrip.store import open_store
from colorstrip.store.encoding import film_to_json
from colorstrip.store.tables import SHORTLISTS
from scripts.benchmark.background import background_film, fill, source_of
from scripts.benchmark.bench import Bench
from scripts.benchmark.features import time_features
from scripts.benchmark.timing import colorstrip, race, ratios, remark, row

NIGHTLY_FILMS = 100
MAX_REPORTED_ON_PER_SERVER = 10_000  # a larger store is loaded with its matches already made
STEADY = ("nightly run", "`status`", "`report --new` with nothing new")
MAX_GROWTH = {"full report": 15, "its memory": 15, "`find`": 3}  # at 10 times
MAX_GROWTH |= {f"{name}{figure}": 1.5 for name in STEADY for figure in ("", ", memory")}

Figures = dict[str, float]


def background_store(bench: Bench, size: int) -> Path:
    """A store that was never searched. It is kept until the fingerprint changes."""
    sample = json.dumps([film_to_json(background_film(number)) for number in (0, 1, 99)])
    version = hashlib.sha256(sample.encode()).hexdigest()[:8]
    path = bench.work / "scale" / f"{size}-{version}.db"
    smaller = [made for made in path.parent.glob(f"*-{version}.db") if _films_in(made) < size]
    if smaller and not path.exists():
        Path(shutil.copy(max(smaller, key=_films_in), path.with_suffix(".partial"))).rename(path)
    with closing(open_store(path)) as store:
        if len(store.files()) < size:
            print(f"making {path}", file=sys.stderr)
            fill(store, size)
    return path


def _films_in(background: Path) -> int:
    return int(background.name.partition("-")[0])


def embedded(bench: Bench) -> None:
    figures = {}
    for size in bench.sizes:
        background = background_store(bench, size)
        store = Path(shutil.copy(background, bench.scratch(f"scale-{size}") / "store.db"))
        if size <= bench.full_up_to:
            figures[size] = _full_report(store, size)
        else:
            figures[size] = _pretend_reported(store, size)
        on_disk = sum(path.stat().st_size for path in store.parent.rglob("*") if path.is_file())
        row("- disk for each film, with its indexes", [on_disk / size / 1000], " kB")
        figures[size] |= _daily_use(bench, store)
        if "full report" not in figures[size]:
            continue
        for name in ("nightly run", "nightly run with its scan"):
            share = 100 * figures[size][name] / figures[size]["full report"]
            row(f"- {name} over full report", [share], "%", most=2 if size >= 100_000 else None)
    _show_growth(figures)


def nightly(bench: Bench) -> None:
    """On the stores that the scale section left."""
    figures = {}
    for size in bench.sizes:
        store = _reported_store(bench, size)
        colorstrip("forget", *_nightly_films(bench), "--store", store)
        remark(f"{size:,} films", "")
        figures[size] = _daily_use(bench, store)
    _show_growth(figures)


def large_features(bench: Bench) -> None:
    """On the largest store that the scale section left."""
    film, other = _nightly_films(bench)[:2]
    time_features(bench, _reported_store(bench, max(bench.sizes)), str(film), str(other))


def questions(bench: Bench) -> None:
    """`check` and `versions` beside `find`, and the memory of `files`, on what `scale` left."""
    films = _nightly_films(bench)[::25]
    for size in bench.sizes:
        store = ("--store", _reported_store(bench, size))
        seconds: dict[str, list[float]] = {name: [] for name in ("find", "check", "versions")}
        for film in films:
            runners = {name: partial(colorstrip, name, film, *store) for name in seconds}
            for name, times in race(runners, bench.rounds).items():
                seconds[name] += times
        row(f"{size:,} films: `find`", seconds["find"])
        for name in ("check", "versions"):
            row(f"- `{name}` over `find`", ratios(seconds[name], seconds["find"]), "x", most=2)
        for run in ("after a change", "again"):
            done = colorstrip(
                "files", "-o", bench.scratch("files") / "files.csv", *store, memory=True
            )
            remark(f"- `files`, {run}", f"{done.seconds:.1f} s, {done.peak_bytes / 1e6:.0f} MB")


def elasticsearch(bench: Bench) -> None:
    if not bench.elasticsearch:
        raise SystemExit("the elasticsearch section needs --elasticsearch URL")
    figures: dict[int, Figures] = {}
    for size in bench.sizes:
        store = f"{bench.elasticsearch.rstrip('/')}/benchmark-{size}-{int(time.time())}"
        is_small = size <= min(MAX_REPORTED_ON_PER_SERVER, bench.full_up_to)
        source = background_store(bench, size) if is_small else _reported_store(bench, size)
        backup = bench.scratch("backup") / "backup.jsonl"
        colorstrip("export", "--store", source, "-o", backup)
        loading = colorstrip("import", backup, "--store", store).seconds
        backup.unlink()
        row(f"{size:,} films: `import`", [size / loading], " films/s")
        row("- merges that the load left", [_wait_for_merges(store)])
        if is_small:
            _full_report(store, size)
        figures[size] = _nights_on_a_server(bench, store, is_scanned=not is_small)
    _show_growth(figures)


def _nights_on_a_server(bench: Bench, store: str, is_scanned: bool) -> Figures:
    """Medians, since a merge that one night's writes set off can take a core from it."""
    nights = []
    for _ in range(bench.rounds):
        if is_scanned or nights:
            colorstrip("forget", *_nightly_films(bench), "--store", store)
        _wait_for_merges(store)
        nights.append(_daily_use(bench, store))
    return {name: statistics.median(night[name] for night in nights) for name in nights[0]}


def _wait_for_merges(store: str) -> float:
    """Seconds until the server is idle, as it would be by the night after a load."""
    server, _, index = store.rpartition("/")
    start = time.perf_counter()
    with Elasticsearch(server) as client:
        while client.indices.stats(index=f"{index}*")["_all"]["total"]["merges"]["current"]:
            time.sleep(1)
    return time.perf_counter() - start


def _reported_store(bench: Bench, size: int) -> Path:
    if not (store := bench.work / "scratch" / f"scale-{size}" / "store.db").exists():
        raise SystemExit(f"run the scale section with --sizes {size} first")
    return store


def _nightly_films(bench: Bench) -> list[Path]:
    return list(bench.inputs.clips)[:NIGHTLY_FILMS]


def _full_report(store: Path | str, size: int) -> Figures:
    done = colorstrip("report", "--store", store, "--format", "json", memory=True)
    row(f"{size:,} films: full report", [done.seconds])
    row("- memory, all processes", [done.peak_bytes / 1e9], " GB", most=4)
    report = json.loads(done.output)
    links = [(g["keep"], copy["path"]) for g in report["groups"] for copy in g["copies"]]
    links += [(match["a"], match["b"]) for match in report["matches"]]
    found = {frozenset(int(Path(path).stem) for path in link) for link in links}
    sources = {number: source_of(number) for number in range(size)}
    planted = {frozenset(pair) for pair in sources.items() if pair[1] is not None}
    figures = f"{len(found & planted):,} of {len(planted):,}; {len(found - planted):,}"
    remark("- planted copies found; false links", figures)
    return {"full report": done.seconds, "its memory": done.peak_bytes}


def _pretend_reported(path: Path, size: int) -> Figures:
    """Build the indexes, and mark every film as searched without searching for it."""
    with closing(open_store(path)) as store:
        film = background_film(0)
        start = time.perf_counter()
        shortlist(store, [film], FieldSearch().neighbours(store, [film]))
        row(f"{size:,} films: building the indexes", [time.perf_counter() - start])
        searched = Shortlist(FieldSearch().fields, MOMENT_HITS)
        SHORTLISTS.write(store, dict.fromkeys(store.film_ids(), searched))
    remark("- full report", "not run, so the nightly run has no stored matches to read")
    return {}


def _daily_use(bench: Bench, store: Path | str) -> Figures:
    """Decoding costs the same in any store, and would hide growth, so it is timed apart."""
    films, options = _nightly_films(bench), ("--store", store, "--format", "json")
    decoding = colorstrip("scan", *films, *options).seconds
    row(f"- `scan` of {len(films)} new films", [decoding])
    figures = {}
    commands = ("report", "--new", *films), ("status",), ("report", "--new", *films)
    for name, command in zip(STEADY, commands, strict=True):
        done = colorstrip(*command, *options, memory=True)
        remark(f"- {name}", f"{done.seconds:.2f} s, {done.peak_bytes / 1e6:.0f} MB")
        figures |= {name: done.seconds, f"{name}, memory": done.peak_bytes}
    finds = [colorstrip("find", film, *options).seconds for film in films[:: len(films) // 7 or 1]]
    row("- `find`", finds)
    return figures | {
        "nightly run with its scan": figures["nightly run"] + decoding,
        "`find`": statistics.median(finds),
    }


def _show_growth(figures: dict[int, Figures]) -> None:
    for small, large in pairwise(figures):
        for name, value in figures[large].items():
            most = MAX_GROWTH.get(name) if (small, large) == (10_000, 100_000) else None
            growth = [value / figures[small][name]]
            row(f"From {small:,} to {large:,} films: {name}", growth, "x", most=most)
