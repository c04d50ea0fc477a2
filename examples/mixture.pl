% A Gaussian mixture. A geyser's eruption is brief or long, and the wait for the next depends on
% which. We have waited over 65 minutes: was the last eruption long?
%
%   blogc run examples/mixture.pl
%   blogc query examples/mixture.pl 'mc_expectation(wait(M), 100000, M, Mean)'
%   blogc query examples/mixture.pl 'mc_sample_arg_first(wait(M), 10000, M, Ms), histogram(Ms, C)'

:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.

eruption(brief):0.35; eruption(long):0.65.

% The last argument of gaussian is the variance.
wait(Minutes):gaussian(Minutes, 55, 64) :- eruption(brief).
wait(Minutes):gaussian(Minutes, 80, 100) :- eruption(long).

still_waiting :- wait(Minutes), Minutes > 65.

:- end_lpad.

evidence(still_waiting).
query(eruption(long)).
