% Why a car does not start. Every world makes the same four choices, so MCINTYRE's MH has no bias.

:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.

battery(flat):0.2; battery(charged):0.8.
tank(empty):0.1; tank(filled):0.9.
starter(worn):0.3; starter(sound):0.7.
weather(cold):0.4; weather(mild):0.6.

stranded :- battery(B), tank(T), starter(S), weather(W), stalls(B, T, S, W).

stalls(flat, _, _, cold).
stalls(flat, _, worn, _).
stalls(_, empty, _, _).
stalls(_, _, worn, cold).

:- end_lpad.
