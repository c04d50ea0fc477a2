% Predicates that every program may call. A program's own definition takes the place of one here.

% Lists

member(X, [Y|Ys]) :- '$member'(Ys, X, Y).
'$member'(_, X, X).
'$member'([Y|Ys], X, _) :- '$member'(Ys, X, Y).

append([], Ys, Ys).
append([X|Xs], Ys, [X|Zs]) :- append(Xs, Ys, Zs).

append([], []).
append([Xs|Lists], All) :- append(Xs, Rest, All), append(Lists, Rest).

prefix(Front, Xs) :- append(Front, _, Xs).

select(X, [X|Xs], Xs).
select(X, [Y|Xs], [Y|Ys]) :- select(X, Xs, Ys).

select(X, [X|Xs], Y, [Y|Xs]).
select(X, [Z|Xs], Y, [Z|Ys]) :- select(X, Xs, Y, Ys).

selectchk(X, [Y|Xs], Rest) :- ( X = Y -> Rest = Xs ; Rest = [Y|Ys], selectchk(X, Xs, Ys) ).

nth0(N, Xs, X, Rest) :- '$nth'(0, N, Xs, X, Rest).
nth1(N, Xs, X, Rest) :- '$nth'(1, N, Xs, X, Rest).
'$nth'(Base, N, Xs, X, Rest) :- var(N), '$find_nth'(Xs, Base, N, X, Rest).
'$nth'(Base, N, Xs, X, Rest) :-
    nonvar(N), Skip is N - Base, Skip >= 0,
    length(Front, Skip), append(Front, [X|Back], Xs), append(Front, Back, Rest).
'$find_nth'([X|Xs], N, N, X, Xs).
'$find_nth'([Y|Xs], Here, N, X, [Y|Ys]) :- Next is Here + 1, '$find_nth'(Xs, Next, N, X, Ys).

last([X|Xs], Last) :- '$last'(Xs, X, Last).
'$last'([], X, X).
'$last'([X|Xs], _, Last) :- '$last'(Xs, X, Last).

nextto(X, Y, [X,Y|_]).
nextto(X, Y, [_|Xs]) :- nextto(X, Y, Xs).

same_length([], []).
same_length([_|Xs], [_|Ys]) :- same_length(Xs, Ys).

% The last argument bounds the search when only the result is known.
reverse(Xs, Ys) :- '$reverse'(Xs, [], Ys, Ys).
'$reverse'([], Ys, Ys, []).
'$reverse'([X|Xs], Seen, Ys, [_|Bound]) :- '$reverse'(Xs, [X|Seen], Ys, Bound).

permutation(Xs, Ys) :- same_length(Xs, Ys), '$permutation'(Xs, Ys).
'$permutation'([], []).
'$permutation'([X|Xs], [Y|Ys]) :- select(Y, [X|Xs], Rest), '$permutation'(Rest, Ys).

flatten(Nested, Xs) :- '$flatten'(Nested, Flat, []), Xs = Flat.
'$flatten'(T, Xs, End) :-
    (   var(T) -> Xs = [T|End]
    ;   T = [] -> Xs = End
    ;   T = [First|Rest] -> '$flatten'(First, Xs, Middle), '$flatten'(Rest, Middle, End)
    ;   Xs = [T|End]
    ).

delete([], _, []).
delete([Y|Xs], X, Kept) :- ( Y \= X -> Kept = [Y|Ys] ; Kept = Ys ), delete(Xs, X, Ys).

% Sums and extremes

sum_list(Xs, Sum) :- '$sum'(Xs, 0, Sum).
sumlist(Xs, Sum) :- '$sum'(Xs, 0, Sum).
'$sum'([], Sum, Sum).
'$sum'([X|Xs], S0, Sum) :- S is S0 + X, '$sum'(Xs, S, Sum).

max_list([X|Xs], Max) :- '$max'(Xs, X, Max).
'$max'([], Max, Max).
'$max'([X|Xs], M0, Max) :- M is max(M0, X), '$max'(Xs, M, Max).

min_list([X|Xs], Min) :- '$min'(Xs, X, Min).
'$min'([], Min, Min).
'$min'([X|Xs], M0, Min) :- M is min(M0, X), '$min'(Xs, M, Min).

max_member(Max, Xs) :- sort(0, @>=, Xs, [Max|_]).
min_member(Min, Xs) :- msort(Xs, [Min|_]).

% Lists as sets

