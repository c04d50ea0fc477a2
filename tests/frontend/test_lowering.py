"""What each construct becomes in the IR."""

import pytest
from reading import FARM, checked, program, show

from blogc import ir
from blogc.diagnostics import ModelError, Source
from blogc.frontend.blog.checker import read


def rows(table):
    """Pairs of source and IR, one a line, or with the IR on the next line."""
    return [line.split(" ⟹ ") for line in table.replace("\n  ⟹", " ⟹").strip().splitlines()]


EXPRESSIONS = r"""
1 + 2 * n ⟹ add(1, multiply(2, n))
-7 / 2 % n ⟹ remainder(quotient(-7, 2), n)
x / 2 + n ⟹ add_real(divide(x, 2.0), to_real(n))
2 * 3 ^ 2 ⟹ power(to_real(multiply(2, 3)), 2.0)
-x + +.5 - 2e-3 ⟹ subtract_real(add_real(negate_real(x), 0.5), 0.002)
pi ⟹ 3.141592653589793
"a\n" 'b' "\u00e9\101" ⟹ 'a\nbéA'
p | q & p & q ⟹ And(Or(p, q), p, q)
p => q => p ⟹ Or(Not(Or(Not(p), q)), p)
p -> q -> p ⟹ Or(Not(p), Or(Not(q), p))
!p == q ⟹ Equal(Not(p), q)
!p = q ⟹ Not(Equal(p, q))
!n != 1 ⟹ Not(Not(Equal(n, 1)))
pet != null ⟹ Not(Equal(pet, null:Hen))
x == n ⟹ Equal(x, to_real(n))
coat(pet) < Grey ⟹ less(Position(coat(pet)), Position(Coat.1))
toInt(Grey) + toInt(p) + toInt(x)
  ⟹ add(add(Position(Coat.1), boolean_to_integer(p)), truncate(x))
prev(now) - 1 ⟹ subtract_time(prev(now), 1)
now - @1 ⟹ subtract(time_to_integer(now), 1)
now > 0 & now = 2 ⟹ And(greater_time(now, @0), Equal(now, @2))
now < n ⟹ less(time_to_integer(now), n)
Pred(now) ⟹ prev(now)
Sum(Pred(n), 1) ⟹ add(pred(n), 1)
if p then if q then 1 else 2.5 ⟹ If(p, If(q, 1.0, 2.5), null:Real)
1 + if p then 2 else 3 + 4 ⟹ add(1, If(p, 2, add(3, 4)))
case [p, n] in {[true, -1] -> Brown} ⟹ Case(p, n){(True, -1): Coat.0, null:Coat}
case 1 in {n -> 1, 2 -> 3} ⟹ If(Equal(1, n), 1, If(Equal(1, 2), 3, null:Integer))
#Hen ⟹ size(<Hen>)
min({n, x}) ⟹ min([to_real(n), x])
sum({1 for Hen h}) ⟹ sum({1.0 for h in <Hen>})
iota({Hen h : coat(h) = Grey}) ⟹ only({h for h in <Hen> if Equal(coat(h), Coat.1)})
{h, b for Hen h, Boolean b} ⟹ {[h, b] for h in <Hen> for b in [True, False]}
size(if p then {Brown}) ⟹ If(p, size([Coat.0]), null:Integer)
forall Hen h exists Hen h (h == pet) ⟹ all({any({Equal(h2, pet) for h2 in <Hen>}) for h in <Hen>})
{i for Integer i : i < 3} ⟹ {i for i in Range(0, 2)}
{i for Integer i : -2 < i & p & n >= i} ⟹ {i for i in Range(-1, n) if p}
{i for Integer i : i < x} ⟹ {i for i in Range(0, floor(x)) if less_real(to_real(i), x)}
{t for Timestep t : t < now} ⟹ {t for t in Range(@0, prev(now))}
{t for Timestep t : t < @0} ⟹ {t for t in Range(@0, null:Timestep)}
{k for NaturalNum k : k >= n & k <= 4} ⟹ {k for k in Range(non_negative_part(n), +4)}
{i for Integer i, Integer j : i >= j & i <= 1 & j >= -2 & j <= 0}
  ⟹ {i for j in Range(-2, 0) for i in Range(j, 1)}
forall Integer i (i > 0 & i <= n => i < x)
  ⟹ all({less_real(to_real(i), x) for i in Range(1, n)})
forall Integer i (i < 1 | i > 5 | i == n) ⟹ all({Equal(i, n) for i in Range(1, 5)})
{g for Egg g : now == Laid(g) & Layer(g) == pet} ⟹ <Egg Layer=pet Laid=now>
{g for Egg g : Laid(g) == null} ⟹ <Egg Laid=null:Timestep>
{g for Egg g : Laid(g) < @2} ⟹ {g for l in Range(@0, @1) for g in <Egg Laid=l>}
{g for Egg g : Laid(g) == n}
  ⟹ {g for g in <Egg Laid=to_time(n)> if Equal(time_to_integer(Laid(g)), n)}
exists Egg g exists Timestep t (t <= now & Laid(g) == t)
  ⟹ any({True for t in Range(@0, now) for g in <Egg Laid=t>})
"""

