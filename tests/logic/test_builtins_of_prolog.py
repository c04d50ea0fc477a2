"""Each line of a table is a goal, then either the values of its X or the error that it raises."""

import itertools
import math
import random

import pytest

import blogc
from blogc.frontend.prolog import read_term
from blogc.frontend.prolog.writer import write
from blogc.goals import charts  # noqa: F401
from blogc.ir.terms import (
    String,
    Symbolic,
    Ungroundable,
    Var,
    arguments,
    copy,
    indicator,
    make_list,
    number,
    variant,
)
from blogc.logic.arithmetic import FUNCTIONS, value
from blogc.logic.bindings import mark, undo
from blogc.logic.builtins.arguments import items
from blogc.logic.builtins.table import BUILTINS
from blogc.logic.errors import LogicError

ARITHMETIC = r"""
[6/3, 7/2, 6/3.0, 1+2*3, 2-0.5, -(3), 1.5+1.5] => [2, 3.5, 2.0, 7, 1.5, -3, 3.0]
[-7//2, 7// -2, -7 div 2, -7 mod 2, -7 rem 2, 7 mod -2] => [-3, -3, -4, 1, -1, -1]
[2**3, 2** -1, 2.0^3, 0**0, -1^ -3, 2^70] => [8, 0.5, 8.0, 1, -1, 1180591620717411303424]
[max(1,1.0), min(1,1.0), max(2,1.5), min(1,nan), abs(-2), sign(-2.5)] => [1.0, 1.0, 2, 1, 2, -1.0]
[round(-2.5), integer(2.5), round(0.49999999999999994), truncate(-1.7)] => [-3, 3, 0, -1]
[ceiling(1.2), floor(-1.2), float(1), float_integer_part(-2.5)] => [2, -2, 1.0, -2.0]
[1<<4, -8>>1, 1<< -1, 5/\3, 5\/3, 5 xor 3, \5, msb(9), gcd(12,-18)] => [16,-4,0,1,7,6,-6,3,6]
[sqrt(4), exp(0), log(e), log(2,8), log2(8), copysign(2,-0.0)] => [2.0, 1.0, 1.0, 3.0, 3.0, -2.0]
["a", [1+1], [a], sign(inf+1), lgamma(1), erf(0)] => [97, 2, 97, 1.0, 0.0, 0.0]
[_+1] => instantiation_error
[foo(1)] => type_error(evaluable, foo/1)
[a] => type_error(evaluable, a/0)
[2.0 mod 2] => type_error(integer, 2.0)
[1/0] => evaluation_error(zero_divisor)
[1 mod 0] => evaluation_error(zero_divisor)
[0** -1] => evaluation_error(zero_divisor)
[sqrt(-1)] => evaluation_error(undefined)
[-8**0.5] => evaluation_error(undefined)
[inf-inf] => evaluation_error(undefined)
[exp(1000)] => evaluation_error(float_overflow)
[1.0e308/0.1] => evaluation_error(float_overflow)
[9^9^9] => resource_error(memory)
[1<<(1<<70)] => resource_error(memory)
"""
BUILT_IN = r"""
f(X,b) = f(a,_) => [a]
1 = 1.0 => []
f(X,b) \= f(a,c) => [_]
f(X) \= f(a) => []
f(X,[1]) == f(X,[1]) => [_]
f(X) == f(_) => []
f(1) \== f(1.0) => [_]
compare(X, f(b), g(a)) => [<]
compare(X, f(a,a), g(a)) => [>]
compare(X, f(a,g(1)), f(a,g(1))) => [=]
compare(less, 1, 2) => domain_error(order, less)
f(A,B,A) =@= f(B,A,B) => [_]
f(_,_) =@= f(A,A) => []
subsumes_term(f(X,_), f(a,b)) => [_]
subsumes_term(f(A,A), f(_,_)) => []
subsumes_term(X, f(X)) => []
unify_with_occurs_check(f(X,A), f(A,g(X))) => []
unify_with_occurs_check(f(X,A), f(g(A),1)) => [g(1)]
atom([]) => []
atomic("s") => [_]
float(1.0) => [_]
integer(1.0) => []
is_list([a|_]) => []
ground(f(_)) => []
functor(X, f, 2) => [f(_,_)]
functor([a], X, 2) => ['[|]']
functor(X, 1, 1) => type_error(atom, 1)
functor(X, f, 10000000000) => resource_error(memory)
arg(X, f(a,b,a), a) => [1, 3]
arg(0, f(a), X) => []
X =.. [f,1,_] => [f(1,_)]
1 =.. X => [[1]]
X =.. [f|_] => instantiation_error
copy_term(f(A,A,_), X) => [f(B,B,_)]
term_variables(f(A,g(_,A)), X) => [[_,_]]
numbervars(f(A,_,A), 3, X) => [5]
between(1, 3, X) => [1, 2, 3]
between(1, inf, 7) => [_]
between(1, 2.0, X) => type_error(integer, 2.0)
succ(X, 0) => []
succ(X, 4) => [3]
succ(X, _) => instantiation_error
plus(X, 2, 5) => [3]
numlist(1, 3, X) => [[1,2,3]]
numlist(1, 10000000000, X) => resource_error(memory)
length([a,b], X) => [2]
length([a|X], 3) => [[_,_]]
length([a|b], X) => type_error(list, [a|b])
length(X, -1) => domain_error(not_less_than_zero, -1)
nth0(X, [a,b,a], a) => [0, 2]
nth1(2, [a,b], X) => [b]
nth1(3, [a,b], X) => []
nth1(2, X, a) => [[_,a|_]]
memberchk(f(X,2), [f(a,1),f(b,2),f(c,2)]) => [b]
msort([b,1,f(x),1.0,"s",[],_,0.5,g(a,b),[1],b], X) => [[_,0.5,1.0,1,"s",[],b,b,f(x),[1],g(a,b)]]
sort([c,1,a,1.0,c], X) => [[1.0,1,a,c]]
sort(1, @>=, [f(1,a),f(2,b),f(1,c)], X) => [[f(2,b),f(1,a),f(1,c)]]
sort(1, @>, [f(1,a),f(2,b),f(1,c)], X) => [[f(2,b),f(1,a)]]
keysort([b-1,a-2,b-0], X) => [[a-2,b-1,b-0]]
keysort([a], X) => type_error(pair, a)
list_to_set([1,1.0,a,1,a], X) => [[1,1.0,a]]
atom_codes(X, [49,50]) => ['12']
atom_chars(1.5, X) => [['1','.','5']]
atom_chars(X, []) => ['']
char_code(X, 97) => [a]
atom_length(123, X) => [3]
atom_length(f(x), X) => type_error(text, f(x))
atom_number('0x10', X) => [16]
atom_number('-1.0e3', X) => [-1000.0]
atom_number('1+2', X) => []
atom_number('1 ', X) => []
number_codes(X, " 12") => [12]
number_codes(X, "1a") => syntax_error(illegal_number)
number_string(X, "+12") => [12]
name(X, "12") => [12]
atom_string(X, "ab") => [ab]
string_chars(X, [a,b]) => ["ab"]
upcase_atom('a b', X) => ['A B']
term_to_atom(X, 'f(A,B,A)') => [f(A,_,A)]
term_to_atom(1+'B', X) => ['1+\'B\'']
atom_concat(a, 1, X) => [a1]
atom_concat(X, _, ab) => ['', a, ab]
atom_concat(X, X, abab) => [ab]
atom_concat(X, bc, abc) => [a]
atom_concat(abcd, X, abc) => []
atom_concat(a, X, _) => instantiation_error
string_concat(a, X, "abc") => ["bc"]
sub_atom(ab, _, _, _, X) => ['', a, ab, '', b, '']
sub_atom(aaab, X, _, _, aa) => [0, 1]
sub_atom(hello, _, 2, 0, X) => [lo]
sub_atom(hello, 1, _, 1, X) => [ell]
sub_atom(abc, _, _, 1, X) => [ab, b, '']
sub_atom(abc, 2, 5, _, X) => []
atomic_list_concat([a,1,"s",2.0], X) => ['a1s2.0']
atomic_list_concat(X, ', ', 'a, 1, ') => [[a,'1','']]
atomic_list_concat([a,_], X) => instantiation_error
split_string("/a//b/", "/", "", X) => [["","a","","b",""]]
split_string("a, b ,c", ",", " ", X) => [["a","b","c"]]
split_string(" a  b ", " ", " ", X) => [["a","b"]]
split_string(" a b ", "", " ", X) => [["a b"]]
format(atom(X), "~w ~q ~a~i~~", ['A','A',b,c]) => ['A \'A\' b~']
format(atom(X), "~2f ~0f ~1e ~D ~2d", [1,2.6,1.5,1234567,5]) => ['1.00 3 1.5e+00 1,234,567 0.05']
format(string(X), "~s~*c~16R~n", ["ab",2,46,255]) => ["ab..FF\n"]
format(atom(X), "~w~4|~t~w~4+~`-t~10|", [a,b]) => ['a      b--']
format(atom(X), "~w", hello) => [hello]
format(atom(X), "~w ~w", [a]) => format('has too few arguments')
format(atom(X), "~999999999c", [46]) => resource_error(memory)
write(file, a) => domain_error(stream_or_alias, file)
"""
LIBRARY = r"""
member(X, [a,b,a]) => [a, b, a]
append(X, _, [1,2]) => [[], [1], [1,2]]
append([[1],[],[2,3]], X) => [[1,2,3]]
select(_, [a,b], X) => [[b], [a]]
select(a, [a,b,a], z, X) => [[z,b,a], [a,b,z]]
selectchk(a, [b,a,a], X) => [[b,a]]
nth1(2, [a,b,c], _, X) => [[a,c]]
nth0(1, X, z, [a,b]) => [[a,z,b]]
nth0(X, [a,b,a], a, _) => [0, 2]
delete([f(1),g,f(2)], f(_), X) => [[g]]
subtract([a,b,c], [b], X) => [[a,c]]
intersection([a,b,c], [c,a], X) => [[a,c]]
union([a,b], [c,a], X) => [[b,c,a]]
subset([X], [a,b]) => [a]
last([1,2], X) => [2]
reverse(X, [1,2,3]) => [[3,2,1]]
nextto(a, X, [a,b,a,c]) => [b, c]
permutation([1,2,3], X) => [[1,2,3], [1,3,2], [2,1,3], [2,3,1], [3,1,2], [3,2,1]]
flatten([a,[[b],[]],[c]], X) => [[a,b,c]]
sum_list([1,2.5], X) => [3.5]
max_list([1,3,2], A), min_list([2,1,3], B), X = A-B => [3-1]
max_member(A, [1,f(x),b]), min_member(B, [b,1]), X = A-B => [f(x)-1]
pairs_keys_values(X, [a,b], [1,2]) => [[a-1,b-2]]
ord_union([a,c], [b,c], A), ord_subtract(A, [a,z], X) => [[b,c]]
ord_intersection([a,b,d], [b,c,d], X) => [[b,d]]
partition(>(2), [1,2,3], A, B), X = A-B => [[1]-[2,3]]
include(integer, [1,a], A), exclude(integer, [1,a], B), X = A-B => [[1]-[a]]
maplist(member, X, [[1,2],[a]]) => [[1,a], [2,a]]
maplist(plus, [1,2], [3,4], X) => [[4,6]]
foldl(plus, [1,2,3], 0, X) => [6]
foldl([A,B,S0,S]>>(S is S0+A*B), [1,2], [3,4], 0, X) => [11]
maplist({X}/[A]>>(A = X), [1,1]) => [1]
predsort(compare, [c,a,d,b,a], X) => [[a,b,c,d]]
"""


