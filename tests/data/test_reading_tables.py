"""What tables mean, and what is said of bad ones. Nothing here is compiled."""

import re
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest
from pytest import approx

import blogc
from blogc import ir

FIELD = """
    type Plot; type Soil; distinct Soil Clay, Sand;
    fixed Real Rain(Plot p); fixed Boolean Shade(Plot p); fixed Real Scale;
    fixed Real Twice(Plot p) = 2 * Rain(p);
    random Soil Ground(Plot p) ~ UniformChoice({s for Soil s});
    random Integer Weeds(Plot p) ~ if Ground(p) == Clay then Geometric(0.2);
    random Boolean Mown(Plot p) ~ Bernoulli(0.5);
    random Boolean Above(Plot q, Plot p) ~ Bernoulli(0.5);
    random Real Yield(Plot p) ~ Gaussian(0, 1);
    random RealMatrix Centre(Plot p) ~ MultivarGaussian([0; 0], eye(2));
"""
BALLS = """
    type Ball; #Ball ~ UniformInt(0, 3);
    random Boolean Red(Ball b) ~ Bernoulli(0.6);
    random Boolean Big(Ball b) ~ Bernoulli(if Red(b) then 0.7 else 0.2);
    random Ball Pick(Integer i) ~ UniformChoice({b for Ball b});
    query #Ball;
"""
PLAIN = "Plot,Rain,Mown,Weeds\np1,1.5,true,3\np2,-2,false,\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*tables, model=FIELD):
    data = []
    for number, table in enumerate(tables, 1):
        if isinstance(table, str):
            Path(f"{number}.csv").write_bytes(table.encode())
        data.append(f"{number}.csv" if isinstance(table, str) else table)
    return blogc.parse(model, data=data)


def value(model, query):
    (only,) = oracle.exact(model.extend(queries=query).ir).probs[-1]
    return only


def assert_same(model, other):
    found, truth = oracle.exact(model.ir), oracle.exact(other.ir)
    assert found.evidence == approx(truth.evidence)
    assert found.probs == [approx(probs) for probs in truth.probs]


@pytest.mark.parametrize(
    "table",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", ";").replace("1.5", "1,5"),
        PLAIN.replace(",", " , ").replace("true", "YES").replace("false", "0"),
        PLAIN.replace("false,", "F,NA").replace(",3", ",3.0").replace("1.5", "15e-1"),
        "Spring survey\n\n" + PLAIN.replace("\np2", "\n,,,\n# a wet day\np2").rstrip(",\n"),
        PLAIN.replace("Plot,Rain,Mown", '"p","RAIN","mown"'),
        pd.DataFrame({"Rain": [1.5, -2], "Mown": [True, False], "Weeds": [3, np.nan]}).set_axis(
            pd.Index(["p1", "p2"], name="Plot")
        ),
    ],
    ids=["plain", "windows", "tabs", "semicolons", "spaces", "numbers", "notes", "case", "frame"],
)
def test_each_way_to_save_a_table_means_its_statements(table):
    queries = "query Rain(p) for Plot p; query Mown(p) for Plot p; query Ground(p) for Plot p;"
    lines = """distinct Plot p1, p2; obs Mown(p1); obs Mown(p2) = false; obs Weeds(p1) = 3;"""
    written = FIELD.replace("Rain(Plot p);", "Rain(Plot p) = if p == p1 then 1.5 else -2;")
    model = read(table, model=FIELD + queries)
    assert not model.warnings
    assert_same(model, blogc.parse(written + lines + queries))


def test_a_gap_is_unobserved_and_null_is_a_value():
    model = read("Plot,Weeds\np1,null\np2,NA\np3,NULL\np4,0\n")
    found = oracle.exact(model.extend(queries="Ground(p) for Plot p").ir).probs
    assert [probs.get("Clay", 0) for probs in found] == approx([0, 0.5, 0.5, 1])


def test_a_fixed_function_is_null_or_false_where_it_has_no_row():
    model = read("Plot,Rain,Shade,Scale\np1,,yes,4\np2,3,,4\n", "Plot\np3\n")
    expected = {"Rain(p1)": "null", "Twice(p2)": "6.0", "Rain(p3)": "null", "Scale": "4.0"}
    expected |= {"Shade(p1)": "true", "Shade(p2)": "null", "Shade(p3)": "false"}
    assert {query: value(model, query) for query in expected} == expected


def test_any_column_of_a_type_brings_in_its_objects():
    tables = "Plot\np3\np1\n", "Plot,Soil,Rain\np1,Clay,2\np2,Peat,3\n"
    for model in read(*tables), read(tables[1]).extend(data=pd.DataFrame({"Plot": ["p3"]})):
        assert (value(model, "#Plot"), value(model, "#Soil")) == ("3", "3")
        assert value(model, "Rain(p2)") == "3.0"


@pytest.mark.parametrize(
    "table",
    [
        "Plot,Plot,Above\nhigh,low,1\n",
        "p,q,Above\nlow,high,1\n",
        "Plot,q,Above\nlow,high,1\n",
        pd.DataFrame({"Plot": ["high"], "Plot.1": ["low"], "Above": [True]}),
    ],
)
def test_arguments_go_by_name_or_else_in_order(table):
    assert value(read(table), "Above(high, low)") == "true"


def test_a_type_or_a_function_is_not_taken_for_a_parameter_of_that_name():
    text = """type A; type B; fixed Integer f(A b, B a); fixed Integer g(Integer n);
              fixed Integer n; fixed Integer h(A x); fixed Integer h(B x);"""
    tables = "A,B,f\nx,y,1\n", "Integer,n,g\n2,7,3\n", "A,B,h(A),h(B)\nx,y,4,5\n"
    model = read(*tables, model=text)
    assert [value(model, q) for q in ("f(x, y)", "g(2)", "n", "h(x)", "h(y)")] == [*"13745"]
    with pytest.raises(blogc.ModelError, match=re.escape("could be h(A) or h(B)")):
        read("A,B,h\nx,y,4\n", model=text)


