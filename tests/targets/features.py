"""Small models that between them use the whole language, and that the oracle can enumerate."""

SETS = """
type Die; type Chip; distinct Die Ivory, Bone, Glass;
#Chip ~ UniformInt(0, 2);
random Integer face(Die d) ~ UniformInt(1, 3);
random Boolean gold(Chip c) ~ Bernoulli(0.4);
random Die first ~ UniformChoice({d for Die d});
random Die second ~ UniformChoice({d for Die d : d != first});
random Integer shown ~ UniformChoice({face(d) for Die d});
query {face(d) for Die d};
query {face(Ivory), face(Bone)};
query {face(Ivory), face(Bone)} == {face(Bone), face(Glass)};
query {c for Chip c : gold(c)};
query {n * 0.5 for Integer n : n >= 1 & n < face(Ivory)};
query {t for Timestep t : t < @1 + face(Bone)};
query size({a for Die a, Die b : a < b & face(a) == face(b)});
query sum({face(d) for Die d : d != second}) > 3.5;
query max({face(d) for Die d}) - min({face(d) for Die d});
query max({first, second});
query iota({d for Die d : d != first & d != second});
query forall Chip c gold(c);
query forall Die d (d != first => face(d) > 1);
query exists Chip a exists Chip b (a != b & gold(a) & !gold(b));
query shown == face(first);
query (shown - 4) / 2 * 10 + ((shown - 4) % 2);
"""

NULLS = """
type Pet; type Coat; distinct Coat Short, Long;
#Pet ~ Bernoulli(0.6);
random Pet mine ~ UniformChoice({p for Pet p});
random Coat coat(Pet p) ~ Categorical({Short -> 2, Long -> 1, null -> 1});
random Boolean moults(Coat c) ~ if c == Long then Bernoulli(0.7);
random Integer brushes ~ case coat(mine) in {Short -> 0, null -> UniformInt(1, 2)};
fixed Integer price(Coat c) = TabularInterp(1, Long, 7);
fixed Boolean soft(Coat c) = ListInterp(1, Long);
query mine;
query coat(mine);
query moults(coat(mine));
query !moults(coat(mine));
query if moults(coat(mine)) then 1 else 2;
query soft(coat(mine));
query brushes + 1;
query brushes < 2;
query brushes == price(coat(mine));
query Pred(brushes);
query @1 - brushes;
query {brushes, 1};
query max({brushes, 1});
query toInt(coat(mine));
"""

ORIGINS = """
type Tree; type Fruit; type Side; distinct Tree Oak; distinct Side North, South;
origin Tree On(Fruit); origin Side Facing(Fruit); origin Timestep Set(Fruit);
#Tree ~ Bernoulli(0.5);
#Fruit(On = t, Facing = s) ~ if s == South then UniformInt(0, 2);
#Fruit(Set = t) ~ Bernoulli(0.3);
#Fruit ~ Bernoulli(0.5);
random Fruit picked ~ UniformChoice({f for Fruit f : Set(f) == null});
random Boolean ripe(Fruit f) ~ Bernoulli(if On(f) == Oak then 0.9 else 0.6);
obs ripe(picked) = true;
query picked;
query On(picked);
query Facing(picked);
query size({f for Fruit f : On(f) == Oak & Set(f) == null});
query size({f for Fruit f : On(f) == On(picked) & Set(f) == null});
query {Set(f) for Fruit f : Set(f) < @2};
"""

RECURSION = """
type Cell; distinct Cell Seed; origin Cell Parent(Cell);
fixed Integer depth(Cell c) = if Parent(c) == null then 0 else 1 + depth(Parent(c));
#Cell(Parent = p) ~ if depth(p) < 2 then Bernoulli(0.7);
fixed Integer fib(Integer n) = if n < 2 then n else fib(n - 1) + fib(n - 2);
random Integer walk(Timestep t) ~
  if t == @0 then 0 else Categorical({walk(prev(t)) + 1 -> 2, walk(prev(t)) * 2 -> 1});
random Boolean ping(NaturalNum n) ~ if n == 0 then Bernoulli(0.5) else !pong(Pred(n));
random Boolean pong(NaturalNum n) ~ if ping(n) then Bernoulli(0.9) else Bernoulli(0.3);
obs pong(2) = true;
query #Cell;
query max({depth(c) for Cell c});
query fib(6 + walk(@3));
query ping(0);
query ping(2);
"""

TABLES = """
type Sky; guaranteed Sky Clear, Grey, Black;
random Sky sky; random Boolean hose; random Boolean wet; random NaturalNum slugs;
sky ~ TabularCPD[[0.5, 0.3, 0.2]]();
hose ~ TabularCPD[[0.6, 0.4], [0.2, 0.8], [0, 1]](sky);
wet ~ TabularCPD[[0.9, 0.1], [0.3, 0.7], [0.95, 0.05], [0.6, 0.4], [1, 0], [0.8, 0.2]](sky, hose);
slugs if wet then ~ TabularCPD[[0.1, 0.2, 0.7], [0.5, 0.5, 0]](hose) else = 0;
nonrandom Integer mood(Sky s, Boolean h) = case [s, h] in
  {[Clear, true] -> 5, [Clear, false] -> 4, [Grey, true] -> 3, [Grey, false] -> 2,
   [Black, true] -> 1};
obs wet = true;
query sky;
query hose;
query slugs;
query mood(sky, hose);
"""

EVIDENCE = """
type Coin; type Bird; distinct Coin Coin[2];
#Bird ~ UniformInt(1, 2);
random Boolean bent(Coin c) ~ Bernoulli(0.5);
random Coin tossed ~ UniformChoice({c for Coin c});
random Integer heads(Coin c) ~ Binomial(2, if bent(c) then 0.7 else 0.4);
random Integer guess ~ UniformInt(0, 2);
random Real weight ~ Gaussian(if bent(Coin[0]) then 1 else 0, 4);
random Boolean sings(Bird b) ~ Bernoulli(0.8);
obs heads(tossed) = guess;
obs heads(Coin[0]) + heads(Coin[1]) > 0;
obs 0.5 = weight;
obs exists Bird b sings(b);
query tossed;
query guess;
query bent(Coin[0]);
query heads(Coin[1]);
query #Bird;
"""

REALS = """
random Real x ~ Categorical({-1.5 -> 1, 0 -> 1, 2.5 -> 2});
random Real y ~ Binomial(2, 0.5);
random Boolean high ~ if (x > 0.5) == (y > 0.5) then Bernoulli(0.9) else Bernoulli(0.2);
random Boolean lucky(Real r) ~ Bernoulli(0.5);
query high;
query !((x < y) == false);
query if (x < y) != high then round(x) else floor(x / 2) + ceil(y % 2);
query lucky(x) == lucky(y - 1.5);
query abs(x) ^ 2 > exp(y);
query case y in {0.0 -> "none", 1.0 -> "one"};
"""

MODELS = {
    "sets": SETS,
    "nulls": NULLS,
    "origins": ORIGINS,
    "recursion": RECURSION,
    "tables": TABLES,
    "evidence": EVIDENCE,
    "reals": REALS,
}