def cases(table):
    return pytest.mark.parametrize(
        "goal, expected", [line.split(" => ") for line in table.strip().splitlines()]
    )


def with_its_x(text):
    goal, names = read_term(text)
    return goal, next((var for var, name in names.items() if name == "X"), Var())


def solutions(goal, shown=None):
    entry, start = BUILTINS[indicator(goal)], mark()
    try:
        result = entry.function(*arguments(goal))
        for _ in result if entry.generates else [None] * result:
            yield copy(shown)
    finally:
        undo(start)


def assert_gives(found, expected):
    try:
        outcome = make_list(found)
    except LogicError as error:
        outcome = error.term[1]
    assert variant(outcome, {}) == variant(read_term(expected)[0], {}), write(outcome)


@cases(ARITHMETIC)
def test_arithmetic(goal, expected):
    terms = items(read_term(goal)[0])
    assert_gives((number(value(term)) for term in terms), expected)


@cases(BUILT_IN)
def test_built_in(goal, expected):
    assert_gives(solutions(*with_its_x(goal)), expected)


@pytest.fixture(scope="module")
def model():
    return blogc.parse("", "m.pl")


@cases(LIBRARY)
def test_library(model, goal, expected):
    assert len(model.query(f"findall(X, ({goal}), Found), Found =@= {expected}")) == 1


