"""Errors and warnings, as the user sees them."""

from textwrap import dedent

import pytest
from reading import FARM, checked, errors

from blogc.diagnostics import ModelError

# The source, with the text that the carets mark between « and », then words of the message.
FAULTS = r"""
query «$»; ⟹ this character has no meaning
query 1; «/* open» ⟹ this comment is never closed
query «"open»; ⟹ this string is not closed
query "a«\q»"; ⟹ this escape has no meaning
query «9000000000000000001»; ⟹ does not fit an Integer
query «1e999»; ⟹ too large for a Real
query «x» ⟹ expected ';' at the end of this statement
query 1 + «;» ⟹ expected an expression, but found ';'
query p &«&» q; ⟹ write & for 'and'
query 1 < n «<» 3; ⟹ comparisons do not chain
query if p «than» 1; ⟹ did you mean then?
rnadom Real «y» ~ 1; ⟹ did you mean random?
random Real «type» ~ 1; ⟹ type is a keyword
query case p in {«1»}; ⟹ key -> result
«parfactor» Hen h. Potential[1](p); ⟹ parfactor statements are not supported
type «Hen»; ⟹ the type Hen is declared twice
type «Real»; ⟹ built-in type
distinct Hen «Grey»; ⟹ the object Grey is declared twice
distinct Hen A2; guaranteed Hen «A»[3]; ⟹ the object A2 is declared twice
distinct «Integer» One; ⟹ cannot have distinct objects
distinct Hen A[«1000000»]; ⟹ at most 1,000,000 distinct objects
distinct Hen A[2]; query «A[2]»; ⟹ the objects are A[0] to A[1]
distinct Hen A[2]; query «A1»; ⟹ the objects are A[0] to A[1]
distinct Hen A[2]; query «A[n]»; ⟹ must hold one whole number
random «Hens» f ~ pet; query f; obs f = pet; ⟹ did you mean Hen?
random Real «x» ~ 1; ⟹ x is declared twice
random Real «f»; query f; ⟹ f has no distribution
random Real mass(Hen); «mas»(h) ~ 1; ⟹ did you mean mass?
random Real f(Hen); «f»(a, b) ~ 1; ⟹ no declaration of f takes 2 arguments
random Real f(Hen a, Hen «a») ~ 1; ⟹ the variable a is listed twice
distinct Hen Ada; coat(«Ada») = Grey; ⟹ if this is evidence, write obs before it
«p» = true; ⟹ if this is evidence, write obs before it
#«Hen» ~ 1; ⟹ the same origin functions
#Egg(«Layr» = h) ~ 1; ⟹ did you mean Layer?
origin Hen «f»(Egg, Egg); ⟹ takes one argument
query «caot»(pet); ⟹ did you mean coat?
query «True»; ⟹ did you mean true?
query «coat»; ⟹ coat takes 1 argument, but is given none
query coat(«Grey»); ⟹ the argument of coat must be a Hen, but Grey is a Coat
query pet == «Grey»; ⟹ pet is a Hen and Grey is a Coat
query «p + 1»; ⟹ + cannot be applied to a Boolean and an Integer
query if «n» then 1; ⟹ the test of an if must be a Boolean
query case [p, q] in {«true» -> 1}; ⟹ this key must have 2 values
query size(«n»); ⟹ must be a set
query «{p -> 1}»; ⟹ a map can stand only in
random Integer f ~ «x»; ⟹ toInt or round
random Integer f ~ «Gaussian(0, 1)»; ⟹ must be an Integer, but Gaussian gives a Real
random Real f ~ «Gausian»(0, 1); ⟹ did you mean Gaussian?
random Real f ~ «Gaussian(0, 1)» + 1; ⟹ cannot be used as a value
random Integer f ~ «Poisson()»; ⟹ Poisson takes 1 parameter (mean), but is given none
random Real f ~ Gaussian(«null», 1); ⟹ cannot be null
fixed Real v = 1 - 2; random Real f ~ if p then «Gaussian(x, v)»; ⟹ here variance is -1
random Coat f ~ Categorical({Grey -> «-1»}); ⟹ not negative
random Coat f ~ «Categorical({Grey -> 0})»; ⟹ not all zero
random Coat f ~ TabularCPD[«[0.7, 0.7]»](); ⟹ adds up to 1.4
random Coat f ~ «TabularCPD[[0.5, 0.5]](p)»; ⟹ has 1 row, but needs 2
random Coat f ~ «TabularCPD()»; ⟹ no probabilities
fixed Real f = «x»; ⟹ f is fixed, so it cannot use the random function x
fixed Real f = «Beta(1, 1)»; ⟹ f is fixed, so it cannot draw from Beta
fixed Integer f = «#Hen»; ⟹ cannot range over Hen, whose number is random
fixed Real f = «y»; random Real g ~ Gaussian(f, 1); ⟹ unknown name y
fixed Boolean f(Coat c) = ListInterp(«2», Grey); ⟹ which is 1
random Set f ~ «f»; ⟹ cannot be recursive
query exists Integer «i» (i > 0); ⟹ i has no upper bound
query {1 for Real «r» : r < 1}; ⟹ cannot range over every Real
query size(«{g for Egg g : Layer(g) == pet}»); ⟹ add a condition such as Laid(g) == ...
obs {Hen h} = {A, «pet»}; query A; ⟹ the name pet is already in use
obs n = 1; «obs n = 2»; ⟹ n is observed with two different values
"""


