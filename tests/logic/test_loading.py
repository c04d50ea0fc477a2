"""Logic programs, goals and tables, as they reach the IR."""

import contextlib
import random

import pytest

from blogc.diagnostics import NOWHERE, ModelError, Source
from blogc.frontend import prolog
from blogc.frontend.prolog import write
from blogc.ir.rules import ABDUCIBLE, DECISION, HEADS
from blogc.ir.terms import compound


def load(text, **tables):
    sources = [Source(f"data/{name}.csv", table) for name, table in tables.items()]
    return prolog.read([Source("m.pl", text)], sources)


def in_block(text):
    return f":- use_module(library(pita)).\n:- pita.\n:- begin_lpad.\n{text}\n:- end_lpad.\n"


def clauses(program):
    return [clause for found in program.predicates.values() for clause in found]


def shown(clause):
    text = write(compound(":-", clause.head, clause.body), names=clause.names)
    if clause.choice:
        parts = clause.choice.law, clause.outcome, *clause.choice.key
        text += " @ " + " ".join(write(part, names=clause.names) for part in parts)
    return text.replace(":-true", "")


def listing(text, **tables):
    return [shown(clause) for clause in clauses(load(text, **tables))]


def goals(found):
    return [write(goal.term, names=goal.names) for goal in found]


def fault(text, **tables):
    with pytest.raises(ModelError) as caught:
        load(text, **tables)
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.5::a(X) <- b(X,_).", "a(X):-b(X,_) @ '$heads'(0.5) 0 X _"),
        ("a:1/3.", "a @ '$heads'(1/3) 0"),
        ("red(P):P.", "red(P) @ '$heads'(P) 0 P"),
        ("a:P :- p(P).", "a:-p(P) @ '$heads'(P) 0 P"),
        ("t(0.5)::a.", "a @ '$heads'(0.5) 0"),
        ("t(_)::a.", "a @ '$heads'(t(_)) 0"),
        ("s:a.", "s:a"),
        ("s:X :- r:X.", "s:X:-r:X"),
        (":- use_module(library(scope)).\ns:X :- p(X).", "s:X:-p(X)"),
        ("0.3::s:a.", "s:a @ '$heads'(0.3) 0"),
        ("g(T,X):gaussian(X,M,1) :- m(M).", "g(T,X):-m(M) @ gaussian(M,1) X T M"),
        ("g(X):finite(X,[a:1]).", "g(X) @ discrete([a:1]) X"),
        ("g(X):uniform(X,0,2).", "g(X) @ uniform_dens(0,2) X"),
        ("x(I) ~ finite([1:a]) := y ~= I.", "x(I)~=_:-y~=I @ finite([1:a]) _ I"),
        ("x ~ val(V) := y ~= V.", "x~=V:-y~=V"),
        ("?::d.", f"d @ '{DECISION}' 0"),
        (in_block("abducible e."), f"e @ '{ABDUCIBLE}' 0"),
        ("abducible(e).", "abducible(e)"),
        ("wet => -5.", "utility(wet,-5)"),
        ("s:f(D,avg<S>) :- g(D,S).", "s:f(D,_):-'$aggregate'(avg,S,[D],g(D,S),_)"),
        ("s --> [a], t, {b}.", "s(_,_):-_=[a|_],t(_,_),b,_=_"),
        ("#!/usr/bin/env swipl\na.\nend_of_file.\nb(", "a"),
        (':- set_prolog_flag(double_quotes, codes).\na("b").', "a([98])"),
    ],
)
def test_forms_of_clause(text, expected):
    assert listing(text) == [expected]


@pytest.mark.parametrize("text", ["0.3::a; 0.7::b :- c.", in_block("a:0.3; b:0.7 :- c.")])
def test_heads_share_a_choice(text):
    first, second, third = clauses(load(f"{text} /* x */ 1::d . % y"))
    assert first.choice is second.choice
    assert (first.choice.law, first.choice.heads) == ((HEADS, 0.3, 0.7), ("a", "b"))
    assert (first.outcome, second.outcome, third.choice.number) == (0, 1, 1)
    assert third.span.text == "1::d ."


