"""What a model asks of its world, and the world of its model. The linker binds these by name.

So one emitted program serves every world: `forward`, which only draws, `tracked`, which also
records who read what, `candidates` and `particles`.
"""

from __future__ import annotations

from blogc.library.variates import Words


def dense_cell(index: int) -> int:
    """The address of a cell that has a fixed place."""
    raise NotImplementedError


def hashed_cell(w: Words, parent: int, key: int) -> int:
    """The address of any other cell: see `memory.find`."""
    raise NotImplementedError


def known(w: Words, cell: int, family: int, cost: int, a: int, b: int, c: int) -> bool:
    """Whether a variable has its value. If not, the caller evaluates it and calls `settle`.

    `a`, `b` and `c` are the arguments, as `evaluate` takes them. A `CHEAP` variable may be called
    unknown although it is not, so its caller ends with `settle_first`.
    """
    raise NotImplementedError


def offer(w: Words, cell: int, form: int, a: int, b: int) -> None:
    """Tell the world which values a finite draw can take, in one of the forms of `layout`."""
    raise NotImplementedError


def is_given(w: Words, cell: int, observable: bool, kind: int) -> bool:
    """Whether evidence or the chain's last world supplies the value. If not, it is drawn."""
    raise NotImplementedError


def given(w: Words, cell: int) -> int:
    raise NotImplementedError


def is_scored(w: Words, cell: int, observable: bool) -> bool:
    """Whether the world wants the log probability of the value."""
    raise NotImplementedError


def score(w: Words, cell: int, kind: int, log_probability: float) -> None:
    raise NotImplementedError


def settle(w: Words, cell: int, value: int) -> int:
    """Store a variable's value, and return it."""
    raise NotImplementedError


def settle_first(w: Words, cell: int, value: int) -> int:
    """`settle`, unless the variable has its value already."""
    raise NotImplementedError


def keep(w: Words, cell: int, matrix: int) -> int:
    """A matrix from the arena, in a place that lasts as long as the variable that it is for."""
    raise NotImplementedError


def keep_answer(w: Words, matrix: int) -> int:
    """The same for the value of a query."""
    raise NotImplementedError


def clamp(w: Words, cell: int, row: int, value: int, continuous: bool) -> int:
    """Attach an observation to the variable that its arguments select."""
    raise NotImplementedError


def clamp_row(w: Words, shape: int, row: int) -> int:
    """From the model: run a locator with constant arguments."""
    raise NotImplementedError


def evaluate_row(w: Words, shape: int, row: int) -> int:
    """From the model: evaluate any other locator, an observation's test, or a query."""
    raise NotImplementedError


def weigh_rows(w: Words) -> int:
    """From the model: run those locators, then `rows.require` each test."""
    raise NotImplementedError


def answer_rows(w: Words, place: int) -> int:
    """From the model: `rows.answer` each query."""
    raise NotImplementedError


def evaluate(w: Words, family: int, a: int, b: int, c: int) -> int:
    """From the model: read a variable of the family with this number."""
    raise NotImplementedError
