"""Prolog text to terms, and back."""

import math
import random

import pytest

from blogc.diagnostics import ModelError, Source
from blogc.frontend import prolog
from blogc.frontend.prolog import read_term, write
from blogc.frontend.prolog.parser import MAX_NESTING
from blogc.ir import terms
from blogc.ir.terms import NIL, String, Var, Whole, compound, make_list
from blogc.runtime.threads import deeply


def term(text):
    return read_term(text)[0]


def faults(text):
    with pytest.raises(ModelError) as caught:
        prolog.read([Source("m.pl", text)])
    return [
        f"{d.span.line}:{d.span.column} {d.message}; {d.help}" for d in caught.value.diagnostics
    ]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0'a", 97),
        ("0'''", 39),
        ("0'\\n", 10),
        ("0' ", 32),
        ("0x1F", 31),
        ("0o17", 15),
        ("0b101", 5),
        ("16'ff", 255),
        ("1_000", 1000),
        ("-7", -7),
        ("1.0e-3", 0.001),
        ("1e-3", 0.001),
        (".5", 0.5),
        ("2.0", Whole(2)),
        ("-1e3", Whole(-1000)),
        ("-1.0Inf", -math.inf),
        ("inf", "inf"),
        ("'it''s'", "it's"),
        ("'a\\x41\\\\101\\\\u00e9\\t\\\nb'", "aAAé\tb"),
        ("'\\x41\\'", "A"),
        ("été", "été"),
        ('"say ""x"""', String('say "x"')),
        ("`ab`", make_list([97, 98])),
        ("[ ]", NIL),
        ("/* a. */ b % c.", "b"),
    ],
)
def test_literals(text, value):
    assert term(text) == value
    assert type(term(text)) is type(value)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("1-2-3*4^5^6", "-(-(1,2),*(3,^(4,^(5,6))))"),
        ("a:-b,c;d->e", ":-(a,;(','(b,c),->(d,e)))"),
        ("(a|b)", ";(a,b)"),
        ("a- 1", "-(a,1)"),
        ("a -1", "-(a,1)"),
        ("- (1)", "-(1)"),
        ("- 1", "-(1)"),
        ("- - a", "-(-(a))"),
        ("2** -a", "**(2,-(a))"),
        ("a = \\+b, c", "','(=(a,\\+(b)),c)"),
        ("a=-1", "=(a,-1)"),
        ("\\+ (a,b)", "\\+(','(a,b))"),
        ("f(a:-b, c)", "f(:-(a,b),c)"),
        ("[a:-b|c]", "'[|]'(:-(a,b),c)"),
        ("op(+):0.5;op(-):0.5", ";(:(op('+'),0.5),:(op('-'),0.5))"),
        ("- = +", "=('-','+')"),
        ("table:0.5 :- action", ":-(:('table',0.5),'action')"),
        ("table :- a", ":-('table',a)"),
        ("a = table-1", "=(a,-('table',1))"),
        ("0.5::\\+a", "::(0.5,\\+(a))"),
        ("?::d", "::(?,d)"),
        ("1-1/3::s:a", "::(-(1,/(1,3)),:(s,a))"),
        ("{a,b}", "'{}'(','(a,b))"),
        ("c3{x:1}.data.put(y)", "'$dot'('$dot'('$dict'(c3,[x:1]),data),put(y))"),
    ],
)
def test_operators(text, plain):
    assert term(text) == term(plain)


def test_variables_are_shared_by_name_and_make_a_term_a_list():
    found, names = read_term("f(X, g(a), X, _, _, _Y)")
    assert type(found) is list and found[2] == ("g", "a")
    assert found[1] is found[3] and found[4] is not found[5]
    assert names == {found[1]: "X", found[6]: "_Y"}