def test_a_disjunction_may_be_wide():
    found = clauses(load("; ".join(f"1/10000::a({i})" for i in range(10_000)) + "."))
    assert found[-1].outcome == 9999


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0.6::a; 1/2::b.", "sum to 1.1"),
        ("1.5::a(1).", "above 1"),
        ("a: -0.1.", "negative"),
        ("1/0::a.", "divides by zero"),
        ("0.5::a; b.", "needs a probability"),
        ("g(X):gausian(X,0,1).", "did you mean gaussian?"),
        ("x ~ normal(0,1).", "did you mean gaussian?"),
        ("g(X):beta(X,1).", "takes 3 arguments"),
        (in_block("a:high."), "not a probability"),
        ("X :- a.", "cannot be a variable"),
        ("0.5::3.", "cannot be a number"),
        ("a, b.", "cannot be a conjunction"),
        ("(a -> b) :- c.", "control construct"),
        ("a:-0.5.", "0.5 is not a goal"),
        ("a :- b, 0.5::c.", "only in a clause's head"),
        ("query(X).", "needs a goal"),
        ("evidence(a, yes).", "true or false"),
        (":- op(2000, xfx, a).", "priority"),
        (":- dynamic 3.", "such as edge/2"),
        (":- if(true).", "no :- endif"),
        (":- else.", "no :- if"),
        (":- consult(nothing_here).", "no file nothing_here.pl"),
    ],
)
def test_faults_are_located(text, words):
    assert (message := fault(text)).startswith("m.pl:") and words in message


def test_declarations():
    program = load(
        ":- dynamic a/1, [b/2].\n:- table c/1, d//0.\n:- set_mc(k,20), set_sw(s,[0.5,0.5]).\n"
        ":- unknown(fail).\n:- use_module(library(lists)).\n:- action a/1.\n:- writeln(hi).\n"
    )
    assert program.predicates == {("a", 1): [], ("b", 2): []}
    assert program.dynamic == {("a", 1), ("b", 2)}
    assert program.tabled == {("c", 1), ("d", 2)}
    assert program.settings == {"k": 20, "unknown": "fail"}
    assert [switch.name for switch in program.switches] == ["s"]
    assert program.libraries == {"lists"}
    assert [goal.span.line for goal in program.startup] == [7]


def test_operators_belong_to_their_program():
    program = load(":- op(700, xfx, likes).\nann likes bob.")
    assert prolog.read_goal("?- X likes bob.", "<query>", program).term[0] == "likes"
    assert "expected an operator" in fault("ann likes bob.")


def test_skipped_branches_need_not_parse():
    text = ":- if(current_predicate(x/1)).\na b.\n:- if(true).\nb.\n:- endif.\n"
    assert listing(text + ":- elif(true).\nc.\n:- else.\nd.\n:- endif.\ne.") == ["c", "e"]


def test_forms_for_exact_inference_are_kept():
    text = "abducible e.\nmap_query a:0.5; b:0.5 :- e.\n0.1 :- a, e.\n:- b, e."
    program = load(in_block(text) + "chart(C) :- C = c3{x:_{y:1}}, draw(C.x.y).")
    assert program.predicates["a", 0][0].choice.map_query
    assert [*map(shown, program.constraints)] == ["false:-a,e @ '$heads'(0.1) 0", "false:-b,e"]
    assert program.outside == {("chart", 1)}
    assert not program.warnings


def test_a_negated_head_inhibits_every_cause():
    assert sorted(listing("0.5::\\+a(1) :- c.\na(2).", a="x\n3")) == [
        "'$caused_a'(2)",
        "'$caused_a'(3)",
        "'$inhibited_a'(1):-c @ '$heads'(0.5) 0",
        "a(_):-'$caused_a'(_),\\+'$inhibited_a'(_)",
    ]


def test_queries_and_evidence():
    program = load(
        "query(p(X)) :- q(X).\nevidence(a).\nevidence(b,false).\nevidence(not c).\n"
        "evidence(\\+d,false)."
    )
    assert goals(program.queries) == ["p(X)"] and program.queries[0].given[0] == "q"
    assert goals(program.evidence) == ["a", "\\+b", "\\+c", "d"]
    assert not program.predicates


