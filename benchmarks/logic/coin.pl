% One toss of a coin that may be bent.

:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.

bent:0.25.
lands(up):0.8; lands(down):0.2 :- bent.
lands(up):0.5; lands(down):0.5 :- \+ bent.

:- end_lpad.
