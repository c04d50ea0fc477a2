% A context-free grammar of brackets. The path to a phrase keys its choice of rule.

:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.

expands(Path, nothing):0.6; expands(Path, round):0.25; expands(Path, square):0.15.

sentence(Words) :- balanced([], Words, []).

balanced(Path, Words, Rest) :- expands(Path, Rule), rewritten(Rule, Path, Words, Rest).

rewritten(nothing, _, Words, Words).
rewritten(round, Path, [open|Words], Rest) :- enclosed(Path, close, Words, Rest).
rewritten(square, Path, [begin|Words], Rest) :- enclosed(Path, end, Words, Rest).

enclosed(Path, Closer, Words, Rest) :-
    balanced([inside|Path], Words, [Closer|After]),
    balanced([after|Path], After, Rest).

short :- sentence(Words), length(Words, Length), Length =< 4.

:- end_lpad.