@pytest.mark.parametrize("line", FAULTS.strip().splitlines())
def test_fault(line):
    marked, words = line.split(" ⟹ ")
    (fault,) = errors(FARM + marked.replace("«", "").replace("»", "")).diagnostics
    assert words in str(fault)
    start, end = fault.span.start - len(FARM), fault.span.end - len(FARM)
    assert (start, end) == (marked.index("«"), marked.index("»") - 1)


def test_syntax_errors_come_together_and_hide_their_consequences():
    text = "type Hen\nrandom Real x ~ Beta(1, 2;\nobs x = [1;\nquery x +;\nquery x;"
    assert str(errors(text)) == dedent("""\
        m.blog:1:6: expected ';' at the end of this statement
          1 | type Hen
            |      ^^^
        m.blog:2:26: expected ',' or ')', but found ';'
          2 | random Real x ~ Beta(1, 2;
            |                     ^ this '(' is not closed
          2 | random Real x ~ Beta(1, 2;
            |                          ^
        m.blog:3:11: expected an expression after ';'
          3 | obs x = [1;
            |           ^
        m.blog:4:10: expected an expression, but found ';'
          4 | query x +;
            |          ^""")


def test_type_errors_come_together_in_source_order():
    text = "query hight;\nrandom Real height ~ true;\nrandom Rael age ~ 1;\nquery age;"
    assert str(errors(text)) == dedent("""\
        m.blog:1:7: unknown name hight
          1 | query hight;
            |       ^^^^^
          help: did you mean height?
        m.blog:2:22: the value of height must be a Real, but true is a Boolean
          2 | random Real height ~ true;
            |                      ^^^^
          help: toInt turns a Boolean into 0 or 1
        m.blog:3:8: unknown type Rael
          3 | random Rael age ~ 1;
            |        ^^^^
          help: did you mean Real?""")


def test_the_number_of_errors_is_capped():
    assert len(errors("query ;" * 500).diagnostics) == 20


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("query p | q & p", "this is read as (p | q) & p"),
        ("query 2 * x ^ 2", "this is read as (2 * x) ^ 2"),
        ("query -x ^ 2", "this is read as (-x) ^ 2"),
        ("query case p in {true -> 1, true -> 2}", "only its last result counts"),
        ("random Coat f ~ TabularCPD[[0.3, 0.3]]", "adds up to 0.6"),
        ("random Real f(Coat); f(Grey) ~ 1", "stands for every Coat"),
    ],
)
def test_warning(source, words):
    (warning,) = checked(f"{FARM} {source};").warnings
    assert warning.warning
    assert words in warning.message


def test_no_warning_where_mathematics_agrees():
    assert not checked(
        f"{FARM} query p & q | p; query (p | q) & p; query x ^ 2 * 3 + x ^ -2;"
    ).warnings


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("", "expected an expression"),
        ("n +", "expected an expression after '+'"),
        ("n; query x", "only one statement can be given here"),
    ],
)
def test_faulty_option(query, message):
    with pytest.raises(ModelError) as caught:
        checked(FARM).extend([], [query])
    (fault,) = caught.value.diagnostics
    assert (fault.span.source.name, fault.message) == ("<query 1>", message)
