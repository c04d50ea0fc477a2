% Reachability along channels that may be dry. There is no cycle, on which MCINTYRE would loop.

:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.

channel(spring, mill):0.7.
channel(spring, ford):0.5.
channel(mill, ford):0.4.
channel(mill, weir):0.6.
channel(ford, weir):0.3.
channel(ford, marsh):0.8.
channel(weir, marsh):0.5.
channel(weir, sea):0.6.
channel(marsh, sea):0.4.

flows(Place, Place).
flows(From, To) :- channel(From, Next), flows(Next, To).

:- end_lpad.
