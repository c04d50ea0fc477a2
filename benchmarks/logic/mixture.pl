% A mixture of three Gaussians.

:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.

size(small):0.5; size(medium):0.3; size(large):0.2.

spread(small, 2, 0.5).
spread(medium, 5, 1).
spread(large, 9, 2).

draw(Mean, Variance, X):gaussian(X, Mean, Variance).
mass(X) :- size(Size), spread(Size, Mean, Variance), draw(Mean, Variance, X).

:- end_lpad.
