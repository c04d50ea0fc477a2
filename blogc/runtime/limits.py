"""The limits on one world, and the words for its faults, that every target shares."""

MAX_ELEMENTS = 10_000_000  # in a set that is listed, not just counted
MAX_GENERATIONS = 1000  # of objects that descend from objects of their own type

TOO_MANY_ELEMENTS = "this set is too large to list: the limit is 10,000,000 elements"
TOO_MANY_GENERATIONS = "objects keep making more objects: the limit is 1,000 generations"
TOO_DEEP = "this recursion does not end, or is too deep to follow"
CYCLE = "cyclic dependency: this variable is needed to work out its own value"
NEGATIVE_COUNT = "a number of objects cannot be negative"
INVALID_WEIGHTS = "the weights of Categorical must be finite, not negative and not all zero"
NO_EXTREME = "an empty set has no least or greatest element"
NOT_ONE = "this set has more than one element"
UNOBSERVED_DONT_CARE = "DontCare cannot be drawn from: this variable must be observed"
INFINITE_DENSITY = "the density of this value is infinite or undefined"
OBSERVED_TOO_LATE = "this continuous variable cannot be observed: the observation itself needs it"
TOO_MANY_WORLDS = "there are too many worlds to enumerate"