subtract([], _, []).
subtract([X|Xs], Ys, Kept) :-
    ( memberchk(X, Ys) -> Kept = Zs ; Kept = [X|Zs] ), subtract(Xs, Ys, Zs).

intersection([], _, []).
intersection([X|Xs], Ys, Both) :-
    ( memberchk(X, Ys) -> Both = [X|Zs] ; Both = Zs ), intersection(Xs, Ys, Zs).

union([], Ys, Ys).
union([X|Xs], Ys, All) :- ( memberchk(X, Ys) -> All = Zs ; All = [X|Zs] ), union(Xs, Ys, Zs).

subset([], _).
subset([X|Xs], Ys) :- memberchk(X, Ys), subset(Xs, Ys).

is_set(Xs) :- is_list(Xs), sort(Xs, Set), same_length(Xs, Set).

list_to_ord_set(Xs, Set) :- sort(Xs, Set).
ord_union(Sets, Set) :- append(Sets, All), sort(All, Set).
ord_union(Xs, Ys, Set) :- append(Xs, Ys, All), sort(All, Set).
ord_add_element(Xs, X, Set) :- sort([X|Xs], Set).
ord_del_element(Xs, X, Set) :- exclude(==(X), Xs, Set).
ord_subtract(Xs, Ys, Set) :- exclude('$holds'(Ys), Xs, Set).
ord_intersection(Xs, Ys, Set) :- include('$holds'(Ys), Xs, Set).
ord_subset(Xs, Ys) :- maplist('$holds'(Ys), Xs).
ord_memberchk(X, Ys) :- '$holds'(Ys, X).
'$holds'([Y|Ys], X) :- ( X == Y -> true ; X @> Y, '$holds'(Ys, X) ).

% Pairs

pairs_keys_values([], [], []).
pairs_keys_values([K-V|Pairs], [K|Ks], [V|Vs]) :- pairs_keys_values(Pairs, Ks, Vs).
pairs_keys(Pairs, Ks) :- pairs_keys_values(Pairs, Ks, _).
pairs_values(Pairs, Vs) :- pairs_keys_values(Pairs, _, Vs).

% Calling a goal on each item

include(G, Xs, In) :- '$partition'(Xs, G, In, _).
exclude(G, Xs, Out) :- '$partition'(Xs, G, _, Out).
partition(G, Xs, In, Out) :- '$partition'(Xs, G, In, Out).
'$partition'([], _, [], []).
'$partition'([X|Xs], G, In, Out) :-
    ( call(G, X) -> In = [X|Ins], Out = Outs ; In = Ins, Out = [X|Outs] ),
    '$partition'(Xs, G, Ins, Outs).

maplist(G, As) :- '$map'(As, G).
'$map'([], _).
'$map'([A|As], G) :- call(G, A), '$map'(As, G).

maplist(G, As, Bs) :- '$map'(As, Bs, G).
'$map'([], [], _).
'$map'([A|As], [B|Bs], G) :- call(G, A, B), '$map'(As, Bs, G).

maplist(G, As, Bs, Cs) :- '$map'(As, Bs, Cs, G).
'$map'([], [], [], _).
'$map'([A|As], [B|Bs], [C|Cs], G) :- call(G, A, B, C), '$map'(As, Bs, Cs, G).

maplist(G, As, Bs, Cs, Ds) :- '$map'(As, Bs, Cs, Ds, G).
'$map'([], [], [], [], _).
'$map'([A|As], [B|Bs], [C|Cs], [D|Ds], G) :-
    call(G, A, B, C, D), '$map'(As, Bs, Cs, Ds, G).

maplist(G, As, Bs, Cs, Ds, Es) :- '$map'(As, Bs, Cs, Ds, Es, G).
'$map'([], [], [], [], [], _).
'$map'([A|As], [B|Bs], [C|Cs], [D|Ds], [E|Es], G) :-
    call(G, A, B, C, D, E), '$map'(As, Bs, Cs, Ds, Es, G).

maplist(G, As, Bs, Cs, Ds, Es, Fs) :- '$map'(As, Bs, Cs, Ds, Es, Fs, G).
'$map'([], [], [], [], [], [], _).
'$map'([A|As], [B|Bs], [C|Cs], [D|Ds], [E|Es], [F|Fs], G) :-
    call(G, A, B, C, D, E, F), '$map'(As, Bs, Cs, Ds, Es, Fs, G).

foldl(G, As, V0, V) :- '$fold'(As, G, V0, V).
'$fold'([], _, V, V).
'$fold'([A|As], G, V0, V) :- call(G, A, V0, V1), '$fold'(As, G, V1, V).

