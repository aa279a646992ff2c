"""What a search can be asked for, and what it gives."""

from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

if TYPE_CHECKING:  # `--help` reads this file, and must not wait for NumPy
    from colorstrip.results import Entry

type Method = Literal["frame", "histogram", "colors", "mean", "shape"]
type Metric = Literal["perceptual", "cosine", "euclidean", "manhattan", "chebyshev"]
METHODS: tuple[Method, ...] = get_args(Method.__value__)
METRICS: tuple[Metric, ...] = get_args(Metric.__value__)

SAME_SHOT = 0.8  # score above which a frame is the screenshot's, or one from just beside it
ONLY_THE_NEAREST = "None of these is sure to be the picture's film; they are only the nearest."


class Score(NamedTuple):
    film: str
    score: float
    time: float | None = None


class Hit(NamedTuple):
    entry: Entry
    score: float  # from 0 to 1; comparable only within one method
    time: float | None  # seconds into the film, where one moment was matched


class Swatch(NamedTuple):
    hex: str
    share: float
