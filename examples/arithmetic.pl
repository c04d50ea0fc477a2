% A random function of one integer. With probability 0.3 it is the sum or the difference of two
% random functions, and otherwise it is the identity or a digit. Given that it takes 1 to 3, does
% it take 2 to 4? The probability is 0.1045, summed over infinitely many functions.
%
%   blogc run examples/arithmetic.pl
%   blogc query examples/arithmetic.pl 'mc_mh_sample(eval(2,4), eval(1,3), 100000, P)'
%   blogc query examples/arithmetic.pl 'mc_rejection_sample_arg(eval(2,Y), eval(1,3), 2000, Y, Ys)'

:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.

% A choice is made once for each value of its clause's variables. Each part of the function is
% named by its place, such as left(right(top)), so parts are independent, and every call of
% eval/2 in a world meets the same function.
shape(Place, sum):0.15; shape(Place, difference):0.15;
shape(Place, identity):0.35; shape(Place, constant):0.35.

digit(_Place, D):uniform(D, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]).

eval(X, Y) :- part(top, X, Y).

part(Place, X, Y) :- shape(Place, Shape), gives(Shape, Place, X, Y).

gives(identity, _, X, X).
gives(constant, Place, _, D) :- digit(Place, D).
gives(sum, Place, X, Y) :- operands(Place, X, A, B), Y is A + B.
gives(difference, Place, X, Y) :- operands(Place, X, A, B), Y is A - B.

operands(Place, X, A, B) :- part(left(Place), X, A), part(right(Place), X, B).

:- end_lpad.

evidence(eval(1, 3)).
query(eval(2, 4)).
