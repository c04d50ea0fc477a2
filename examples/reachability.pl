% Reachability in a graph with cycles, in ProbLog's syntax. Snow may close each road. The post
% has not reached the pass: can it reach the lake? road.csv adds two roads to the facts here.
%
%   blogc run examples/reachability.pl
%   blogc run examples/reachability.pl --data examples/road.csv
%   blogc query examples/reachability.pl 'mc_sample(reaches(town,lake), 100000, P)'

0.8::road(town, mill).
0.6::road(town, farm).
0.7::road(mill, farm).
0.4::road(mill, pass).
0.5::road(farm, lake).
0.3::road(pass, lake).

% A road is open both ways or neither.
linked(A, B) :- road(A, B).
linked(A, B) :- road(B, A).

% Prolog would loop here. blogc takes the least fixed point, in which a cycle proves nothing.
reaches(A, B) :- linked(A, B).
reaches(A, C) :- reaches(A, B), linked(B, C).

evidence(reaches(town, pass), false).
query(reaches(town, lake)).