@pytest.mark.parametrize(
    "fact",
    ["a", "p(a, -1,2.0 ,'B c','',-0.5,1e-3)", "0.25 :: p(007)", "p(a) : 0.5", "1::a", "p('a,b')"],
)
def test_the_short_cut_for_facts_agrees_with_the_parser(fact):
    def loaded(text):
        ((clause,),) = prolog.read([Source("m.pl", text)]).predicates.values()
        return write(clause.head), clause.choice and clause.choice.law, clause.span.text[-1]

    assert loaded(f"% note\n{fact}.% more") == loaded(f"({fact}).")


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("a :- b\nc.", "1:7", "missing full stop"),
        ("a(1)", "1:5", "missing full stop"),
        ("a(1).b(2).", "1:5", "followed by a space"),
        ("a('x).\nb.", "1:3", "quote is not closed"),
        ("a('x).\nb('y').", "1:3", "quote is not closed"),
        ("a(b, [c).", "1:6", "[ is not closed"),
        ("a(b.", "1:2", "( is not closed"),
        ("a(b)).", "1:5", "closes nothing"),
        ("a.\n/* b.", "2:1", "comment is not closed"),
        ("a(\u2018x\u2019).", "1:3", "typographic quote"),
        ("a :- b,.", "1:8", "expected a term"),
        ("a :- b = c = d.", "1:12", "priority clash"),
        ("a :- X <= 1.", "1:8", "write =<"),
        ("Rain(x).", "1:5", "Rain is a variable"),
        ("a (x).", "1:3", "no space"),
        ("a('\\q').", "1:3", "unknown escape"),
        ("a(1e999).", "1:3", "too large"),
        ("a(" + "9" * 5000 + ").", "1:3", "digits"),
    ],
    ids=lambda value: value[:20],
)
def test_syntax_errors(text, place, words):
    (fault,) = faults(text)
    assert fault.startswith(f"{place} ") and words in fault


def test_several_errors_are_reported_together():
    found = faults("a :- b\nc(.\nd('x).\ne.\nf g.\n")
    assert [fault[0] for fault in found] == ["1", "2", "3", "5"]


def test_long_terms_are_read_and_written():
    items = ",".join(["a"] * 20_000)
    for text in (f"[{items}]", items, items.replace(",", "+")):
        assert write(term(text)) == text


def test_nesting_has_a_limit():
    def nested(depth):
        return "s(" * depth + "0" + ")" * depth

    assert deeply(lambda: write(term(nested(MAX_NESTING)))) == nested(MAX_NESTING)
    assert "10,000 deep" in deeply(lambda: faults(nested(MAX_NESTING + 1) + "."))[0]


@pytest.mark.parametrize(
    "text",
    [
        "f(a,'B c',[1,2.0|T],\"s\",{x,y},[],'')",
        "1-(2-3)*4",
        "a- -1",
        "- 1",
        "-a",
        "\\+a",
        "\\+ (a,b)",
        "a:-b,c;d->e",
        "f((a,b),(c:-d))",
        "X is 7 mod 2",
        "op(+,-)",
        "'it\\'s\\n'",
        "not(a)",
        "[0.1,1.0e+22,1.0e-7,100.0]",
    ],
)
def test_writing_gives_the_usual_spelling(text):
    found, names = read_term(text)
    assert write(found, names=names) == text


def test_options_of_writing():
    bound = Var()
    bound.ref = "A b"
    found = ["f", bound, Var(), String("s"), ("$VAR", 27)]
    assert write(found) == "f('A b',_,\"s\",'$VAR'(27))"
    assert write(found, quoted=False, numbervars=True) == "f(A b,_,s,B1)"
    with pytest.raises(terms.Ungroundable):
        write(("f", terms.Symbolic()))


NAMES = ["a", "B", "", "[]", "{}", "[|]", "it's", "\\", "\n\0", "é", ".", "/*", "?::", "e", "|"]
NAMES += ["-", "+", "\\+", ",", ";", ":-", "::", ":", "=", "<", ">", "^", "**", "is", "mod", "?"]
NAMES += ["dynamic", "table", "not", "$", "!", "->", "=-"]


def random_term(rng, depth, variables):
    if depth == 0 or rng.random() < 0.2:
        numbers = [0, 1, -3, 10**30, Whole(2), -0.5, 1e-9, Whole(1e15), math.inf]
        return rng.choice(rng.choice([NAMES, NAMES, numbers, [*variables, String('"\\')]]))
    parts = [random_term(rng, depth - 1, variables) for _ in range(rng.choice([1, 1, 2, 2, 2, 3]))]
    return compound(rng.choice(NAMES), *parts)


def test_what_is_written_reads_back():
    rng = random.Random(1)
    names = {Var(): "X", Var(): "_y"}
    for _ in range(3000):
        original = random_term(rng, 4, names)
        text = write(original, names=names)
        assert terms.variant(term(text), {}) == terms.variant(original, {}), text