foldl(G, As, Bs, V0, V) :- '$fold'(As, Bs, G, V0, V).
'$fold'([], [], _, V, V).
'$fold'([A|As], [B|Bs], G, V0, V) :- call(G, A, B, V0, V1), '$fold'(As, Bs, G, V1, V).

foldl(G, As, Bs, Cs, V0, V) :- '$fold'(As, Bs, Cs, G, V0, V).
'$fold'([], [], [], _, V, V).
'$fold'([A|As], [B|Bs], [C|Cs], G, V0, V) :-
    call(G, A, B, C, V0, V1), '$fold'(As, Bs, Cs, G, V1, V).

% A merge sort that drops the later of two items that the goal calls equal.
predsort(G, Xs, Sorted) :-
    length(Xs, N),
    (   N < 2 -> Sorted = Xs
    ;   Half is N // 2, length(Front, Half), append(Front, Back, Xs),
        predsort(G, Front, As), predsort(G, Back, Bs), '$merge'(As, Bs, G, Sorted)
    ).
'$merge'([], Bs, _, Bs).
'$merge'([A|As], [], _, [A|As]).
'$merge'([A|As], [B|Bs], G, Xs) :- ( call(G, Order, A, B) -> '$merge'(Order, A, As, B, Bs, G, Xs) ).
'$merge'(<, A, As, B, Bs, G, [A|Xs]) :- '$merge'(As, [B|Bs], G, Xs).
'$merge'(=, A, As, _, Bs, G, Xs) :- '$merge'([A|As], Bs, G, Xs).
'$merge'(>, A, As, B, Bs, G, [B|Xs]) :- '$merge'([A|As], Bs, G, Xs).

% Lambdas: [X,Y]>>Goal is copied for each call, but for the variables of Free in Free/[X,Y]>>Goal.

'>>'(Ps, Body) :- '$lambda'(Ps, Body, []).
'>>'(Ps, Body, A) :- '$lambda'(Ps, Body, [A]).
'>>'(Ps, Body, A, B) :- '$lambda'(Ps, Body, [A,B]).
'>>'(Ps, Body, A, B, C) :- '$lambda'(Ps, Body, [A,B,C]).
'>>'(Ps, Body, A, B, C, D) :- '$lambda'(Ps, Body, [A,B,C,D]).
'>>'(Ps, Body, A, B, C, D, E) :- '$lambda'(Ps, Body, [A,B,C,D,E]).
'>>'(Ps, Body, A, B, C, D, E, F) :- '$lambda'(Ps, Body, [A,B,C,D,E,F]).
'$lambda'(Head0, Body0, Args) :-
    copy_term(Head0-Body0, Head-Body),
    ( Head0 = Free/_ -> Head = Free/Ps ; Head = Ps ),
    append(Ps, Extra, Args), Goal =.. [call,Body|Extra], call(Goal).

% Random selection. The same Id and list give the same item throughout a world.

select_uniform(Id, Xs, X, Rest) :- '$ones'(Xs, Weights), select_weighted(Id, Weights, Xs, X, Rest).
'$ones'([], []).
'$ones'([_|Xs], [1|Ones]) :- '$ones'(Xs, Ones).

select_weighted(Id, Pairs, X, Rest) :-
    '$unzip'(Pairs, Weights, Xs), select_weighted(Id, Weights, Xs, X, Rest).
'$unzip'([], [], []).
'$unzip'([(W,X)|Pairs], [W|Ws], [X|Xs]) :- '$unzip'(Pairs, Ws, Xs).

select_weighted(Id, Weights, Xs, X, Rest) :-
    '$shares'(Weights, Shares, Total), Total > 0, '$pick'(Xs, Shares, Id, X, Rest).

% Each weight's share of those from it on, which is the chance of stopping there once it is reached.
'$shares'([], [], 0).
'$shares'([W|Ws], [P|Ps], Total) :-
    '$shares'(Ws, Ps, Later), Total is W + Later, ( W =:= 0 -> P = 0 ; P is W / Total ).

'$pick'([X|Xs], Shares, Id, X, Xs) :- '$stops'(Shares, [X|Xs], Id).
'$pick'([Y|Xs], [P|Ps], Id, X, [Y|Rest]) :-
    P < 1, \+ '$stops'([P|Ps], [Y|Xs], Id), '$pick'(Xs, Ps, Id, X, Rest).

P::'$stops'([P|_Shares], _Items, _Id).

