"""Random declarations. Each gives its statements, which read only what came before them,
except for the cycles and recursions that it makes on purpose."""

from .expressions import applied
from .vocabulary import BOOLEAN, INTEGER, TIMESTEP, Function, ObjectType, Term


class Declarations:
    def __init__(self, words, expressions, bodies):
        self.words, self.expressions, self.bodies = words, expressions, bodies

    def closed_type(self):
        name = self.words.fresh("Kind")
        distinct = [self.words.fresh("K") for _ in range(self.words.pick([2, 2, 3]))]
        self.words.types[name] = ObjectType(distinct)
        return [f"type {name}", f"distinct {name} {', '.join(distinct)}"]

    def open_type(self):
        """With number statements, a random member, and a property of the members."""
        words = self.words
        name = words.fresh("Thing")
        distinct = [words.fresh("T") for _ in range(words.weighted({0: 5, 1: 2, 2: 1}))]
        lines = [f"type {name}", *(f"distinct {name} {each}" for each in distinct)]
        sources = [of for of, known in words.types.items() if not known.clock]
        nested = any(words.types[of].generated for of in sources)
        origins = [
            Function(words.fresh("From"), (name,), words.recent(sources), "origin")
            for _ in range(words.weighted({0: 0.5 if nested else 4, 1: 4, 2: 1.5}))
        ]
        clock = (
            Function(words.fresh("At"), (name,), TIMESTEP, "origin") if words.chance(0.1) else None
        )
        origins += [clock] if clock else []
        lines += [f"origin {origin.type} {origin.name}({name})" for origin in origins]
        subsets = [tuple(origins)]
        for _ in range(words.pick([0, 1, 2])):
            subsets.append(tuple(origin for origin in origins if words.chance(0.4)))
        lines += [self._number_statement(name, subset) for subset in dict.fromkeys(subsets)]
        words.types[name] = ObjectType(distinct, True, clock.name if clock else "")
        words.functions += origins
        member = Function(words.fresh("some"), (), name)
        bound = f" : {clock.name}(x) < @2" if clock else ""
        lines.append(self._random(member, (), f"UniformChoice({{x for {name} x{bound}}})"))
        words.functions.append(member)
        return lines + self.random_function((name,))

    def _number_statement(self, name, origins):
        scope = self._parameters([origin.type for origin in origins])
        pins = ", ".join(f"{o.name} = {v.text}" for o, v in zip(origins, scope, strict=True))
        return f"#{name}{f'({pins})' if pins else ''} ~ {self.bodies.count(scope)}"

    def random_function(self, params=None):
        words = self.words
        if params is None:
            params = tuple(words.key_type() for _ in range(words.weighted({0: 4, 1: 4, 2: 1.5})))
        function, scope = (
            Function(words.fresh("f"), params, words.value_type()),
            self._parameters(params),
        )
        line = self._random(function, scope, self.bodies.value(function.type, scope))
        words.functions.append(function)
        return [line]

    def fixed_function(self):
        words = self.words
        of = words.pick([BOOLEAN, INTEGER, next(iter(words.types))])
        key = words.key_type()
        keys = words.constants(key)
        params = (key,) if words.chance(0.7) else (key, INTEGER)
        function, scope = Function(words.fresh("g"), params, of, "fixed"), self._parameters(params)
        if len(params) == 1 and key in words.types and keys and words.chance(0.4):
            rows = [
                f"{k}, {words.pick(words.constants(of))}" for k in keys[: words.pick([1, 2, 3])]
            ]
            body = (
                f"ListInterp(1, {keys[0]})"
                if of == BOOLEAN
                else f"TabularInterp(1, {', '.join(rows)})"
            )
        else:
            body = self._fixed_body(of, scope)
        words.functions.append(function)
        return [f"fixed {_heading(function, scope)} = {body}"]

    def _fixed_body(self, of, scope):
        """Written with all that is random out of sight."""
        words = self.words
        types, functions = words.types, words.functions
        words.types = {name: known for name, known in types.items() if not known.generated}
        words.functions = [
            f
            for f in functions
            if f.kind == "fixed" and not (set(f.params) & (types.keys() - words.types.keys()))
        ]
        visible = tuple(v for v in scope if v.type not in types or v.type in words.types)
        first = scope[0]
        test = self.expressions.test_of(first, ()) if first in visible else f"{first.text} != null"
        branches = [self.expressions.any(of, visible, depth) for depth in (2, 0)]
        words.types, words.functions = types, functions
        return f"if {test} then {branches[0]} else {branches[1]}"

    def switched_cycle(self):
        """Two variables, of which a switch decides which reads the other."""
        words, bodies = self.words, self.bodies
        switch = Function(words.fresh("flip"), (), BOOLEAN)
        a, b = (Function(words.fresh("f"), (), words.value_type()) for _ in range(2))
        lines = [self._random(switch, (), "Bernoulli(0.4)")]
        for own, other, test in (a, b, switch.name), (b, a, f"!{switch.name}"):
            reading = bodies.depending_on(Term(other.name, other.type), own.type, ())
            lines.append(
                self._random(
                    own, (), f"if {test} then {reading} else {bodies.value(own.type, (), 0)}"
                )
            )
        words.functions += [switch, a, b]
        return lines

    def argument_cycle(self):
        """All objects wait for a random first one: directly, or as in the hurricane model."""
        words, bodies = self.words, self.bodies
        of = words.object_type()
        first = Function(words.fresh("first"), (), of)
        lines = [self._random(first, (), f"UniformChoice({self.expressions.set(of, (), 0)})")]
        scope = (place,) = self._parameters([of])
        cause = effect = Function(words.fresh("f"), (of,), words.value_type())
        if words.chance(0.6):
            effect = Function(words.fresh("f"), (of,), words.value_type())
            own_cause = Term(applied(cause, [place.text]), cause.type)
            lines.append(
                self._random(effect, scope, bodies.depending_on(own_cause, effect.type, scope))
            )
        waiting = bodies.depending_on(
            Term(applied(effect, [first.name]), effect.type), cause.type, scope
        )
        leading = bodies.value(cause.type, scope, 0)
        body = f"if {place.text} == {first.name} then {leading} else {waiting}"
        words.functions += dict.fromkeys([first, cause, effect])
        return [*lines, self._random(cause, scope, body)]

    def recursion(self):
        """A series over Timestep or Integer, perhaps one for each object, and perhaps a sensor."""
        words, bodies = self.words, self.bodies
        index = words.pick([TIMESTEP, TIMESTEP, INTEGER])
        params = (words.object_type(), index) if words.chance(0.2) else (index,)
        series, scope = (
            Function(words.fresh("s"), params, words.value_type()),
            self._parameters(params),
        )
        *others, now = [term.text for term in scope]

        def earlier(lag):
            then = f"prev({now})" if (index, lag) == (TIMESTEP, 1) else f"{now} - {lag}"
            return Term(applied(series, [*others, then]), series.type)

        lags = words.pick([[1], [1], [2], [1, 2]])
        start = f"{now} == @0" if index == TIMESTEP else f"{now} <= 0"
        step = bodies.depending_on(earlier(lags[0]), series.type, (*scope, *map(earlier, lags[1:])))
        lines = [
            self._random(
                series,
                scope,
                f"if {start} then {bodies.value(series.type, scope[:-1], 0)} else {step}",
            )
        ]
        sensors = [Function(words.fresh("f"), params, BOOLEAN)] if words.chance(0.5) else []
        state = Term(applied(series, [*others, now]), series.type)
        lines += [
            self._random(f, scope, bodies.depending_on(state, BOOLEAN, scope)) for f in sensors
        ]
        words.functions += [series, *sensors]
        return lines

    def measurement(self):
        """A continuous function and its statement. Only evidence may read it."""
        words = self.words
        params = (words.key_type(),) if words.chance(0.5) else ()
        function, scope = Function(words.fresh("y"), params, "Real"), self._parameters(params)
        return function, self._random(function, scope, self.bodies.measurement(scope))

    def _parameters(self, types):
        return tuple(Term(self.words.fresh("a"), of) for of in types)

    def _random(self, function, scope, body):
        return f"random {_heading(function, scope)} ~ {body}"


def _heading(function, scope):
    return f"{function.type} {applied(function, [f'{v.type} {v.text}' for v in scope])}"
