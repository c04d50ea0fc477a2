"""Reads test models, and prints IR compactly enough to compare with a line of text."""

from itertools import chain

from blogc import ir
from blogc.diagnostics import NOWHERE, ModelError, Source
from blogc.frontend.blog.checker import read
from blogc.ir.walk import children
from blogc.library.distributions import DISTRIBUTIONS
from blogc.library.functions import FUNCTIONS

FARM = """
type Hen; type Egg; type Coat;
distinct Coat Brown, Grey;
origin Hen Layer(Egg); origin Timestep Laid(Egg);
#Hen ~ Poisson(3);
#Egg(Layer = h, Laid = t) ~ Poisson(1);
random Coat coat(Hen h) ~ UniformChoice({c for Coat c});
random Hen pet ~ UniformChoice({h for Hen h});
random Boolean p ~ BooleanDistrib(0.5);
random Boolean q ~ BooleanDistrib(0.5);
random Integer n ~ Poisson(2);
random Real x ~ Gaussian(0, 1);
random Timestep now ~ Poisson(2);
"""


def checked(text):
    result = read([Source("m.blog", text)])
    assert_well_formed(result.program)
    return result


def program(text):
    return checked(text).program


def errors(text):
    try:
        read([Source("m.blog", text)])
    except ModelError as error:
        return error
    raise AssertionError("the model was accepted")


def show(e):
    def call(name, args):
        return f"{name}({', '.join(map(show, args))})"

    match e:
        case ir.Const(value=None):
            return f"null:{e.type}"
        case ir.Const(type=ir.ObjectType()):
            return f"{e.type}.{e.value}"
        case ir.Const():
            return {ir.TIMESTEP: "@", ir.NATURAL: "+"}.get(e.type, "") + repr(e.value)
        case ir.Var():
            return e.name
        case ir.Read():
            return call(e.family, e.args) if e.args else e.family
        case ir.Apply() | ir.Builtin() | ir.Origin():
            return call(e.function, children(e))
        case ir.Draw():
            return call(f"~{e.distribution}", e.args)
        case ir.Aggregate():
            return call(e.op, [e.of])
        case ir.Collection():
            return f"[{', '.join(map(show, e.items))}]"
        case ir.Objects():
            pins = "".join(f" {pin.origin}={show(pin.value)}" for pin in e.pins)
            return f"<{e.type.element}{pins}>"
        case ir.Comprehension():
            loops = "".join(f" for {b.var.name} in {show(b.source)}" for b in e.bindings)
            test = f" if {show(e.condition)}".replace(" if True", "")
            return f"{{{show(e.element)}{loops}{test}}}"
        case ir.Case():
            arms = "".join(f"{call('', arm.keys)}: {show(arm.result)}, " for arm in e.arms)
            return f"{call('Case', e.subjects)}{{{arms}{show(e.default)}}}"
    return call(type(e).__name__, children(e))


def fits(have, want):
    if isinstance(have, ir.SetType) and isinstance(want, ir.SetType):
        return fits(have.element, want.element)
    return have == want or (have, want) == (ir.NATURAL, ir.INTEGER)


def assert_well_formed(program):
    """Holds a program to what the IR promises its readers."""
    pending = [(query.expr, (), False) for query in program.queries]
    for seen in program.observations:
        assert fits(seen.left.type, seen.right.type) or fits(seen.right.type, seen.left.type)
        pending += (seen.left, (), False), (seen.right, (), False)
    for definition in chain(program.functions.values(), program.families.values()):
        pending.append((definition.body, definition.params, isinstance(definition, ir.Family)))
    while pending:
        node, bound, at_leaf = pending.pop()
        assert node.span is not NOWHERE or isinstance(node, ir.Const), node
        assert at_leaf or not isinstance(node, ir.Draw), node
        assert not isinstance(node, ir.Var) or node in bound, node
        assert not (isinstance(node, ir.Const) and isinstance(node.type, ir.SetType)), node
        for part, want in typed_parts(program, node):
            assert fits(part.type, want), node
        if isinstance(node, ir.Comprehension):
            for binding in node.bindings:
                assert binding.var.name not in [var.name for var in bound], node
                pending.append((binding.source, bound, False))
                bound = (*bound, binding.var)
            pending += (node.condition, bound, False), (node.element, bound, False)
        else:
            branches = at_leaf and isinstance(node, ir.If | ir.Case)
            tests = len(node.subjects) if isinstance(node, ir.Case) else 1
            pending += ((c, bound, branches and i >= tests) for i, c in enumerate(children(node)))


def typed_parts(program, node):
    match node:
        case ir.Read():
            wanted = [var.type for var in program.families[node.family].params]
        case ir.Apply():
            wanted = [var.type for var in program.functions[node.function].params]
        case ir.Builtin():
            wanted = FUNCTIONS[node.function].params
        case ir.Draw() if DISTRIBUTIONS[node.distribution].params:
            wanted = DISTRIBUTIONS[node.distribution].params.values()
        case ir.Not() | ir.And() | ir.Or():
            wanted = [ir.BOOLEAN] * len(children(node))
        case ir.Range():
            wanted = [ir.TIMESTEP if node.type.element is ir.TIMESTEP else ir.INTEGER] * 2
        case ir.Objects():
            wanted = [program.origins[pin.origin].type for pin in node.pins]
        case _:
            return ()
    return zip(children(node), wanted, strict=True)
