"""The narrow interface between an engine and a world.

Engines call the functions below. On a Python world they call its methods. In native code the linker
binds each to the function of the same name in `native.forward`, `tracked`, `candidates` or
`particles`.

Each `log_ratio` is the log of new weight over old, where a world's weight is the probability of its
evidence and of those latent values that both worlds share. Values drawn afresh are left out, since
their probability cancels against that of proposing them.
"""

from __future__ import annotations

from typing import Protocol


class Impossible(Exception):
    """Stops the evaluation of a world whose weight has reached zero."""


class Fault(Exception):
    """A fault of the model, with the lines of its emitted program that led to it, inmost last."""

    def __init__(self, message: str, *lines: int) -> None:
        super().__init__(message)
        self.message, self.lines = message, lines
        self.observation: int | None = None
        """The row of the evidence that was being weighed, if that is known."""


class Unsuited(Fault):
    """A sound model that the method cannot be right for."""


class AnyWorld(Protocol):
    def random(self) -> float: ...
    def size(self) -> int: ...
    def accept(self) -> None: ...


class ParticleWorld(AnyWorld, Protocol):
    def has_evidence(self, step: int) -> bool: ...
    def begin_step(self, step: int) -> None: ...
    def extend(self, parent: int, particle: int) -> float: ...
    def densities(self) -> int: ...
    def resume(self, parent: int, particle: int) -> None: ...
    def is_real(self, index: int) -> bool: ...
    def nudge(self, index: int, shift: float) -> float: ...


class World(AnyWorld, Protocol):
    def generate(self) -> float: ...
    def record(self, log_weight: float) -> bool: ...
    def pick(self, index: int) -> None: ...
    def redraw(self) -> float: ...
    def regenerate(self) -> float: ...
    def revert(self) -> None: ...
    def log_joint(self) -> float: ...
    def focus(self, index: int, most: int) -> int: ...
    def assign(self, number: int) -> float: ...
    def shortlist(self, proposed: bool) -> None: ...
    def recall(self) -> None: ...


def random(w: AnyWorld) -> float:
    """Uniform on (0, 1)."""
    return w.random()


def generate(w: World) -> float:
    """Draw a world from the prior with the evidence clamped, and give its log weight."""
    return w.generate()


def record(w: World, log_weight: float) -> bool:
    """Keep the queries' values. False if the engine must pause for them to be collected."""
    return w.record(log_weight)


def size(w: AnyWorld) -> int:
    """The number of latent variables: those drawn, not observed or computed.

    While a proposal is pending, they are those of the proposed world. For a particle, only its
    parameters count.
    """
    return w.size()


def pick(w: World, index: int) -> None:
    """Mark one of the latent variables for `redraw`."""
    w.pick(index)


def redraw(w: World) -> float:
    """Propose new values for the marked variables and keep the rest. Gives the `log_ratio`.

    It is -inf if a marked variable is not latent in the new world, as no move would lead back.
    """
    return w.redraw()


def regenerate(w: World) -> float:
    """Propose a whole new world. Gives the `log_ratio`, which is +inf for a chain's first."""
    return w.regenerate()


def accept(w: AnyWorld) -> None:
    w.accept()


def revert(w: World) -> None:
    w.revert()


def log_joint(w: World) -> float:
    """The log probability of all the world's variables."""
    return w.log_joint()


def focus(w: World, index: int, most: int) -> int:
    """Number the values that a latent variable can take, given its parents. Gives how many.

    They are all different, and number 0 is the one that it has now. Leaving out those of
    probability zero is optional. It gives 0 for a variable whose values the world cannot list, or
    that has more than `most`. Neither that nor the set of values may depend on the present value.

    The world does not change. The variable and the numbers hold until the next `focus`, across
    `accept` and `revert`.
    """
    return w.focus(index, most)


def assign(w: World, number: int) -> float:
    """Propose the focused variable's value with this number. Gives the `log_ratio`.

    As in `redraw`, the current world's other values are kept where they are still needed, and new
    variables are drawn afresh, independently in each call. Unlike there, the variable counts as
    shared: the ratio includes the probability of its new value over that of its current one.
    """
    return w.assign(number)


def shortlist(w: World, proposed: bool) -> None:
    """Remember one world, in place of any other: the proposed one, or else the current one.

    It is called only while a possible `assign` is pending. That is then reverted if `proposed`, and
    accepted if not. Once any other proposal is accepted, the world may be forgotten.
    """
    w.shortlist(proposed)


def recall(w: World) -> None:
    """Make the shortlisted world the current one, with all its values. No proposal is pending."""
    w.recall()


def has_evidence(w: ParticleWorld, step: int) -> bool:
    return w.has_evidence(step)


def begin_step(w: ParticleWorld, step: int) -> None:
    """Start a new generation of particles. The one that was made last become their parents."""
    w.begin_step(step)


def extend(w: ParticleWorld, parent: int, particle: int) -> float:
    """Make a particle by taking a parent through this step. Gives the log weight that it gains."""
    return w.extend(parent, particle)


def densities(w: ParticleWorld) -> int:
    """How many observations that extension weighted by a density."""
    return w.densities()


def resume(w: ParticleWorld, parent: int, particle: int) -> None:
    """Make a particle as a copy of a parent, and get ready to `nudge` it."""
    w.resume(parent, particle)


def is_real(w: ParticleWorld, index: int) -> bool:
    return w.is_real(index)


def nudge(w: ParticleWorld, index: int, shift: float) -> float:
    """Propose to shift a parameter, or with no shift to redraw it. Gives the `log_ratio`.

    It is -inf if the particle's past would then need other variables.
    """
    return w.nudge(index, shift)
