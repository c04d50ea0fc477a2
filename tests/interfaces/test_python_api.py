"""`blogc.load`, `blogc.parse` and what they return."""

import pickle
import sys
from functools import partial

import checks
import pytest

import blogc
from blogc import cache

SHOP = """
type Item; type Size;
distinct Item Item[3]; distinct Size Small, Large;
random Boolean busy ~ BooleanDistrib(0.5);
random Size size(Item i) ~
  if busy then Categorical({Small -> 0.8, Large -> 0.2})
  else Categorical({Small -> 0.4, Large -> 0.6});
random Boolean sold(Item i) ~ BooleanDistrib(if busy then 0.75 else 0.5);
random Integer queue ~ Poisson(if busy then 2 else 1);
random Real wait ~ Exponential(if busy then 1 else 2);
random String sign ~ Categorical({"open" -> 1, "shut" -> 1, "lunch" -> 1});
query busy;
"""


@pytest.fixture(scope="module")
def shop():
    return blogc.parse(SHOP)


def test_answers_are_found_by_text_or_by_place(shop):
    posterior = shop.infer(evidence="size(Item[0]) = Small", queries=["queue + 1"], seed=1)
    assert [answer.query for answer in posterior] == ["busy", "queue + 1"]
    checks.assert_probs(posterior["busy"], {"true": 2 / 3, "false": 1 / 3}, resolves=0.06)
    queue = posterior["queue+1"]
    assert queue is posterior[1]
    checks.assert_within(queue.mean, 8 / 3, checks.Z * queue.mcse, resolves=0.15)
    with pytest.raises(KeyError, match="did you mean busy"):
        posterior["bussy"]
    assert pickle.loads(pickle.dumps(posterior)) == posterior


def test_inference_leaves_the_model_as_it_was(shop):
    infer = partial(shop.infer, method="lw", samples=1000, seed=1)
    before = infer().answers
    infer(evidence=["size(Item[0]) = Small"], queries=["queue + 1"])
    assert infer().answers == before


def test_new_evidence_values_do_not_recompile(shop, monkeypatch):
    def infer(items, size, sold, queue, wait, sign):
        evidence = [f"size(Item[{i}]) = {size}" for i in items]
        evidence += [f"sold(Item[{i}]) = {sold}" for i in items]
        evidence += [f"queue = {queue}", f"wait = {wait}", f'sign = "{sign}"']
        return shop.infer(evidence=evidence, method="lw", samples=100_000, seed=1)["busy"]

    infer([0], "Small", "true", 3, 0.5, "open")
    monkeypatch.setattr(cache, "store", lambda *_: pytest.fail("it was compiled again"))
    second = infer([1, 2], "Large", "false", 0, 1, "lunch")
    odds = (0.2 / 0.6) ** 2 * (0.25 / 0.5) ** 2 / 2  # the factors of e in queue and wait cancel
    checks.assert_probs(second, {"true": odds / (1 + odds), "false": 1 / (1 + odds)}, resolves=0.01)


@pytest.mark.parametrize("target", ["pyro", "numpyro"])
def test_a_program_has_its_source_and_a_model(shop, target):
    program = shop.compile(target)
    assert f'{target}.sample("busy", dist.Bernoulli(0.5))' in program.source
    assert program.model.__name__ == "model"


@pytest.mark.parametrize("target", ["pyro", "numpyro"])
def test_a_missing_backend_can_be_compiled_for_but_not_run(shop, target, monkeypatch):
    monkeypatch.setitem(sys.modules, target, None)
    assert f"import {target}" in shop.compile(target).source
    with pytest.raises(blogc.UsageError, match=f"{target} is not installed: pip install"):
        shop.infer(target=target)


def test_faults_come_together_each_with_its_place():
    with pytest.raises(blogc.ModelError) as caught:
        blogc.parse("query one;\nquery 1 + two;", "notes")
    assert [str(fault.span) for fault in caught.value.diagnostics] == ["notes:1:7", "notes:2:11"]
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda _: blogc.load(),
        lambda _: blogc.load("missing.blog"),
        lambda model: model.compile("stan"),
        lambda model: model.compile("native").model,
        lambda model: model.infer(target="stan"),
        lambda model: model.infer(method="guess"),
        lambda model: model.infer(samples=0),
        lambda model: model.infer(evidence={"busy": False}),
    ],
)
def test_misuse_raises_a_usage_error(shop, misuse):
    with pytest.raises(blogc.UsageError):
        misuse(shop)
