"""The logistic models. `scripts.accuracy` rewrites them: `confidence --fit`, `families --fit`."""

VERSION = 5

WEIGHTS = {
    "dense": {
        "bias": -6.33,
        "picture": 1.28,
        "motion": 0.0,
        "lasting": 1.64,
        "timing": 1.68,
        "loose_ends": -0.84,
        "reframed": -0.88,
        "beyond_luck": 1.22,
        "room": -0.55,
        "retimed": -0.91,
        "vouched": 3.96,
        "twin": 3.0,
        "still": 7.56,
        "still_lasting": -0.63,
    },
    "sparse": {
        "still": 7.5,
        "still_lasting": -0.6,
        "bias": -2.32,
        "picture": 0.59,
        "motion": 0.0,
        "lasting": 1.3,
        "timing": 1.99,
        "loose_ends": -0.3,
        "reframed": -1.84,
        "scenes": 1.81,
        "share": 2.04,
        "room": -0.36,
        "retimed": -0.19,
    },
    "family": {
        "bias": -17.57,
        "story": 1.94,
        "tones": 3.23,
        "best_layout": 3.98,
        "usual_layout": 0.0,
        "same_shape": 2.22,
    },
}
