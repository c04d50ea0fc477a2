"""One model, written in each dialect, gives one program."""

import pytest
from reading import program

MODERN = """
type Ship; type Ping; type Size;
distinct Size Small, Large;
origin Ship From(Ping);
#Ship ~ Poisson(2);
#Ping(From = s) ~ if size_of(s) == Large then Poisson(3) else 1;
random Size size_of(Ship s) ~ Categorical({Small -> 0.75, Large -> 0.25});
random Ping first ~ UniformChoice({p for Ping p});
random Boolean loud(Ping p) ~
  if From(p) == null then false
  else if p != first then case size_of(From(p)) in {
    Small -> BooleanDistrib(0.1), Large -> BooleanDistrib(0.8)};
random Real range(Ping p) ~ Gaussian(if loud(p) then 1 else 5, 2);
obs {p for Ping p : loud(p)} = {A};
obs range(A) = -0.5;
query size({s for Ship s});
query forall Ping p (loud(p) => !(p == first));
"""

CLASSIC = """
type Ship; type Ping; type Size;
guaranteed Size Small, Large;
generating Ship From(Ping);
random Size size_of(Ship);
random Ping first();
random Boolean loud(Ping);
random Real range(Ping);
#Ship { ~ Poisson[2]() };
#Ping : (From) -> (s) if size_of(s) = Large then ~ Poisson[3] else = 1;
size_of(s) ~ TabularCPD[[0.75, 0.25]]();
first ~ UniformChoice({Ping p});
loud(p) {
  if From(p) = null then = false
  elseif !p = first then ~ TabularCPD[[0.1, 0.9], [0.8]](size_of(From(p)))
};
range(p) ~ UnivarGaussian[2](if loud(p) then 1 else 5);
obs {Ping p : loud(p)} = {A};
obs range(A) = -0.5;
query #{Ship s};
query forall Ping p (loud(p) -> !p = first);
"""

MIDDLE = """
type Ship; type Ping; type Size;
distinct Size Small, Large;
origin Ship From(Ping);
#Ship ~ Poisson(2);
#Ping(From = Ship s) { if size_of(s) == Large then { ~ Poisson(3) } else = 1 };
random Size size_of(Ship s) ~ Categorical({Small -> 0.75, Large -> 0.25});
random Ping first ~ UniformChoice({Ping p});
random Boolean loud(Ping p) {
  if From(p) == null then = false
  else { if p != first then
    ~ TabularCPD({Small -> ~ Bernoulli(0.1), Large -> ~ Bernoulli(0.8)}, size_of(From(p))) }
};
random Real range(Ping p) ~ Gaussian(if loud(p) then 1 else 5, 2);
obs {Ping p : loud(p)} = {A};
obs range(A) = -0.5;
query #{Ship s};
query forall Ping p (loud(p) => !(p == first));
"""

LECTURE = """
type Ship; type Ping; type Size;
guaranteed Size Small, Large;
origin Ship From(Ping);
#Ship ~ Poisson[2]();
#Ping(From = s) if size_of(s) = Large then ~ Poisson[3](); else = 1;
Size size_of(Ship s) ~ TabularCPD[[0.75, 0.25]]();
Ping first ~ Uniform({Ping p});
Boolean loud(Ping p)
  if From(p) = null then = false;
  elseif !(p = first) then ~ TabularCPD[[0.1], [0.8]](size_of(From(p)));
Real range(Ping p) ~ Gaussian[2](if loud(p) then 1 else 5);
obs {Ping p : loud(p)} = {A};
obs range(A) = -0.5;
query #Ship;
query forall Ping p loud(p) -> p != first;
"""

WINDOWS = "\ufeff" + MODERN.replace("\n", "\r\n").replace(" ", "\u00a0")
SHOUTED = MODERN.replace("query", "Query").replace("random", "RANDOM").replace(" if ", " If ")
REVERSED = MODERN.replace("type Ship; type Ping; type Size;", "") + "type Ship, Ping, Size;"

DIALECTS = {
    "classic": CLASSIC,
    "middle": MIDDLE,
    "lecture": LECTURE,
    "windows": WINDOWS,
    "shouted": SHOUTED,
    "types last": REVERSED,
}


def meaning(text):
    p = program(text)
    return p.types, p.origins, p.families, p.observations, [query.expr for query in p.queries]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_same_program(dialect):
    assert meaning(DIALECTS[dialect]) == meaning(MODERN)


def test_a_capitalised_keyword_can_be_a_name():
    result = program("type Type; random Boolean In(Type t) ~ true; query exists Type t In(t);")
    assert list(result.families) == ["In"]
