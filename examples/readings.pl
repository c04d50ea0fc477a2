% Estimating a Gaussian's mean. A parcel should weigh about 10 kg, and a rough scale reads 12.5
% and then 11.5. The posterior of its weight is Gaussian, with mean 106/9 and variance 4/9.
%
%   blogc run examples/readings.pl
%   blogc query examples/readings.pl \
%       'mc_lw_expectation(weight(W), (reading(1,12.5), reading(2,11.5)), 100000, W, Mean)'

:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.

% The last argument of gaussian is the variance.
weight(W):gaussian(W, 10, 4).

% Each trial has an error of its own. An observed reading is weighted by its density, not drawn.
reading(_Trial, R):gaussian(R, W, 1) :- weight(W).

heavy :- weight(W), W > 12.

:- end_lpad.

evidence(reading(1, 12.5)).
evidence(reading(2, 11.5)).
query(heavy).
