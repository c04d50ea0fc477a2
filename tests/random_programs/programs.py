"""A whole random program: declarations, evidence and queries, with one statement on each line."""

from .bodies import Bodies
from .declarations import Declarations
from .expressions import Expressions, applied
from .vocabulary import BOOLEAN, INTEGER, Term, Vocabulary

RISKY_SHARE = 0.12


def write_program(rng):
    return Writer(rng).program()


class Writer:
    def __init__(self, rng):
        self.words = Vocabulary(rng, risky=rng.random() < RISKY_SHARE)
        self.expressions = Expressions(self.words)
        self.declare = Declarations(
            self.words, self.expressions, Bodies(self.words, self.expressions)
        )
        self.names = ()
        """Those that symbol evidence has given."""

    def program(self):
        words, declare = self.words, self.declare
        lines = declare.closed_type()
        if words.chance(0.6):
            lines += declare.random_function(())
        for _ in range(words.weighted({0: 2, 1: 4, 2: 4})):
            lines += declare.open_type()
        if words.chance(0.3):
            lines += declare.fixed_function()
        parts = {declare.random_function: 6, declare.recursion: 2.5}
        parts |= {declare.switched_cycle: 0.8, declare.argument_cycle: 1.5}
        for _ in range(words.pick([1, 2] if len(words.types) > 1 else [2, 3])):
            lines += words.weighted(parts)()
        lines += self._evidence()
        queries = dict.fromkeys(self._query() for _ in range(words.pick([2, 3, 4])))
        return "".join(f"{line};\n" for line in [*lines, *(f"query {query}" for query in queries)])

    def _evidence(self):
        """A risky program has one test at most, as the language does not say whether a world that
        fails one test meets a fault in another."""
        words = self.words
        kinds = {self._constant_arguments: 3, self._random_arguments: 2.5, self._formula: 2}
        kinds |= {self._set_size: 2.5, self._measured: 2}
        if not words.risky:
            kinds |= {self._for_each: 2, self._symbols: 5}
        count = (
            words.pick([0, 1, 1]) if words.risky else words.weighted({0: 0.3, 1: 5, 2: 4, 3: 1.5})
        )
        return [line for _ in range(count) for line in words.weighted(kinds)()]

    def _constant_arguments(self):
        function = self.words.recent(self.words.random_functions())
        read = applied(function, [self._known(of) for of in function.params])
        return [f"obs {read} = {self._seen(function.type)}"]

    def _random_arguments(self):
        function = self.words.recent(self.words.random_functions())
        read = applied(
            function, [self.expressions.any(of, self.names, 1) for of in function.params]
        )
        seen = (
            self.expressions.simple(function.type, self.names)
            if self.words.chance(0.3)
            else self._seen(function.type)
        )
        return [f"obs {seen} = {read}" if self.words.chance(0.15) else f"obs {read} = {seen}"]

    def _formula(self):
        formula = self.expressions.formula(self.names, 1)
        return [f"obs {formula}{self.words.pick(['', ' = true', ' = false'])}"]

    def _set_size(self):
        size = self.expressions.size(self.names, 1)
        return [f"obs {size} {self.words.pick('===<>')} {self.words.pick('0112')}"]

    def _measured(self):
        function, statement = self.declare.measurement()
        reads = dict.fromkeys(
            self.expressions.call(function, self.names, 0)
            for _ in range(1 if self.words.risky else 2)
        )
        return [statement, *(f"obs {read} = {self.words.pick(['0.5', '1.125'])}" for read in reads)]

    def _for_each(self):
        words, expressions = self.words, self.expressions
        if not (functions := [f for f in words.random_functions() if f.params]):
            return self._formula()
        function = words.recent(functions)
        variable, conjuncts = expressions.binding(self.names, 1, words.pick(function.params))
        if words.chance(0.4):
            conjuncts.append(expressions.about(variable, self.names, 0))
        read = expressions.call_on(function, variable, self.names)
        condition = f" : {' & '.join(conjuncts)}" if conjuncts else ""
        head = f"{variable.type} {variable.text}"
        return [f"obs {read.text} = {self._seen(read.type)} for {head}{condition}"]

    def _symbols(self):
        """Names for the members of a set, and perhaps evidence about one of them."""
        words, expressions = self.words, self.expressions
        of = words.object_type()
        variable, conjuncts = expressions.binding(self.names, 0, of)
        if words.chance(0.5) or not words.types[of].generated:
            conjuncts.append(expressions.about(variable, self.names, 0))
        condition = f" : {' & '.join(conjuncts)}" if conjuncts else ""
        names = [Term(words.fresh("N"), of) for _ in range(words.weighted({0: 0.3, 1: 3, 2: 3}))]
        members = f"{{{variable.text} for {of} {variable.text}{condition}}}"
        lines = [f"obs {members} = {{{', '.join(name.text for name in names)}}}"]
        self.names += tuple(names)
        properties = [f for f in words.random_functions() if of in f.params]
        if names and properties and words.chance(0.6):
            read = expressions.call_on(words.recent(properties), words.pick(names), self.names)
            lines.append(f"obs {read.text} = {self._seen(read.type)}")
        return lines

    def _known(self, of):
        names = [name.text for name in self.names if name.type == of]
        return self.words.pick([*names, self.expressions.constant(of)])

    def _seen(self, of):
        if of == INTEGER:
            return self.words.weighted({"0": 3, "1": 4, "2": 2, "null": 0.3})
        return "null" if of != BOOLEAN and self.words.chance(0.08) else self._known(of)

    def _query(self):
        words, expressions = self.words, self.expressions
        form = words.weighted({"variable": 5, "expression": 5, "set": 0.15})
        if form == "variable":
            return expressions.call(words.recent(words.random_functions()), self.names, 0)
        if form == "set":
            return expressions.set(words.key_type(), self.names, 1)
        return expressions.any(words.value_type(), self.names, 2)
