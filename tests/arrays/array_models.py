"""Small models for each part of the array form, which the oracle can enumerate."""

ORIGINS = """
type Tree; type Fruit; type Side; distinct Tree Oak; distinct Side North, South;
origin Tree On(Fruit); origin Side Facing(Fruit); origin Boolean Late(Fruit);
#Tree ~ Bernoulli(0.5);
#Fruit(On = t, Facing = s) ~ if s == South then UniformInt(0, 2);
#Fruit(Late = b) ~ if !b then Bernoulli(0.3);
random Fruit picked ~ UniformChoice({f for Fruit f});
random Boolean ripe(Fruit f) ~ Bernoulli(if On(f) == Oak then 0.9 else 0.4);
obs ripe(picked) = true;
obs size({f for Fruit f : On(f) == Oak}) < 2;
query picked; query On(picked); query Late(picked);
query size({f for Fruit f : On(f) == On(picked)});
query exists Fruit f (!ripe(f) & f != picked);
"""

SERIES = """
type Pond; distinct Pond Near, Far;
random Boolean wet ~ Bernoulli(0.4);
random Boolean full(Timestep t, Pond p) ~
  if t < @2 then Bernoulli(0.5)
  else Bernoulli(if full(t - 2, p) | rain(t) then 0.8 else 0.1);
random Boolean rain(Timestep t) ~ Bernoulli(if wet & full(prev(t), Far) then 0.7 else 0.2);
random Integer frogs(Integer week) ~
  if week <= 3 then UniformInt(-1, 0)
  else Categorical({frogs(week - 1) + 1 -> 2, -frogs(week - 1) -> 1});
obs full(@3, Near) = true; obs rain(@2) = false; obs frogs(5) = 1;
query wet; query full(@1, Near); query full(@4, Far); query frogs(3); query frogs(6);
"""

CYCLES = """
type Twin; distinct Twin Ann, Bea;
random Twin elder ~ Categorical({Ann -> 3, Bea -> 1});
random Integer asks(Twin t) ~ if t == elder then UniformInt(1, 2) else Binomial(gets(elder), 0.6);
random Integer gets(Twin t) ~ Binomial(asks(t), 0.7);
obs gets(Bea) = 1;
query elder; query asks(Ann); query gets(Ann) + asks(Bea);
"""

ROWS = """
type Shop; distinct Shop Shop[6];
fixed Integer staff(Shop s) = TabularInterp(1, Shop[0], 2, Shop[2], 1, Shop[5], 3);
fixed Real share(Integer part, Integer whole) = toReal(part) / whole;
random Boolean boom ~ Bernoulli(0.3);
random Integer sold(Shop s, Boolean online) ~
  if staff(s) == null then 0 else if online then Geometric(0.9)
  else Binomial(staff(s), if boom then 0.8 else 0.4);
random String mood(Real level) ~ Categorical({"glad" -> level + toInt(boom), "sad" -> 1});
random Real rent ~ Gaussian(toInt(boom), 4);
obs sold(Shop[0], false) = 2; obs sold(Shop[1], false) = 0; obs sold(Shop[5], true) = 1;
obs mood(0.5) = "glad"; obs rent = 1.5;
query boom; query sold(Shop[5], false); query mood(2.5);
query if sold(Shop[2], false) > 0 then share(1, sold(Shop[2], false)) > 0.5;
"""

SUMMARIES = """
type Die; distinct Die Ivory, Bone, Glass;
random Integer face(Die d) ~ UniformInt(1, 3);
random Die first ~ UniformChoice({d for Die d});
random Die second ~ UniformChoice({d for Die d : d != first});
random Integer shown ~ UniformChoice({face(d) for Die d : d != second});
obs shown = 2;
query size({face(Ivory), face(Bone)});
query size({n for Integer n : n >= face(Bone) & n <= face(Ivory)});
query sum({face(d) for Die d : d != second}) > 3.5;
query max({face(d) for Die d}) - min({face(d) for Die d : d != first});
query iota({d for Die d : d != first & d != second});
query mode({face(d) for Die d : face(d) > 1});
query round(2 * median({face(d) for Die d : d != first}));
query mean({face(d) for Die d : face(d) > 2}) == null;
query forall Die d (d != first => face(d) > 1);
"""

NAMES = """
type Seal; #Seal ~ UniformInt(1, 4);
random Boolean ashore(Seal s) ~ Bernoulli(0.6);
random Integer scars(Seal s) ~ Binomial(2, if ashore(s) then 0.3 else 0.5);
obs {s for Seal s : ashore(s)} = {Fat, Thin};
obs scars(Fat) = 2;
query #Seal; query scars(Thin);
"""

MODELS = {
    "origins": ORIGINS,
    "series": SERIES,
    "cycles": CYCLES,
    "rows": ROWS,
    "summaries": SUMMARIES,
    "names": NAMES,
}
