"""Nothing that the source calls things can disturb an emitted program."""

import ast
import builtins
import keyword
import re
from collections import Counter

import checks
import oracle
import pytest
from features import MODELS
from ways import lazy

import blogc
from blogc.frontend.blog.tokens import KEYWORDS
from blogc.program import TARGETS

pytestmark = pytest.mark.parametrize("target", TARGETS)

AWKWARD = r"""
type class; type dist; distinct class None, True, torch, jnp, NULL; distinct dist range[2];
type Made; origin class name(Made); origin dist cls(Made);
#Made(name = self, cls = cell) ~ if self == None & cell == range[1] then Bernoulli(0.5);
fixed Integer len(Integer w, Integer lambda) = w - lambda;
fixed Integer len(class row) = toInt(row);
random class model ~ UniformChoice({index for class index : index != jnp});
random Boolean pyro(class odds, dist prior) ~ Bernoulli(if odds == None then 0.9 else 0.4);
random Integer evaluate(Integer found) ~ size({mark for Integer mark : mark < found + len(model)});
random Integer _a_b ~ UniformInt(0, 1);
random Integer a_b ~ _a_b + 1;
random Integer __name__ ~ len(a_b, 5);
random Boolean _ ~ pyro(model, range[0]);
obs pyro(None, range[0]) = true;
query model;
query evaluate(a_b);
query __name__;
query _;
query {i for Made i};
"""

STRINGS = r'''
random String word ~ Categorical({
  "say \"hi\"" -> 1, "it's" -> 1, "two\nlines" -> 1, "back\\" -> 1, "{x}" -> 1, "\"\"\"" -> 1,
  "naïve ☃" -> 1, "" -> 1, "nul\0" -> 1, "null" -> 1, null -> 1});
random Boolean liked(String a, String b) ~ Bernoulli(0.5);   // """ and a backslash \
type Note; origin String Text(Note);
#Note(Text = s) ~ if s == "{x}" | s == "it's" then 1;
obs word != "back\\";
query word;
query liked("a, b", "c") == liked("a", "b, c");
query liked(word, "{word}\n");
query {n for Note n : Text(n) == word};
query word == "it's" | word == "say \"hi\"" | word == "a long string, with ( brackets ] and for, if, or, else and == in it";
'''  # noqa: E501


@pytest.mark.parametrize("text", [AWKWARD, STRINGS], ids=["names", "strings"])
def test_awkward_text_keeps_its_meaning(text, target):
    model = blogc.parse(text, 'a """ file \\N{name}\n.blog')
    posterior = model.infer(**lazy(target), method="lw", samples=2500, seed=1)
    for answer, truth in zip(posterior, oracle.exact(model.ir).probs, strict=True):
        checks.assert_probs(answer, truth, resolves=0.12)


def bound(statement):
    """The names that a statement at the top of a module defines."""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name for alias in statement.names]
    if isinstance(statement, ast.Assign):
        return [statement.targets[0].id]
    return [statement.name] if hasattr(statement, "name") else []


def names(tree):
    nodes = list(ast.walk(tree))
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    return used | {node.arg for node in nodes if isinstance(node, ast.arg)}


def local_names(function):
    nodes = list(ast.walk(function))
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return stored | {node.arg for node in nodes if isinstance(node, ast.arg)}


@pytest.mark.parametrize("name", MODELS)
def test_the_source_may_take_every_name_that_its_program_uses(name, target):
    text = MODELS[name]
    tree = ast.parse(blogc.parse(text).compile(**lazy(target)).source)
    words = names(tree).union(keyword.kwlist, *map(bound, tree.body))
    words = sorted(w for w in words - set(re.findall(r"\w+", text)) if w.lower() not in KEYWORDS)
    text += "".join(f"random Boolean {word} ~ Bernoulli(0.125);" for word in words)
    source = blogc.parse(f"{text} query {' & '.join(words)};").compile(**lazy(target)).source

    tree = ast.parse(source)
    defined = Counter(name for statement in tree.body for name in bound(statement))
    assert max(defined.values()) == 1
    assert not defined.keys() & vars(builtins).keys()
    start = source[: source.find("# ---- The model") + 1].count("\n")
    end = source[: source.find("# ---- Support")].count("\n")
    for function in tree.body:
        inside = isinstance(function, ast.FunctionDef) and start < function.lineno < end
        if inside and not function.name.startswith("_from_"):  # a site calls nothing of the model's
            assert not local_names(function) & defined.keys(), function.name