% Matrices, as lists of rows.

list0(N, Zeros) :- make_list(N, 0, Zeros).

transpose([], []).
transpose([Row|Rows], Columns) :- '$columns'(Row, [Row|Rows], Columns).
'$columns'([], Rows, []) :- maplist(=([]), Rows).
'$columns'([_|More], Rows, [Column|Columns]) :-
    maplist('$first', Rows, Column, Rests), '$columns'(More, Rests, Columns).
'$first'([X|Xs], X, Xs).

matrix_sum(A, B, C) :- maplist(maplist('$add_times'(1)), A, B, C).
matrix_diff(A, B, C) :- maplist(maplist('$add_times'(-1)), A, B, C).
matrix_mult_scal(A, K, B) :- maplist(maplist('$add_times'(K, 0)), A, B).
matrix_div_scal(A, K, B) :- maplist(maplist('$over'(K)), A, B).
'$add_times'(K, X, Y, Z) :- Z is X + K * Y.
'$over'(K, X, Y) :- Y is X / K.

dot_product(Xs, Ys, Sum) :- foldl('$add_product', Xs, Ys, 0, Sum).
'$add_product'(X, Y, S0, S) :- S is S0 + X * Y.

matrix_multiply(A, B, C) :- transpose(B, Columns), maplist('$row_times'(Columns), A, C).
'$row_times'(Columns, Row, Products) :- maplist(dot_product(Row), Columns, Products).

matrix_identity(N, M) :- make_list(N, 1, Ones), matrix_diagonal(Ones, M).
matrix_diagonal([], []).
matrix_diagonal([X|Xs], [[X|Zeros]|Rows]) :-
    length(Xs, N), list0(N, Zeros), matrix_diagonal(Xs, Rests), maplist('$first', Rows, Zeros, Rests).

cholesky_decomposition([], []).
cholesky_decomposition([[X|Xs]|Rows], [[Root|Zeros]|Lower]) :-
    Root is sqrt(X), length(Xs, N), list0(N, Zeros),
    maplist('$eliminate'([X|Xs]), Rows, Rest), cholesky_decomposition(Rest, Inner),
    maplist('$over'(Root), Xs, Column), maplist('$first', Lower, Column, Inner).

determinant(M, D) :- '$reduce'(M, [], _, 1, D).
matrix_inv_triang(M, Inverse) :- matrix_inversion(M, Inverse).
matrix_inversion(M, Inverse) :-
    length(M, N), matrix_identity(N, Unit), maplist(append, M, Unit, Rows),
    '$reduce'(Rows, [], Inverse, 1, _),
    ( var(Inverse) -> throw(error(evaluation_error(singular_matrix), _)) ; true ).

% Gauss-Jordan elimination, which drops each column as it is cleared.
'$reduce'([], Done, Done, D, D).
'$reduce'([Row|Rows], Done, Reduced, D0, D) :-
    foldl('$larger', Rows, Row, [X|Xs]),
    (   X =:= 0 -> D = 0
    ;   once(nth0(Place, [Row|Rows], [X|Xs], Others)), D1 is D0 * X * (-1) ** Place,
        maplist('$eliminate'([X|Xs]), Others, Left), maplist('$eliminate'([X|Xs]), Done, Above),
        maplist('$over'(X), Xs, Own), append(Above, [Own], Next), '$reduce'(Left, Next, Reduced, D1, D)
    ).
'$larger'([X|Xs], [Y|Ys], Row) :- ( abs(X) > abs(Y) -> Row = [X|Xs] ; Row = [Y|Ys] ).
'$eliminate'([X|Xs], [Y|Ys], Zs) :- K is -Y / X, maplist('$add_times'(K), Ys, Xs, Zs).

% ProbLog's lists and apply.

proper_length(List, Length) :- is_list(List), length(List, Length).

make_list(Length, Item, List) :- length(List, Length), maplist(=(Item), List).

zip([], [], []).
zip([X|Xs], [Y|Ys], [(X, Y)|Pairs]) :- zip(Xs, Ys, Pairs).

unzip(Pairs, Xs, Ys) :- zip(Xs, Ys, Pairs).

convlist(_, [], []).
convlist(Goal, [X|Xs], Ys) :-
    ( call(Goal, X, Y) *-> Ys = [Y|Rest] ; Ys = Rest ),
    convlist(Goal, Xs, Rest).

scanl(Goal, Xs, First, [First|Later]) :- '$scan'(Xs, Goal, First, Later).

