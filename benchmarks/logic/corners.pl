% A left-corner grammar: a phrase grows from its first word. Its history keys each choice.

:- use_module(library(mcintyre)).
:- mc.
:- begin_lpad.

first(History, dogs):0.6; first(History, cats):0.4.
grows(History, stop):0.6; grows(History, and):0.25; grows(History, near):0.15.

noun_phrase(Words) :- from_word([], Words, []).

from_word(History, [Word|Words], Rest) :-
    first(History, Word),
    from_corner([Word|History], Words, Rest).

from_corner(History, Words, Rest) :- grows(History, How), grown(How, History, Words, Rest).

grown(stop, _, Words, Words).
grown(Link, History, [Link|Words], Rest) :-
    Link \== stop,
    from_word([right|History], Words, After),
    from_corner([up|History], After, Rest).

ends_in(Word) :- noun_phrase(Words), final(Words, Word).

final([Word], Word).
final([_, Next|Words], Word) :- final([Next|Words], Word).

:- end_lpad.
