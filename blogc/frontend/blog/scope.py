"""The program's names: types, distinct objects and functions, which are separate name spaces."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from blogc import ir
from blogc.diagnostics import Span, did_you_mean
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.tokens import STATEMENT_KEYWORDS
from blogc.frontend.faults import AlreadyReported, Fault, unsupported

DIGITS = "0123456789"
ANY_SET = ir.SetType(ir.NULL)
SCALARS: dict[str, ir.Type] = {str(type): type for type in ir.Scalar if type is not ir.NULL}
_OTHER_TYPES: dict[str, ir.Type] = {"Character": ir.STRING, "Set": ANY_SET}
_MATRIX_TYPE = re.compile(r"RealMatrix|R\d*Vector|R(\d+x\d+)?Matrix|.*\[\]")
_FOREIGN_TYPES = {"bool": "Boolean", "int": "Integer", "float": "Real", "double": "Real"}


@dataclass(eq=False, repr=False)
class Signature:
    """A declared function or number statement. `role` is its keyword, or "number"."""

    role: str
    name: s.Name
    params: tuple[ir.Type, ...]
    type: ir.Type
    span: Span
    variables: list[s.Parameter] = field(default_factory=list)
    body: s.Expr | None = None
    key: str = ""
    makes: ir.ObjectType | None = None
    origins: tuple[Signature, ...] = ()
    is_list: bool = False
    """A constant list of `type`, which becomes a fixed function of its index."""

    @property
    def inlined(self) -> bool:
        """Sets are not values at run time, so a function on them is expanded at each call."""
        return self.type is ANY_SET or ANY_SET in self.params

    def __str__(self) -> str:
        params = ("Set" if type is ANY_SET else str(type) for type in self.params)
        return f"{self.name.text}({', '.join(params)})"


@dataclass(eq=False, repr=False)
class Named:
    """Distinct objects, and the position of the first of them in its type."""

    symbols: ir.Symbols
    type: ir.ObjectType
    start: int
    span: Span


@dataclass(eq=False, repr=False)
class Scope:
    types: dict[str, Span] = field(default_factory=dict)
    sizes: dict[ir.Type, int] = field(default_factory=dict)
    objects: dict[str, Named] = field(default_factory=dict)
    arrays: dict[str, Named] = field(default_factory=dict)
    functions: dict[str, list[Signature]] = field(default_factory=dict)
    numbers: dict[ir.Type, list[Signature]] = field(default_factory=dict)
    indexed: set[str] = field(default_factory=set)
    """The arrays of objects that the program refers to with brackets."""
    faulty: set[str] = field(default_factory=set)
    """Names of values that have been reported. Their uses are not."""
    faulty_types: set[str] = field(default_factory=set)

    def copy(self) -> Scope:
        """A scope that evidence can add names to."""
        functions = {name: list(overloads) for name, overloads in self.functions.items()}
        return replace(self, functions=functions, indexed=set(), faulty=set(), faulty_types=set())

    def type(self, name: s.Name) -> ir.Type:
        if name.text in self.types:
            return ir.ObjectType(name.text)
        if found := SCALARS.get(name.text) or _OTHER_TYPES.get(name.text):
            return found
        if name.text in self.faulty_types:
            raise AlreadyReported
        self.faulty_types.add(name.text)
        if _MATRIX_TYPE.fullmatch(name.text):
            raise unsupported("arrays" if "[" in name.text else "vectors and matrices", name.span)
        help = did_you_mean(name.text, [*self.types, *SCALARS, *STATEMENT_KEYWORDS])
        if name.text.lower() in _FOREIGN_TYPES:
            help = f"did you mean {_FOREIGN_TYPES[name.text.lower()]}?"
        help = help or f"declare it with: type {name.text};"
        raise Fault(f"unknown type {name.text}", name.span, help)

    def object_type(self, name: s.Name, what: str) -> ir.ObjectType:
        if not isinstance(type := self.type(name), ir.ObjectType):
            raise Fault(f"{name.text} is built in, so it cannot have {what}", name.span)
        return type

    def object(self, name: s.Name) -> ir.Const | None:
        if named := self.objects.get(name.text):
            return ir.Const(named.type, named.start, span=name.span)
        for named, number in self.numbered(name.text):
            if named.symbols.classic and number <= len(named.symbols):
                return ir.Const(named.type, named.start + number - 1, span=name.span)
        if (named := self.arrays.get(name.text)) and len(named.symbols) == 1:
            return ir.Const(named.type, named.start, span=name.span)
        return None

    def numbered(self, text: str) -> Iterator[tuple[Named, int]]:
        """Each way to read a name such as `Pup2` as an array of objects and a number from 1."""
        for cut in range(max(len(text.rstrip(DIGITS)), len(text) - 7), len(text)):
            if text[cut] != "0" and text[:cut] in self.arrays:
                yield self.arrays[text[:cut]], int(text[cut:])

    def is_constant(self, name: s.Name) -> bool:
        """Whether the name has a meaning without arguments."""
        overloads = self.functions.get(name.text, ())
        return self.object(name) is not None or any(not f.params for f in overloads)

    def type_declarations(self) -> dict[str, ir.TypeDeclaration]:
        members: dict[str, list[ir.Symbols]] = {name: [] for name in self.types}
        for named in sorted((*self.objects.values(), *self.arrays.values()), key=lambda n: n.start):
            members[named.type.name].append(self._as_spelled(named.symbols))
        return {
            name: ir.TypeDeclaration(ir.ObjectType(name), tuple(members[name]), span)
            for name, span in self.types.items()
        }

    def _as_spelled(self, symbols: ir.Symbols) -> ir.Symbols:
        """Results name objects in the way that the program does."""
        if symbols.count is not None and symbols.name in self.indexed:
            return replace(symbols, classic=False)
        if symbols.count == 1 and not symbols.classic and symbols.name not in self.objects:
            return ir.Symbols(symbols.name)
        return symbols
