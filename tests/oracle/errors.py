"""Why a model may have no exact answer."""


class Cycle(Exception):
    """A variable was needed during its own evaluation."""


class Unsupported(Exception):
    """The worlds cannot be listed, or the language leaves the answer open."""


class Fault(Exception):
    """Some world meets an error of the model, or none fits the evidence."""


class NoFit(Fault):
    """No world fits the evidence."""


class TooLarge(Exception):
    """There are more worlds than the caller allows."""
