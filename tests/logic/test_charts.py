import io

import pytest
from rich.console import Console

from blogc.frontend.prolog import read_term
from blogc.frontend.prolog.writer import write
from blogc.goals.charts import draw, is_chart
from blogc.ir.terms import copy, indicator
from blogc.logic.bindings import mark, undo
from blogc.logic.builtins.table import BUILTINS
from blogc.logic.errors import LogicError


def result(goal):
    (term, names), start = read_term(goal), mark()
    assert BUILTINS[indicator(term)].function(*term[1:])
    found = next(copy(var) for var, name in names.items() if name == "X")
    undo(start)
    return found


def drawn(goal, encoding="utf-8", width=80):
    chart = result(goal)
    assert is_chart(chart)
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    Console(file=stream, width=width).print(draw(chart))
    stream.seek(0)
    return [line.rstrip() for line in stream]


@pytest.mark.parametrize(
    "goal, expected",
    [
        ("average([1,2,3], X)", "2"),
        ("average([1-3,5-1.0], X)", "2.0"),
        ("average([[1]-3,[]-9,[5]-1], X)", "[2]"),
        ("average([[1,10],[2,30]], X)", "[1.5,20]"),
        ("average([2-1,failure-4,_-0.0], X)", "2"),
        ("variance([1,2,3,6], X)", "3.5"),
        ("variance([1-30,5-10], 2, X)", "3"),
        ("variance([1000000000.0,1000000002.0], X)", "1.0"),
        ("std_dev([[0,1],[4,1]], [2,1], X)", "[2.0,0.0]"),
        ("bar(0.25, X)", "chart(probability,[true,false],[0.25,0.75])"),
        ("bar1(1, X)", "chart(probability,[true],[1])"),
        ("bar(3, 1, X)", "chart(bar,[true,false],[3,1])"),
        ("argbar([[a]-2,[]-1,[a]-1], X)", "chart(bar,['[a]',[]],[3,1])"),
        ("histogram([0,1,2,4], X, [nbins(2)])", "chart(histogram,[0.0,2.0,4.0],[2,2])"),
        ("histogram([[0]-3,[]-5,[4]-1], 2, X)", "chart(histogram,[0.0,2.0,4.0],[3,1])"),
        ("histogram([0,1,9], 1, 0, 2, X)", "chart(histogram,[0.0,2.0],[2])"),
        ("histogram([7,7], 1, X)", "chart(histogram,[6.5,7.5],[2])"),
        ("density([1-1,9-3], X, [nbins(1),min(0),max=2])", "chart(density,[0.0,2.0],[0.125])"),
        ("densities([0,4], [3-0.5], 2, X)", "chart(densities,[0.0,2.0,4.0],[0.25,0.25],[0.0,0.5])"),
        ("density2d([[0,0]-1,[2,4]-2], X, [nbins(1)])", "[[[1.0,2.0]-3]]"),
    ],
)
def test_figures(goal, expected):
    assert write(result(goal)) == expected


@pytest.mark.parametrize(
    "goal, message",
    [
        ("average([], X)", "there are no samples"),
        ("average([a], X)", "a is not a number"),
        ("average([[1],[1,2]], X)", "a list of length 1"),
        ("histogram([[]-3,1-0], X)", "every sample failed or has no weight"),
        ("histogram([1-inf], X)", "a finite number"),
        ("histogram([1-(-2)], X)", "a weight that is not negative"),
        ("histogram([[1,2]-1], X)", "one number in each sample"),
        ("histogram([1,2], 0, X)", "from 1 to 1,000 bins"),
        ("histogram([1,2], X, [min(5)])", "from 5 to 2 cannot be divided"),
        ("histogram([-1.0e308,1.0e308], X)", "cannot be divided"),
        ("density([1,2], X, [nbins])", "an option such as"),
        ("bar(1.5, X)", "a probability"),
        ("argbar([a], X)", "a pair"),
    ],
)
def test_refusals(goal, message):
    with pytest.raises(LogicError, match=message):
        result(goal)


def test_a_probability_is_drawn_on_a_scale_up_to_one():
    assert drawn("bar1(0.5, X)") == ["  true  0.5000  " + "█" * 15]


def test_two_densities_share_a_scale():
    assert drawn("densities([0,4], [3], 2, X)", "ascii", 62) == [
        "  value   prior          posterior",
        "    1.0  0.2500  ######          0",
        "    3.0  0.2500  ######     0.5000  ############",
    ]


def test_labels_stay_text():
    [line] = drawn(r"argbar(['[bold]:smile:\e[2J'-1], X)")
    assert "[bold]:smile:" in line and "\x1b" not in line


def test_the_shortest_of_many_bars_are_summed():
    pairs = [f"v{n}-{n}" for n in range(45)]
    assert drawn(f"argbar([{','.join(pairs)}], X)")[-1].split() == ["5", "more", "10"]


@pytest.mark.parametrize("values", ["[1.0e-12,2.0e-12]", "[1.0e12,1.0e12]", "[-3,5]", "[0]"])
def test_bins_have_distinct_labels(values):
    assert len({line.split()[0] for line in drawn(f"histogram({values}, X)")[1:]}) == 40


def test_nothing_to_draw():
    assert drawn("argbar([], X)") == ["  no samples"]
    assert drawn("bar(0, 0, X)") == ["  true   0", "  false  0"]


@pytest.mark.parametrize(
    "text", ["_", "chart", "chart(a,b,c)", "chart(bar,[a],[])", "chart(density,[0,_],[1])"]
)
def test_a_term_that_only_looks_like_a_chart(text):
    assert not is_chart(read_term(text)[0])
