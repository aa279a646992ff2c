"""The logistic model of which outlines are panes. `scripts.accuracy panes` rewrites it."""

VERSION = 1

WEIGHTS = {
    "pane": {
        "bias": -13.5,
        "weakest": 3.8,
        "weakest_strength": -2.6,
        "strength": 10.4,
        "parting": 1.0,
        "weakest_parting": 1.7,
        "four_sides": 1.0,
        "usual_shape": 1.1,
        "upright": 0.4,
        "partly_upright": -0.4,
        "area": -0.5,
        "holds_the_motion": 1.4,
        "motionless": -0.9,
        "flat_around": 0.7,
        "flat_inside": -5.4,
    }
}