'$scan'([], _, _, []).
'$scan'([X|Xs], Goal, Last, [Next|Later]) :- call(Goal, X, Last, Next), '$scan'(Xs, Goal, Next, Later).

% Each key of some pairs (Key, Value), with its values.
enum_groups(Pairs, Key, Values) :- bagof(Value, member((Key, Value), Pairs), Values).
enum_groups(Keys, Items, Key, Values) :- zip(Keys, Items, Pairs), enum_groups(Pairs, Key, Values).

% Each run of lists [Key|Rest] with one key, as [Key, Rests], the latest first.
groupby([], []).
groupby([[Key|Rest]|Rows], Groups) :- '$runs'(Rows, Key, [Rest], Groups).

'$runs'([], Key, Seen, [[Key, Seen]]).
'$runs'([[Next|Rest]|Rows], Key, Seen, Groups) :-
    (   Next = Key -> '$runs'(Rows, Key, [Rest|Seen], Groups)
    ;   Groups = [[Key, Seen]|Later], '$runs'(Rows, Next, [Rest], Later)
    ).

sub_list(List, Before, Length, After, Part) :-
    append(Before, Rest, List), append(Part, After, Rest), length(Part, Length).

atomic_concat(A, B, Whole) :- atomic_list_concat([A, B], Whole).

% ProbLog's string.

concat(Parts, Whole) :- join('', Parts, Whole).
lst2str(Parts, Whole) :- join('', Parts, Whole).
str2lst(Text, Characters) :- atom_chars(Text, Characters).
str2int(Text, Number) :- atom_number(Text, Number), integer(Number).

% ProbLog's aggregate and collect.

all(Template, Goal, [First|Rest]) :- all_or_none(Template, Goal, [First|Rest]).

aggregate(Function, Value, Group, Goal, (Group, Result)) :-
    '$aggregate'(Function, Value, Group, Goal, Result).

'$aggregate'(Function, Value, Group, Goal, Result) :-
    all(Goal-(Group, Value), Goal, Answers),
    pairs_values(Answers, Pairs),
    enum_groups(Pairs, Group, Values),
    call(Function, Values, Result).

sum(Values, Sum) :- sum_list(Values, Sum).
min(Values, Least) :- min_list(Values, Least).
max(Values, Greatest) :- max_list(Values, Greatest).
avg(Values, Mean) :- sum_list(Values, Sum), length(Values, Count), Mean is float(Sum) / Count.

'=>'(Goal, Wanted) :-
    ( Wanted = Group/Collector -> true ; Group = none, Collector = Wanted ),
    Collector =.. [Name|Arguments],
    atom_concat(collect_, Name, Predicate),
    Collecting =.. [Predicate, Goal, Group|Arguments],
    call(Collecting).

collect_list(Goal, Value, Values) :- collect_list(Goal, none, Value, Values).
collect_list(Goal, Group, Value, Values) :- collectgroup(Goal, Value, Group, Values).

collectgroup(Goal, Value, Group, Values) :-
    all((Group, Value), Goal, Pairs),
    enum_groups(Pairs, Group, Values).

% ProbLog's cut: the answers of the first rule that has any, by the number in its first argument.

cut(Goal) :- cut(Goal, _).
cut(Goal, Number) :-
    Goal =.. [Name|Arguments],
    Rule =.. [Name, Own|Arguments],
    findall(Own, clause(Rule, _), Found),
    sort(Found, Numbers),
    '$first_rule'(Numbers, Own, Rule),
    Number = Own.

'$first_rule'([First|Rest], Own, Rule) :-
    ( Own = First, call(Rule) *-> true ; '$first_rule'(Rest, Own, Rule) ).

% ProbLog's other built-ins.

writenl(Term) :- writeln(Term).
debugprint(Term) :- writeln(Term).
error(Term) :- throw(Term).
subsumes_chk(General, Specific) :- subsumes_term(General, Specific).
primitive(Term) :- atomic(Term).
simple(Term) :- \+ compound(Term).
nocache(_, _).
sample_uniform1(Id, Xs, X) :- select_uniform(Id, Xs, X, _).
on_fail(Goal, Otherwise) :- ( call(Goal) *-> true ; call(Otherwise) ).

'$with_words'(Name, Words) :- join(' ', Words, Text), call(Name, Text).

'$starts_list'(Term) :- nonvar(Term), '$ends_list'(Term).
'$ends_list'(Term) :- ( var(Term) -> true ; Term = [_|Rest] -> '$ends_list'(Rest) ; Term == [] ).
