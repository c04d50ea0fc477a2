% Why a car does not start. Every world makes four choices, so MCINTYRE's MH has no bias.

:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.

battery(flat):0.2; battery(charged):0.8.
tank(empty):0.1; tank(filled):0.9.

starter(turns):0.3; starter(silent):0.7 :- battery(flat).
starter(turns):0.9; starter(silent):0.1 :- battery(charged).

odds(turns, filled, 0.1).
odds(turns, empty, 0.8).
odds(silent, _, 0.9).

stalls(P):P.
stranded :- starter(Starter), tank(Tank), odds(Starter, Tank, P), stalls(P).

:- end_lpad.