DEFINITIONS = """
random Boolean f ~ if p then Bernoulli(0.2) ⟹ If(p, ~BooleanDistrib(0.2), null:Boolean)
random Integer f ~ Bernoulli(0.2) ⟹ ~Bernoulli(0.2)
random Integer f ~ BinaryBernoulliDistrib[0.2] ⟹ ~Bernoulli(0.2)
random Real f = n ⟹ to_real(n)
random Real f ~ blog.distrib.UnivarGaussian(n, 1) ⟹ ~Gaussian(to_real(n), 1.0)
random Real f ~ Gaussian[4](x) ⟹ ~Gaussian(x, 4.0)
random Integer f ~ Binomial[0.5](n) ⟹ ~Binomial(n, 0.5)
random Integer f ~ BoundedGeometric[0.5](n) ⟹ ~BoundedGeometric(0.5, n)
random Integer f ~ Geometric(0.8) ⟹ ~Geometric(0.8)
random Integer f ~ Geometric[0.8] ⟹ ~Geometric(0.2)
random Real f ~ EqualsCPD(1) ⟹ 1.0
random Coat f ~ DontCare() ⟹ ~DontCare()
random Hen f ~ Iota({Hen h}) ⟹ only(<Hen>)
random Real f ~ UniformChoice({1, n}) ⟹ ~UniformChoice([1.0, to_real(n)])
random Hen f ~ Categorical({pet -> 1, null -> x}) ⟹ ~Categorical([pet, null:Hen], [1.0, x])
random Coat f ~ Categorical[0.25] ⟹ ~Categorical([Coat.0, Coat.1], [0.25, 0.75])
random Real f ~ ChooseFromArgs[0.4, 0.6](x, 1) ⟹ ~Categorical([x, 1.0], [0.4, 0.6])
random NaturalNum f ~ TabularCPD[[0.5, 0.3]] ⟹ ~Categorical([+0, +1, +2], [0.5, 0.3, 0.2])
random Boolean f ~ TabularCPD[[0.1], [0.2]](n)
  ⟹ Case(n){(0): ~BooleanDistrib(0.1), (1): ~BooleanDistrib(0.2), null:Boolean}
random Real f ~ if false then Gaussian(0, -1) ⟹ If(False, ~Gaussian(0.0, -1.0), null:Real)
random Real Beta(Real a, Real b) ~ a; random Real f ~ Beta(1, 2) ⟹ Beta(1.0, 2.0)
fixed Real pi = 3; random Real f ~ pi ⟹ pi()
fixed Real abs(Coat c) = 1; fixed Real f = abs(-1) + abs(Grey)
  ⟹ add_real(to_real(abs(-1)), abs(Coat.1))
fixed Integer f(Integer k) = if k < 1 then 0 else f(k - 1) ⟹ If(less(k, 1), 0, f(subtract(k, 1)))
fixed Boolean f(Coat a, Integer b) = ListInterp(2, Grey, 1) ⟹ Case(a, b){(Coat.1, 1): True, False}
nonrandom Real f(Coat) = TabularInterp[1, Grey, 7] ⟹ Case(c){(Coat.1): 7.0, null:Real}
random Set but(Hen g) ~ {h for Hen h : h != g}; random Integer f(Hen h) ~ size(but(h))
  ⟹ size({h2 for h2 in <Hen> if Not(Equal(h2, h))})
random Set one(Hen g) ~ {g}; random Hen f ~ UniformChoice(one(pet))
  ⟹ If(Equal(pet, null:Hen), null:Hen, ~UniformChoice([pet]))
fixed Real mean(Set s) = sum(s) / size(s); random Real f ~ mean({x})
  ⟹ divide(sum([x]), to_real(size([x])))
"""

EVIDENCE = """
obs x = 1 ⟹ x = 1.0
obs x > 0 = true ⟹ greater_real(x, 0.0) = True
obs p | q = false ⟹ Or(p, q) = False
obs n = 1 = false ⟹ Equal(n, 1) = False
obs exists Hen h h == pet = true ⟹ any({Equal(h, pet) for h in <Hen>}) = True
obs !p ⟹ Not(p) = True
obs x == 2 ⟹ x = 2.0
obs {Hen h} = {} ⟹ size(<Hen>) = 0
obs {Coat c} = {Brown} ⟹ <Coat> = [Coat.0]
"""


@pytest.mark.parametrize(("source", "expected"), rows(EXPRESSIONS))
def test_expression(source, expected):
    assert show(program(f"{FARM} query {source};").queries[0].expr) == expected


