"""Builds one term from its tokens, by the priorities of the operators."""

from __future__ import annotations

from blogc.frontend.prolog import literals
from blogc.frontend.prolog.operators import CLAUSE, Operator, Operators
from blogc.frontend.prolog.tokens import END, EOF, Token, is_variable
from blogc.ir.terms import NIL, String, Term, Var, compound, make_list, number

MAX_NESTING = 10_000  # of brackets
AGGREGATE = "$aggregated"
"""The functor that ProbLog's `avg<S>` is read as, with the arguments `avg` and `S`."""
OPERAND = "a term"
OPERATOR = "an operator"

_CLOSERS = frozenset((")", "]", "}", ",", "|", END, EOF))
_NAMES = ("WORD", "SYMBOL")
_BAR = Operator(1100, 1099, 1100)


class Stuck(Exception):
    """`tokens[place]` is not what was `wanted`, or else is at fault for the `reason` given."""

    def __init__(self, place: int, wanted: str = "", reason: str = "") -> None:
        self.place = place
        self.wanted = wanted
        self.reason = reason


class Parser:
    def __init__(self, tokens: list[Token], operators: Operators, strings: str = "string") -> None:
        """`strings` is the value of the flag `double_quotes`."""
        self._tokens = tokens
        self._operators = operators
        self._strings = strings
        self._place = 0
        self._depth = 0
        self._variables: dict[str, Var] = {}

    def parse(self) -> tuple[Term, dict[Var, str]]:
        """The term that all the tokens but the last make, and the names of its variables."""
        try:
            term = self._term()
        except RecursionError:
            raise Stuck(self._place, reason="this term is nested too deeply") from None
        if self._place != len(self._tokens) - 1:
            raise Stuck(self._place, OPERATOR)
        return term, {variable: name for name, variable in self._variables.items()}

    def _term(self, argument: bool = False) -> Term:
        """An argument may have any priority, as in SWI-Prolog, but ends at a comma or a bar."""
        self._depth += 1
        if self._depth > MAX_NESTING + 1:
            reason = f"brackets may be nested at most {MAX_NESTING:,} deep"
            raise Stuck(self._place, reason=reason)
        limit = CLAUSE
        pending: list[tuple[tuple[Term, ...], int, int]] = []  # functor and left operand first
        while True:
            name = self._tokens[self._place][1]
            if (prefix := self._operators.prefix.get(name)) and self._applies(prefix, limit):
                pending.append(((name,), min(prefix.priority, limit), limit))
                limit = min(prefix.right, limit)
                self._place += 1
                continue
            term, priority = self._primary(), 0
            while True:
                name, infix, postfix = self._operator(argument)
                if infix and infix.priority <= limit and priority <= infix.left:
                    pending.append(((name, term), infix.priority, limit))
                    limit = infix.right
                    self._place += 1
                    break
                if postfix and postfix.priority <= limit and priority <= postfix.left:
                    term, priority = compound(name, term), postfix.priority
                    self._place += 1
                elif pending:
                    parts, priority, limit = pending.pop()
                    term = compound(*parts, term)
                else:
                    self._depth -= 1
                    return term

    def _applies(self, prefix: Operator, limit: int) -> bool:
        """Whether the prefix operator here has an operand, and is not an atom or a functor."""
        kind, name, _, _ = self._tokens[self._place + 1]
        if kind in _CLOSERS or self._touches(self._place, "(") or self._is_negative_number():
            return False
        if name not in self._operators.infix or self._tokens[self._place + 2][0] in _CLOSERS:
            return True
        if prefix.priority > limit and prefix.priority > 1000:  # as in X = table - 1
            return False
        inner = self._operators.prefix.get(name)
        if self._touches(self._place + 1, "("):
            return True
        return inner is not None and inner.priority <= max(prefix.right, 1000)

    def _operator(self, argument: bool) -> tuple[str, Operator | None, Operator | None]:
        """The name here, with its meanings as an infix and as a postfix operator."""
        kind, name, start, end = self._tokens[self._place]
        infixes = self._operators.infix
        if kind not in _NAMES:
            if argument or kind not in (",", "|"):
                return name, None, None
            return (name, infixes[name], None) if kind == "," else (";", _BAR, None)
        infix, postfix = infixes.get(name), self._operators.postfix.get(name)
        if infix and postfix and self._tokens[self._place + 1][0] in _CLOSERS:
            return name, None, postfix
        if not infix and not postfix:
            for sign in ("\\+", "-"):  # ProbLog needs no space in 0.5::\+a or X=-1
                if (first := name.removesuffix(sign)) in infixes:
                    cut = end - len(sign)
                    parts = [(kind, first, start, cut), (kind, sign, cut, end)]
                    self._tokens[self._place : self._place + 1] = parts
                    return first, infixes[first], None
        return name, infix, postfix

    def _primary(self) -> Term:
        kind, text, _, _ = self._tokens[self._place]
        if kind == "WORD" and is_variable(text):
            self._place += 1
            variable = Var() if text == "_" else self._variables.setdefault(text, Var())
            return self._dotted(self._dict(variable))
        if kind == "NUMBER":
            return self._literal()
        if self._is_negative_number():
            self._place += 1
            value = self._literal()
            return ("-", value) if type(value) is tuple else number(-value)
        if kind in _NAMES:
            self._place += 1
            if kind == "WORD" and text not in self._operators:
                if self._touches(self._place - 1, "{"):
                    return self._dotted(self._dict(text))
                if self._is_aggregate():
                    self._place += 1
                    term = compound(AGGREGATE, text, self._primary())
                    self._place += 1
                    return term
            return self._applied(text)
        if kind == "QUOTED":
            value = self._literal()
            form = {"'": "atom", "`": "codes", '"': self._strings}[text[0]]
            if form in ("codes", "chars"):
                return make_list(map(ord, value) if form == "codes" else value)
            return self._applied(value) if form == "atom" else String(value)
        if kind == "QUASI":
            self._place += 1
            return ("$quasi_quotation", String(text))
        return self._bracketed()

    def _bracketed(self) -> Term:
        if self._take("("):
            return self._closed(self._term(), ")")
        if self._take("["):
            if self._take("]"):
                return self._applied(NIL)
            items = self._arguments()
            tail = self._term(argument=True) if self._take("|") else NIL
            return self._closed(make_list(items, tail), "]")
        if self._take("{"):
            if self._take("}"):
                return self._applied("{}")
            return self._closed(compound("{}", self._term()), "}")
        raise Stuck(self._place, OPERAND)

    def _applied(self, name: str) -> Term:
        """The name just read, with its arguments if it has any."""
        if not self._touches(self._place - 1, "("):
            return name
        self._place += 1
        return name if self._take(")") else self._closed(compound(name, *self._arguments()), ")")

    def _arguments(self) -> list[Term]:
        found = [self._term(argument=True)]
        while self._take(","):
            found.append(self._term(argument=True))
        return found

    def _dict(self, tag: Term) -> Term:
        """The tag just read, with the pairs of its SWI-Prolog dict if it has one."""
        if not self._touches(self._place - 1, "{"):
            return tag
        self._place += 1
        pairs = [] if self._tokens[self._place][0] == "}" else self._arguments()
        return self._closed(compound("$dict", tag, make_list(pairs)), "}")

    def _dotted(self, term: Term) -> Term:
        while self._take("DOT"):
            kind, text, _, _ = self._tokens[self._place]
            if kind == "WORD" and is_variable(text):
                self._place += 1
                key = self._variables.setdefault(text, Var())
            else:
                key = self._primary()
            term = compound("$dot", term, key)
        return term

    def _literal(self) -> Term:
        kind, text, _, _ = self._tokens[self._place]
        try:
            value = literals.numeral(text) if kind == "NUMBER" else literals.unquoted(text)
        except ValueError as error:
            raise Stuck(self._place, reason=str(error)) from None
        self._place += 1
        return value

    def _is_negative_number(self) -> bool:
        return self._tokens[self._place][1] == "-" and self._touches(self._place, "NUMBER")

    def _is_aggregate(self) -> bool:
        if self._tokens[self._place][1] != "<":
            return False
        match self._tokens[self._place + 1 : self._place + 4]:
            case [("WORD", word, _, _), (_, ">", _, _), (")" | ",", _, _, _)]:
                return is_variable(word)
        return False

    def _touches(self, place: int, kind: str) -> bool:
        """Whether a token of this kind follows the one at `place` with no space between."""
        following = self._tokens[place + 1]
        return following[0] == kind and following[2] == self._tokens[place][3]

    def _take(self, kind: str) -> bool:
        found = self._tokens[self._place][0] == kind
        self._place += found
        return found

    def _closed(self, term: Term, bracket: str) -> Term:
        if not self._take(bracket):
            raise Stuck(self._place, OPERATOR)
        return term
