% A random walk with noisy sightings. The constraints run backwards from the evidence.

:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.

origin(X):gaussian(X, 0, 1).
drift(_Time, D):gaussian(D, 0, 1).
blur(_Time, B):gaussian(B, 0, 2).

track(Steps, Sightings, End) :- origin(X), walk(Steps, X, Sightings, End).

walk(0, X, [], X).
walk(Steps, X, [Seen|Later], End) :-
    Steps > 0,
    {Next =:= X + D}, drift(Steps, D),
    {Seen =:= Next + B}, blur(Steps, B),
    Left is Steps - 1,
    walk(Left, Next, Later, End).

:- end_lpad.