def test_a_name_is_the_same_however_its_letters_are_encoded():
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "clay")
    model = read(f"Plot,Ground\npr\u00e9,{wide}\npre\u0301,Clay\n")
    assert (value(model, "#Plot"), value(model, "#Soil")) == ("1", "2")


def test_an_object_may_be_called_total():
    text = "type Kind; distinct Kind Part, Total; fixed Integer Rank(Kind k);"
    assert value(read("Kind,Rank\nPart,1\nTotal,2\n", model=text), "Rank(Total)") == "2"


@pytest.mark.parametrize("cell", [np.array([1 / 3, 2]), np.array([[1 / 3], [2]]), [1 / 3, 2]])
def test_an_array_in_a_frame_keeps_its_digits(cell):
    frame = pd.DataFrame({"Plot": ["p1", "p2"], "Centre": [cell, None]})
    (observation,) = read(frame).ir.observations
    assert observation.rows.values == [(0, ir.Matrix.of([[1 / 3], [2]]))]


@pytest.mark.parametrize("names", ["{B1, B2}", "{...}"])
def test_cells_hold_the_names_that_evidence_gives(names):
    named = BALLS + "obs {b for Ball b : Red(b)} = NAMES; query Big(B2); query Pick(1) == B1;"
    lines = named.replace("NAMES", "{B1, B2}") + "obs Big(B1) = true; obs Pick(0) = B2;"
    model = read("Ball,Big\nB1,1\n", "i,Pick\n0,B2\n", model=named.replace("NAMES", names))
    assert not model.warnings
    assert_same(model, blogc.parse(lines))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (PLAIN + "p3,wet,,\n", "1.csv:4:4: row 4, column Rain: 'wet' is not a number"),
        (PLAIN + "p3,1,maybe,\n", "1.csv:4:6: row 4, column Mown: 'maybe' is not a Boolean"),
        (PLAIN + "p3,1,,2.5\n", "1.csv:4:7: row 4, column Weeds: '2.5' is not a plain whole"),
        (PLAIN + 'p3,"1,200",,\n', "row 4, column Rain: '1,200' has a comma"),
        (PLAIN + "p3,1e999,,\n", "row 4, column Rain: '1e999' is too large"),
        (PLAIN + ",1,,\n", "row 4, column Plot: this argument of Rain is missing"),
        (PLAIN + "p3,1,no,2,9\n", "row 4 has 5 cells, and the header 4"),
        (PLAIN + 'p3,"1,,\np4,2,,\n', "row 4: a quote that opens here is not closed"),
        (PLAIN + "Total,-0.5,,3\n", "row 4, column Plot: this is a row of totals"),
        (PLAIN + "p1,2,,\n", "1.csv:4:4: row 4 gives Rain a second, different value"),
        (PLAIN + "p1,,no,\n", "1.csv:4:5: row 4 gives Mown a second, different value"),
        (PLAIN.replace("Weeds", "Weds"), "did you mean Weeds?"),
        (PLAIN.replace("Plot", "Plott"), "did you mean Plot?"),
        (PLAIN.replace("Weeds", "Rain"), "there are two columns Rain"),
        (PLAIN.replace("Rain", "Twice"), "Twice has a body, so a table cannot define it"),
        (PLAIN.partition("\n")[2], "the first row must be a header"),
        ("Plot,Centre\np1,[1 2; 3]\n", "row 2, column Centre: '[1 2; 3]' is not a matrix"),
        ("world,Plot,Mown\n1,p1,1\n2,p1,1\n", "this table holds several worlds"),
        ("\n", "this table is empty"),
        (pd.DataFrame({"Plot": ["p1"], "Rain": ["wet"]}), "<data 1>:2:4: row 2, column Rain"),
    ],
)
def test_a_bad_table_is_reported_at_its_place(table, message):
    with pytest.raises(blogc.ModelError, match=re.escape(message)):
        read(table)


def test_a_conflict_shows_both_places():
    with pytest.raises(blogc.ModelError, match=r"(?s)2\.csv:2:4: .*1\.csv"):
        read(PLAIN, "Plot,Weeds\np1,4\n")
    with pytest.raises(blogc.ModelError, match=r"(?s)1\.csv:2:13: .*two different.*<evidence 1>"):
        read(PLAIN).extend(evidence="Weeds(p1) = 4")
    assert_same(read(PLAIN, PLAIN).extend(evidence="Weeds(p1) = 3"), read(PLAIN))


@pytest.mark.parametrize(
    ("model", "table", "message"),
    [
        (FIELD, "Plot,Mown,comment\np1,1,late\n", "the column comment matches nothing"),
        (FIELD, "Plot,Ground\np1,Clya\n", "did you mean Clay?"),
        (FIELD, "Plot,Ground\np1,Peat\np2,Silt\n", "Peat is not declared, so it is a new Soil"),
        (FIELD, "Plot,Mown\np1,1\nP1,0\n", "P1 and p1 are taken to be different objects"),
        (BALLS, "Ball,Red\nx,1\ny,0\n", "it adds to those that #Ball makes"),
    ],
)
def test_a_likely_mistake_gets_one_warning(model, table, message):
    (warning,) = read(table, model=model).warnings
    assert message in str(warning)


def test_text_in_another_encoding_is_refused():
    Path("old.csv").write_text("Plot,Rain\nprés,1\n", encoding="cp1252")
    with pytest.raises(blogc.ModelError, match=r"old\.csv: not UTF-8 text: save it as CSV"):
        blogc.parse(FIELD, data="old.csv")
