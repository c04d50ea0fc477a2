% A Markov chain with no bound on its length: a gambler plays until broke or holding 5.

:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.

bet(Round, 1):0.45; bet(Round, -1):0.55.

finishes(Stake, End) :- plays(0, Stake, End).

plays(_, 0, broke).
plays(_, 5, rich).
plays(Round, Stake, End) :-
    Stake > 0, Stake < 5,
    bet(Round, Gain),
    Next is Round + 1, Held is Stake + Gain,
    plays(Next, Held, End).

:- end_lpad.
