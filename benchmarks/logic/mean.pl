% Noisy readings of an unknown level.

:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.

level(L):gaussian(L, 10, 4).
noisy(_Trial, L, X):gaussian(X, L, 1).
reading(Trial, X) :- level(L), noisy(Trial, L, X).

:- end_lpad.