@pytest.mark.parametrize(
    "goal, p",
    [
        ("select_uniform(1, [a,b,c,d], c, [a,b,d])", 1 / 4),
        ("select_weighted(1, [1,0,2,5], [a,b,c,d], c, _)", 1 / 4),
        ("select_weighted(1, [(0.1,a),(0.3,b),(0,c)], b, _)", 3 / 4),
        ("select_uniform(1, [a,b,c], X, _), select_uniform(1, [a,b,c], X, _)", 1),
        ("select_uniform(1, [a,b,c], X, _), select_uniform(2, [a,b,c], X, _)", 1 / 3),
    ],
)
def test_random_selection(goal, p):
    [answer] = blogc.parse(f"q :- {goal}.", "m.pl").query("mc_sample(q, 4000, P)")
    assert abs(answer["P"] - p) <= 5 * math.sqrt(p * (1 - p) / 4000)


@pytest.mark.parametrize(
    "goal, expected",
    [
        ("between(5, inf, X)", "[5, 6, 7]"),
        ("length([a|_], X)", "[1, 2, 3]"),
        ("nth0(_, X, a)", "[[a|_], [_,a|_], [_,_,a|_]]"),
    ],
)
def test_endless_answers(goal, expected):
    assert_gives(itertools.islice(solutions(*with_its_x(goal)), 3), expected)


