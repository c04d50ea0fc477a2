"""Random expressions of a given type. A scope is a tuple of terms, and depth limits nesting."""

from .vocabulary import BOOLEAN, INTEGER, REAL, TIMESTEP, Term

ORDERS = ["<", "<=", ">", ">="]


class Expressions:
    def __init__(self, words):
        self.words = words

    def any(self, of, scope, depth):
        """Its value may be null."""
        if depth <= 0 or self.words.chance(0.2):
            return self.simple(of, scope)
        own = {BOOLEAN: self.formula, INTEGER: self._integer, REAL: self._real}
        own[TIMESTEP] = self._timestep
        form = self.words.weighted({"own": 5, "call": 4, "if": 1, "case": 0.6})
        if form == "call" and (functions := self._giving(of)):
            return self.call(self.words.recent(functions), scope, depth - 1)
        if form == "if":
            return self.conditional(scope, depth - 1, lambda: self.any(of, scope, depth - 1))
        if form == "case":
            return self.case(scope, depth - 1, lambda: self.any(of, scope, depth - 1))
        return own[of](scope, depth - 1) if of in own else self._object(of, scope, depth - 1)

    def sure(self, of, scope, depth):
        """A Boolean or a number that is never null, unless the program is risky."""
        if self.words.risky and self.words.chance(0.3):
            return self.any(of, scope, depth)
        if of == BOOLEAN:
            return self.formula(scope, depth - 1)
        value = self.any(of, scope, depth)
        return f"(if {value} == null then {self.constant(of)} else {value})"

    def simple(self, of, scope, calls=2):
        """A term, a constant, or up to `calls` nested calls."""
        words = self.words
        terms = [term.text for term in scope if term.type == of]
        if terms and words.chance(0.65):
            return words.recent(terms)
        functions = [f for f in self._giving(of) if calls or not f.params]
        if functions and (words.chance(0.8 if calls == 2 else 0.5) or not words.constants(of)):
            function = words.recent(functions)
            return applied(function, [self.simple(p, scope, calls - 1) for p in function.params])
        return words.pick(terms) if terms and not words.constants(of) else self.constant(of)

    def constant(self, of):
        if constants := self.words.constants(of):
            return self.words.pick(constants)
        return next(f.name for f in self._giving(of) if not f.params)  # each type has one or other

    def call(self, function, scope, depth):
        def argument(of):
            if self.words.chance(0.02):
                return f"(if false then {self.constant(of)})"
            return self.any(of, scope, depth) if depth > 0 else self.simple(of, scope, 1)

        return applied(function, [argument(of) for of in function.params])

    def conditional(self, scope, depth, branch):
        start = f"if {self.any(BOOLEAN, scope, depth)} then {branch()}"
        return f"({start})" if self.words.chance(0.25) else f"({start} else {branch()})"

    def case(self, scope, depth, branch):
        words = self.words
        subjects = [words.key_type() for _ in range(words.weighted({1: 4, 2: 1}))]

        def key():
            return _listed([self.key(of, null=0.2) for of in subjects])

        keys = dict.fromkeys(key() for _ in range(words.pick([2, 3, 4])))
        arms = ", ".join(f"{key} -> {branch()}" for key in keys)
        return f"case {_listed([self.any(of, scope, depth) for of in subjects])} in {{{arms}}}"

    def key(self, of, null):
        constants = self.words.constants(of)
        return self.words.pick(constants) if constants and not self.words.chance(null) else "null"

    def test_of(self, term, scope):
        """A Boolean that reads the term."""
        if term.type == BOOLEAN:
            return self.words.pick([term.text, f"(!{term.text})"])
        signs = ["==", "!="] if term.type in self.words.types else ["==", *ORDERS]
        other = self.simple(term.type, scope, 1)
        other = self.key(term.type, null=0.1) if other == term.text else other
        return f"({term.text} {'==' if other == 'null' else self.words.pick(signs)} {other})"

    def formula(self, scope, depth):
        """A Boolean that is never null."""
        words = self.words
        form = words.weighted({"not": 1, "join": 3, "equal": 3, "order": 2, "null": 1, "all": 2})
        if form == "not":
            return f"(!{self.any(BOOLEAN, scope, depth)})"
        if form == "join":
            left, right = (self.any(BOOLEAN, scope, depth) for _ in range(2))
            return f"({left} {words.pick(['&', '|', '=>'])} {right})"
        if form == "null":
            return f"({self.any(words.value_type(), scope, depth)} {words.pick(['==', '!='])} null)"
        if form == "all":
            variable, conjuncts = self.binding(scope, depth)
            claim = self.about(variable, scope, depth)
            head = f"{variable.type} {variable.text}"
            if words.chance(0.5):
                return f"(exists {head} ({' & '.join([*conjuncts, claim])}))"
            guard = f"({' & '.join(conjuncts)}) => " if conjuncts else ""
            return f"(forall {head} ({guard}{claim}))"
        of = words.value_type() if form == "equal" else words.weighted({INTEGER: 3, REAL: 1})
        sign = words.pick(["==", "!="] if form == "equal" else ORDERS)
        left, right = self.any(of, scope, depth), self.any(of, scope, depth - 1)
        return f"({left} {sign} {self.constant(of) if right == left else right})"

    def about(self, variable, scope, depth):
        """A Boolean that most likely depends on the variable."""
        inner = (*scope, variable)
        if depth > 0 and self.words.chance(0.3):
            return self.any(BOOLEAN, inner, depth)
        return self.test_of(self.property_of(variable, scope), scope)

    def property_of(self, variable, scope):
        """A function applied to the variable, or else the variable."""
        functions = [f for f in self.words.functions if variable.type in f.params]
        if not functions or self.words.chance(0.1):
            return variable
        return self.call_on(self.words.recent(functions), variable, scope)

    def call_on(self, function, variable, scope):
        args = [self.simple(of, (*scope, variable), 1) for of in function.params]
        args[function.params.index(variable.type)] = variable.text
        return Term(applied(function, args), function.type)

    def binding(self, scope, depth, of=None):
        """A new variable, and the conjuncts that make its range finite."""
        words = self.words
        if of is None:
            timed = any(TIMESTEP in function.params for function in words.functions)
            of = words.weighted({words.object_type(): 6, INTEGER: 1, BOOLEAN: 0.3, TIMESTEP: timed})
        name = words.fresh("x")
        conjuncts = []
        if of in (INTEGER, TIMESTEP):
            bound = self.any(of, scope, depth - 1)
            conjuncts = [f"{name} {words.pick(['<', '<', '<=', '=='])} {bound}"]
            if of == INTEGER and words.chance(0.3):
                conjuncts.append(f"{name} >= {self.constant(INTEGER)}")
        elif of in words.types and (clock := words.types[of].clock):
            time = self.simple(TIMESTEP, scope, 0)
            conjuncts = [f"{clock}({name}) {words.pick([f'== {time}', '== @1', '< @2'])}"]
        return Term(name, of), conjuncts

    def comprehension(self, of, scope, depth):
        """A multiset of that type, or with None of whatever its variable ranges over."""
        words = self.words
        over_itself = of is None or (of in words.types and words.chance(0.8))
        variable, conjuncts = self.binding(scope, depth, of if over_itself else None)
        heads, inner = [variable], scope
        if words.chance(0.08):
            inner = (*scope, variable)
            variable, more = self.binding(inner, 0)
            heads, conjuncts = [*heads, variable], conjuncts + more
        if words.chance(0.65):
            conjuncts.append(self.about(variable, inner, depth))
        element = heads[0].text if over_itself else self.any(of, (*scope, *heads), depth)
        condition = f" : {' & '.join(conjuncts)}" if conjuncts else ""
        return f"{{{element} for {', '.join(f'{v.type} {v.text}' for v in heads)}{condition}}}"

    def set(self, of, scope, depth):
        return (
            self._listing(of, scope, depth)
            if self.words.chance(0.15)
            else self.comprehension(of, scope, depth)
        )

    def size(self, scope, depth):
        words = self.words
        of = words.object_type()
        if words.types[of].generated and not words.types[of].clock and words.chance(0.4):
            return f"#{of}"
        if not words.risky and words.chance(0.2):  # counting need not meet an element's fault
            return f"size({self.set(words.value_type(), scope, depth)})"
        return f"size({self.comprehension(None, scope, depth)})"

    def _listing(self, of, scope, depth):
        return f"{{{self.any(of, scope, depth)}, {self.simple(of, scope)}}}"

    def _integer(self, scope, depth):
        words = self.words
        form = words.weighted(
            {"add": 3, "divide": 2, "size": 4, "extreme": 1.5, "unary": 1, "round": 0.5}
        )
        if form == "size":
            return self.size(scope, depth)
        if form == "extreme":
            items = self.set(INTEGER, scope, depth)
            if words.chance(0.3):
                return f"mode({items})"
            extreme = f"{words.pick(['min', 'max'])}({items})"
            return extreme if words.risky else f"(if size({items}) > 0 then {extreme})"
        if form == "round":
            return (
                f"{words.pick(['round', 'floor', 'ceil', 'toInt'])}({self.any(REAL, scope, depth)})"
            )
        left, right = self.any(INTEGER, scope, depth), self.any(INTEGER, scope, depth - 1)
        if form == "unary":
            return words.pick(
                [f"abs({left})", f"(-{left})", f"toInt({self.any(BOOLEAN, scope, depth)})"]
            )
        if form == "add":
            return f"({left} {words.pick('+-*')} {right})"
        divisor = words.pick(["2", "(-2)", "3", f"(2 * {right} - 1)"])
        return f"({left} {words.pick('/%')} {right if words.risky else divisor})"

    def _real(self, scope, depth):
        words = self.words
        form = words.weighted({"add": 2, "divide": 2, "sum": 2, "mean": 0.4, "median": 0.4})
        number = words.pick([INTEGER, REAL])
        if form in ("sum", "mean", "median"):
            return f"{form}({self.set(number, scope, depth)})"
        if form == "add":
            return (
                f"({self.any(REAL, scope, depth)} {words.pick('+-*')} {self.simple(number, scope)})"
            )
        divisor = f"(if {self.simple(BOOLEAN, scope)} then 4.0 else -0.5)"
        return f"({self.any(number, scope, depth)} / {words.pick(['2.0', divisor])})"

    def _timestep(self, scope, depth):
        time = self.any(TIMESTEP, scope, depth)
        return self.words.pick([f"prev({time})", f"(@1 + {self.simple(INTEGER, scope)})", time])

    def _object(self, of, scope, depth):
        if self.words.chance(0.6):
            return self.simple(of, scope)
        items = self.comprehension(of, scope, depth)
        if self.words.risky:
            return f"iota({items})" if self.words.chance(0.3) else self.simple(of, scope)
        return f"(if size({items}) < 2 then iota({items}))"

    def _giving(self, of):
        return [function for function in self.words.functions if function.type == of]


def applied(function, args):
    return f"{function.name}({', '.join(args)})" if args else function.name


def _listed(items):
    return items[0] if len(items) == 1 else f"[{', '.join(items)}]"