@pytest.mark.parametrize(("source", "expected"), rows(DEFINITIONS))
def test_definition(source, expected):
    result = program(f"{FARM} {source};")
    assert show({**result.families, **result.functions}["f"].body) == expected


@pytest.mark.parametrize(("source", "expected"), rows(EVIDENCE))
def test_evidence(source, expected):
    (seen,) = program(f"{FARM} {source};").observations
    assert f"{show(seen.left)} = {show(seen.right)}" == expected


def test_symbol_evidence_draws_each_name_from_what_is_left():
    result = program(f"{FARM} query C; obs {{h for Hen h : p}} = {{A, B, C}};")
    (seen,) = result.observations
    assert (show(seen.left), show(seen.right)) == ("size({h for h in <Hen> if p})", "3")
    members, taken = result.families[seen.naming.family].body.args
    assert show(members) == "{h for h in <Hen> if p}"
    assert taken.element.family == seen.naming.family
    assert [arg.value for arg in result.queries[0].expr.args] == [2]


def test_the_last_parent_of_a_table_varies_fastest():
    table = "random Boolean f ~ TabularCPD[[0.1], [0.2], [0.3], [0.4, 0.6]](p, coat(pet));"
    arms = program(FARM + table).families["f"].body.arms
    found = [(*(key.value for key in arm.keys), arm.result.args[0].value) for arm in arms]
    assert found == [(True, 0, 0.1), (True, 1, 0.2), (False, 0, 0.3), (False, 1, 0.4)]


def test_a_distribution_with_a_tail_adds_a_geometric_variable():
    tail, f = program(
        "random Integer f ~ NatNumDistribWithTail[[0.4; 0.6], 0.9, 0.7];"
    ).families.values()
    assert show(tail.body) == "~Geometric(0.3)"
    assert show(f.body) == (
        f"~Categorical([0, 1, add(2, {tail.key})], "
        "[multiply_real(0.9, 0.4), multiply_real(0.9, 0.6), 0.1])"
    )


def test_keys_tell_overloads_and_number_statements_apart():
    result = program(f"""{FARM} query w(1) + w(0.5) + w(pet); #Egg ~ 1;
        random Real w(Real r) ~ r; random Real w(Integer i) ~ i; fixed Real w(Hen h) = 0;""")
    assert show(result.queries[0].expr) == (
        "add_real(add_real(w(Integer)(1), w(Real)(0.5)), w(Hen)(pet))"
    )
    laid, plain = result.number_statements(ir.ObjectType("Egg"))
    assert (laid.key, laid.name, laid.origins) == ("#Egg(Layer, Laid)", "#Egg", ("Layer", "Laid"))
    assert (plain.key, plain.params) == ("#Egg", ())


@pytest.mark.parametrize(
    ("declaration", "name", "position"),
    [
        ("distinct T A, B[3]", "B[2]", 3),
        ("guaranteed T A, B[3]", "B3", 3),
        ("guaranteed T B[3]", "B[0]", 0),
        ("distinct T B[1]", "B", 0),
        ("distinct T B[1]", "B[0]", 0),
        ("distinct T B[2], B1", "B1", 2),
    ],
)
def test_objects_are_spelled_as_the_source_spells_them(declaration, name, position):
    result = program(f"query {name}; {declaration}; type T;")
    assert result.queries[0].expr.value == position
    assert result.types["T"].spell(position) == name


def test_query_text_loses_comments_and_keeps_strings():
    result = program('query ( 1/* one */+\n\t2 ) // sum\n; query "a  // b";')
    assert [query.text for query in result.queries] == ["( 1 + 2 )", '"a  // b"']


def test_spans_are_exact():
    expr = program(f"{FARM} query (n + 1) * abs( x );").queries[0].expr
    assert [e.span.text for e in (expr, *expr.args)] == ["(n + 1) * abs( x )", "n + 1", "abs( x )"]


def test_files_make_one_program():
    result = read([Source("a", "query x;"), Source("b", "random Real x ~ 1;")])
    assert result.program.queries[0].expr.span.source.name == "a"


def test_extend_appends_and_leaves_the_original_alone():
    base = checked(f"{FARM} obs p = true; query q;")
    for _ in range(2):
        more = base.extend(["obs n = 2;", "{Hen h} = {A}"], ["coat(A) // comment", "Query x;"])
        assert [query.text for query in more.program.queries] == ["q", "coat(A)", "x"]
        assert [seen.span.source.name for seen in more.program.observations] == [
            "m.blog",
            "<evidence 1>",
            "<evidence 2>",
        ]
    assert base.program == program(f"{FARM} obs p = true; query q;")
    with pytest.raises(ModelError, match="<query 2>:1:6: unknown name A"):
        base.extend([], ["x", "coat(A)"])