def test_an_unknown_function_is_told_the_nearest():
    with pytest.raises(LogicError, match="sqr/1 is not an arithmetic function") as raised:
        value(("sqr", 2))
    assert raised.value.help == "did you mean sqrt?"


def test_printing_goes_to_stderr_and_cannot_steer_the_terminal(capsys):
    for goal in [("writeq", "A"), ("tab", 2), ("write", "\x1b[2J\tb"), "nl"]:
        assert [*solutions(goal)]
    assert capsys.readouterr() == ("", "'A'   [2J\tb\n")


def test_long_lists_are_compared_without_recursion():
    a, b = make_list(range(20_000)), make_list([*range(19_999), 0])
    assert [*solutions(("@>", a, b))]
    assert [*solutions(("sort", make_list([a, b, a]), make_list([Var(), Var()])))]


class Unknown(Symbolic):
    def apply(self, name, *args):
        return name, args

    def __radd__(self, other):
        return "sum"


def test_arithmetic_on_a_symbolic_number_is_left_to_it():
    x = Unknown()
    assert value(("+", 1, x)) == "sum"
    assert value(("/", 1, x)) == ("/", (1, x))
    assert value(("mod", 1.5, x)) == ("mod", (1.5, x))


def test_only_what_is_known_of_a_symbolic_number_is_answered():
    x = Unknown()
    for goal in [("number", x), ("ground", x), ("length", make_list([x]), 1)]:
        assert [*solutions(goal)]
    for goal in [
        ("integer", x),
        ("==", ("f", x), ("f", 1)),
        ("msort", make_list([x, 1]), Var()),
        ("between", 1, x, Var()),
        ("write", ("f", x)),
        ("atom_length", x, Var()),
    ]:
        with pytest.raises(Ungroundable):
            [*solutions(goal)]


SELF_CONTAINED = "comparison integers lists output structure substrings text charts summaries"
NUMBERS = [0, 1, -1, 3, 10**30, -(10**400), 0.5, -2.0, 1e308, math.inf, math.nan]


def test_no_numbers_raise_an_exception_of_python():
    for (name, arity), function in FUNCTIONS.items():
        if name.startswith("random"):  # these need a world
            continue
        for args in itertools.product(NUMBERS, repeat=arity):
            try:
                assert type(function(*args)) in (int, float)
            except LogicError as error:
                assert error.term[0] == "error"


def test_no_arguments_raise_an_exception_of_python():
    text = "[_, _, _, a, '', [], \"~d~a\", f(_), a-1, [1,2], [a|_], [a|b], [_], [1-2], @<, atom(_)]"
    pool = [*map(number, NUMBERS), String(""), *items(read_term(text)[0])]
    choose = random.Random(0).choices
    for (name, arity), entry in BUILTINS.items():
        if entry.function.__module__.rpartition(".")[2] in SELF_CONTAINED.split():
            for _ in range(20 * arity**2):
                try:
                    [*itertools.islice(solutions([name, *map(copy, choose(pool, k=arity))]), 3)]
                except LogicError as error:
                    assert error.message