def test_in_cplint_they_are_also_predicates():
    program = load(in_block("query(a).\nquery(X) :- b(X).\nevidence(a,3).\nevidence(b,false)."))
    assert (goals(program.queries), goals(program.evidence)) == (["a"], ["\\+b"])
    assert len(clauses(program)) == 4


def test_goals():
    assert goals([prolog.read_evidence("evidence(a,false), b(X)", "<e>")]) == ["\\+a,b(X)"]
    for text in ("", "X", "3", "a. b", "a("):
        with pytest.raises(ModelError, match="<query>:1:"):
            prolog.read_goal(text, "<query>")


def test_each_file_is_read_once(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "notes.txt").write_text("c.")
    (part := tmp_path / "parts" / "b.pl").write_text("0.5::b.\n:- ['../a'].\nquery(b).")
    (main := tmp_path / "a.pl").write_text(":- consult(parts/b), include('parts/b.pl').\na.")
    program = prolog.read([Source(str(path), path.read_text()) for path in (main, part)])
    assert [clause.head for clause in clauses(program)] == ["b", "a"]
    assert program.files == (str(part),) and len(program.queries) == 1
    with pytest.raises(ModelError, match="not a logic program"):
        prolog.read([Source(str(main), ":- consult('notes.txt').")])


def test_a_call_is_located():
    (clause,) = clauses(load("q(X) :- f(q(1)), q(X, [1,2]), \\+ q([a,b]), r."))
    assert prolog.locate(clause.span, ("q", 1)).column == 34
    assert prolog.locate(clause.span, ("r", 0)).text == "r"
    assert prolog.locate(clause.span, ("z", 0)) == clause.span
    assert prolog.locate(NOWHERE, ("z", 0)) is NOWHERE


def test_an_asserted_clause_has_its_own_variables():
    term, names = prolog.read_term("0.5::a(X) :- b(X)")
    (clause,) = prolog.clauses_of(term, NOWHERE, names, 7)
    next(iter(names)).ref = 1
    assert (shown(clause), clause.choice.number) == ("a(X):-b(X) @ '$heads'(0.5) 0 X", 7)


@pytest.mark.parametrize(
    "table",
    [
        "from,to,probability\nSt Ives,2,0.25\n",
        '\ufeffProbability,from,to\r\n\r\n0.25,"St Ives",2\r\n',
        "Roads, by length\nfrom;to;PROBABILITY\nSt Ives;2;0,25\n",
        "from\tto\tprobability\t\nSt Ives\t2\t.25\t\n",
    ],
)
def test_tables_add_facts(table):
    program = load("0.5::road(a,1).", road=table)
    _, added = program.predicates["road", 2]
    assert (shown(added), added.choice.number) == ("road('St Ives',2) @ '$heads'(0.25) 0", 1)
    assert "St Ives" in added.span.text


@pytest.mark.parametrize("title", ["", "Sizes\n", "Sizes,\n"])
def test_tables_without_probabilities(title):
    found = listing("", size=f'{title}name,cm\n"a,b,c",-1.0\nd,\n')
    assert found == ["size('a,b,c',-1.0)", "size(d,'')"]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("a,probability\nx,\n", "road.csv:2:3: row 2, column probability: an empty cell"),
        ("a,probability\nx,1.2\n", "1.2 is not a probability"),
        ("x,y,0.5\ny,z,0.5\n", "may be data and not a header"),
        ("x,y\ny,z\n", "may be data and not a header"),
        ("", "empty"),
    ],
)
def test_faults_in_tables(table, words):
    assert words in fault("", road=table)


def test_any_text_loads_or_is_refused():
    pieces = "a X _ 0.5 2 ( ) [ ] { } , | ; :- :: : ~ --> \\+ - . ' \" f( t( query( evidence( ?"
    pieces += " gaussian( dynamic table map_query abducible => < > if( op( begin_lpad"
    rng = random.Random(2)
    for _ in range(2000):
        text = "".join(x + rng.choice(["", " "]) for x in rng.choices(pieces.split(), k=5))
        with contextlib.suppress(ModelError):
            load(rng.choice([str, in_block])(text + "."))
