"""The program's names: types, distinct objects and functions, which are separate name spaces."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from blogc import ir
from blogc.diagnostics import Span, did_you_mean
from blogc.frontend.blog import syntax as s
from blogc.frontend.blog.tokens import STATEMENT_KEYWORDS
from blogc.frontend.faults import AlreadyReported, Fault

DIGITS = "0123456789"
ANY_SET = ir.SetType(ir.NULL)
SCALARS: dict[str, ir.Type] = {str(type): type for type in ir.Scalar if type is not ir.NULL}
_OTHER_TYPES: dict[str, ir.Type] = {"Character": ir.STRING, "Set": ANY_SET}
_MATRIX_TYPE = re.compile(r"R\d*Vector|R(\d+x\d+)?Matrix|Real\[\]\[\]")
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
class NamedSet:
    """The set of a statement of symbol evidence, which is lowered when it is first needed."""

    statement: s.Observation
    type: ir.Type
    size: int
    state: str = ""
    lowered: tuple[ir.Naming, ir.Expr] | None = None


@dataclass(frozen=True, slots=True)
class Alias:
    """A name that symbol evidence gives."""

    among: NamedSet
    place: int


@dataclass(eq=False, repr=False)
class Scope:
    plugins: Mapping[str, ir.Plugin]
    program: ir.Program
    """As much as has been lowered."""
    types: dict[str, Span] = field(default_factory=dict)
    sizes: dict[ir.Type, int] = field(default_factory=dict)
    objects: dict[str, Named] = field(default_factory=dict)
    arrays: dict[str, Named] = field(default_factory=dict)
    functions: dict[str, list[Signature]] = field(default_factory=dict)
    numbers: dict[ir.Type, list[Signature]] = field(default_factory=dict)
    listed: dict[ir.Type, dict[str, int]] = field(default_factory=dict)
    """The positions of the objects that tables bring in."""
    aliases: dict[str, Alias] = field(default_factory=dict)
    open_sets: dict[ir.Type, NamedSet] = field(default_factory=dict)
    naming_families: dict[str, ir.Family] = field(default_factory=dict)
    naming_keys: dict[tuple[ir.Expr, int], str] = field(default_factory=dict)
    times_named: dict[ir.Expr, int] = field(default_factory=dict)
    files: set[str] = field(default_factory=set)
    noises: int = 0
    """How many fixed matrices have been filled with noise."""
    indexed: set[str] = field(default_factory=set)
    """The arrays of objects that the program refers to with brackets."""
    faulty: set[str] = field(default_factory=set)
    """Names of values that have been reported. Their uses are not."""
    faulty_types: set[str] = field(default_factory=set)

    def copy(self) -> Scope:
        """A scope that evidence can add names to."""
        grown = ("aliases", "open_sets", "naming_families", "naming_keys", "times_named", "files")
        copies = {name: getattr(self, name).copy() for name in grown}
        return replace(self, indexed=set(), faulty=set(), faulty_types=set(), **copies)

    def type(self, name: s.Name) -> ir.Type:
        if name.text in self.types:
            return ir.ObjectType(name.text)
        if found := SCALARS.get(name.text) or _OTHER_TYPES.get(name.text):
            return found
        if _MATRIX_TYPE.fullmatch(name.text):
            return ir.MATRIX
        if name.text in self.faulty_types:
            raise AlreadyReported
        self.faulty_types.add(name.text)
        if name.text.endswith("[]"):
            help = "for other types, use a function of an Integer"
            raise Fault("the arrays are Real[], Integer[] and Real[][]", name.span, help)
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

    def cardinality(self, of: ir.Type) -> float:
        if isinstance(of, ir.ObjectType) and not self.numbers.get(of):
            return self.sizes.get(of, 0)
        return 2 if of is ir.BOOLEAN else math.inf

    def listed_object(self, name: s.Name) -> ir.Const | None:
        types = [of for of, places in self.listed.items() if name.text in places]
        if len(types) > 1:
            raise Fault(f"the tables have a {types[0]} and a {types[1]} {name.text}", name.span)
        return (
            ir.Const(types[0], self.listed[types[0]][name.text], span=name.span) if types else None
        )

    def add_listed(self, of: ir.Type, name: str) -> int:
        self.listed.setdefault(of, {})[name] = place = self.sizes.get(of, 0)
        self.sizes[of] = place + 1
        return place

    def declared_names(self, of: ir.Type) -> dict[str, int]:
        """Every spelling of a type's declared objects, with their positions."""
        return {
            spelling.spell(index): named.start + index
            for named in (*self.arrays.values(), *self.objects.values())
            if named.type == of
            for spelling in (
                named.symbols,
                replace(named.symbols, classic=False),
                *[ir.Symbols(named.symbols.name)] * (len(named.symbols) == 1),
            )
            for index in range(len(spelling))
        }

    def numbered(self, text: str) -> Iterator[tuple[Named, int]]:
        """Each way to read a name such as `Pup2` as an array of objects and a number from 1."""
        for cut in range(max(len(text.rstrip(DIGITS)), len(text) - 7), len(text)):
            if text[cut] != "0" and text[:cut] in self.arrays:
                yield self.arrays[text[:cut]], int(text[cut:])

    def is_constant(self, name: s.Name) -> bool:
        """Whether the name has a meaning without arguments."""
        overloads = self.functions.get(name.text, ())
        known = self.object(name) is not None or name.text in self.aliases
        return known or any(not f.params for f in overloads)

    def type_declarations(self) -> dict[str, ir.TypeDeclaration]:
        members: dict[str, list[ir.Symbols]] = {name: [] for name in self.types}
        for named in sorted((*self.objects.values(), *self.arrays.values()), key=lambda n: n.start):
            members[named.type.name].append(self._as_spelled(named.symbols))
        for of, names in self.listed.items():
            members[str(of)].append(ir.Symbols(str(of), len(names), names=tuple(names)))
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
