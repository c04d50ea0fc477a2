% Random arithmetic functions. A node of the expression is named by its path from the root.

:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.

node(Path, plus):0.15; node(Path, minus):0.15; node(Path, input):0.35; node(Path, digit):0.35.
digit(_, D):uniform(D, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]).

eval(X, Y) :- value([], X, Y).

value(Path, X, Y) :- node(Path, Kind), value(Kind, Path, X, Y).

value(input, _, X, X).
value(digit, Path, _, D) :- digit(Path, Own), D = Own.
value(plus, Path, X, Y) :- value([l|Path], X, A), value([r|Path], X, B), Y is A + B.
value(minus, Path, X, Y) :- value([l|Path], X, A), value([r|Path], X, B), Y is A - B.

:- end_lpad.
