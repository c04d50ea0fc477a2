"""A query's decision diagram as Graphviz text."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from blogc.exact.budget import DEFAULT, Budget, Meter
from blogc.exact.problem import Problem
from blogc.ir.circuit import Circuit, Ref

BYTES_PER_NODE = 400
ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "", "&": "&amp;"})


def dot(circuit: Circuit, query: int, names: Mapping[Ref, str], budget: Budget = DEFAULT) -> str:
    """A node asks whether a selection took a place. A solid edge is yes, and a dashed one no."""
    from blogc.exact.compilation import build

    asked = circuit.queries[query]
    problem = Problem(replace(circuit, evidence=(), queries=[asked]), meter := Meter(budget))
    diagram = build(problem, meter, lambda functions: functions.queries)
    count, root = len(diagram.levels), diagram.roots[0]
    meter.require(0, count * BYTES_PER_NODE, f"the decision diagram has {count:,} nodes")
    lines = [f"query [label={_quoted(asked.text)}, shape=plaintext]", f"query -> n{root}"]
    for node in reversed(range(2, count)):
        level = diagram.levels[node]
        ref = diagram.bits.owners[level]
        label = names.get(ref, f"choice {ref}")
        if len(problem.shares[ref]) > 2:
            label += f" = {diagram.bits.place(level)}"
        lines += f"n{node} [label={_quoted(label)}]", f"n{node} -> n{diagram.highs[node]}"
        lines.append(f"n{node} -> n{diagram.lows[node]} [style=dashed]")
    lines += (f'n{leaf} [label="{leaf}", shape=box]' for leaf in ([root] if root < 2 else [0, 1]))
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _quoted(text: str) -> str:
    return f'"{text.translate(ESCAPES)}"'
