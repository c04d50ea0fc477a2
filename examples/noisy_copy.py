"""A plug-in distribution for urn-lecture.blog. A plug-in knows objects by their names."""

import math

KEPT = 0.8


class NoisyCopy:
    """The colour that it is given, or now and then the other one."""

    @staticmethod
    def sample(rng, colour):
        if rng.random() < KEPT:
            return colour
        return "Green" if colour == "Blue" else "Blue"

    @staticmethod
    def log_density(seen, colour):
        return math.log(KEPT if seen == colour else 1 - KEPT)
