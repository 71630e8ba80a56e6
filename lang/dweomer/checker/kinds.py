"""The members of types and kinds, checked once where they are written and then gathered into each kind."""

from dweomer.checker import effects
from dweomer.checker.bodies import Bodies
from dweomer.checker.lints import report_state_in_constant
from dweomer.checker.loader import File
from dweomer.checker.overlays import replaces
from dweomer.checker.scope import Inheritance
from dweomer.checker.signatures import resolve_signature, resolve_type
from dweomer.checker.statements import Purpose
from dweomer.checker.symbols import Inferred, Layer, Member, Part, Shape, member_key
from dweomer.ir.callables import Chain, Function, Parameter, Signature
from dweomer.ir.program import STORED, Field, Kind, Modifier, Reaction, Sort, Subject, Timer, TimerRule, reach_key
from dweomer.ir.types import NOTHING, UNKNOWN, EntityType
from dweomer.support.wording import listing
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import Remark

PLACEHOLDER = "_placeholder"
_RANKS = {"first": -1, None: 0, "last": 1}


class KindBuilder:
    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        self._functions: dict[Layer, Function] = {}
        self._modifiers: dict[Layer, Modifier] = {}
        self._timers: dict[Layer, tuple[list[Function], list[TimerRule]]] = {}
        self._replaced: set[Layer] = set()
        self._fields: dict[tuple[Layer, ...], Field] = {}
        self._chains: dict[tuple[Layer, ...], Chain] = {}

    def build(self) -> tuple[Kind, ...]:
        shapes = self._bodies.symbols.shapes.values()
        for shape in shapes:
            for part, layers in shape.parts.items():
                for layer in layers:
                    self._check(shape, part, layer)
                # Reactions, modifiers and timer rules add up instead of overriding, so a patch must take them away.
                self._replaced |= {lower for lower in layers if any(replaces(upper, lower) for upper in layers)}
        return tuple(self._gather(shape, shape.category) for shape in shapes if isinstance(shape.category, Kind))

    def check_only(self, file: File) -> None:
        """Check the members that one file writes, and gather nothing."""
        for shape in self._bodies.symbols.shapes.values():
            for part, layers in shape.parts.items():
                for layer in (each for each in layers if each.file is file):
                    self._check(shape, part, layer)

    def _check(self, shape: Shape, part: Part, layer: Layer) -> None:
        bodies = self._bodies
        node = layer.node
        member = part.member
        own = [("self", EntityType(shape.category))]
        inherited = shape.inherited_parts()[part]
        below = inherited[: inherited.index(layer)]
        if isinstance(node, ast.Function) and (node.is_action or node.default):
            hint = "declare the action at the top level, or use an event"
            bodies.symbols.problems.report("misplaced", "a member cannot be an action", layer.span, hint=hint)
        match node:
            case ast.Reaction():
                self._functions[layer] = bodies.reaction(shape, layer, node, member)
            case ast.Modifier():
                self._modifiers[layer] = bodies.modifier(shape, layer, node, member)
            case ast.Timer() if part.role == "timer":
                conditions = [bodies.timer_condition(shape, layer, node.condition)] if node.condition else []
                self._timers[layer] = conditions, [bodies.timer_rule(shape, layer, rule) for rule in node.rules]
            case ast.Handler():
                arguments = [*own, *bodies.event_arguments(node.parameters, member)]
                purpose = Purpose(member.signature.result, member.event.default)
                inheritance = Inheritance(member.signature, member, has_self=True)
                title = f"on {member.name}"
                self._functions[layer] = bodies.block(layer, title, node.body, arguments, purpose, member, inheritance)
            case ast.Function(parameters=tuple() as written):
                parameters = resolve_signature(bodies.symbols, layer.file, written, None).parameters
                self._functions[layer] = bodies.block(
                    layer,
                    member.name,
                    node.body,
                    [*own, *((parameter.name, parameter.type) for parameter in parameters)],
                    Purpose(member.signature.result),
                    member,
                    Inheritance(member.signature, member, has_self=True) if below else None,
                )
            case _:
                self._check_field(shape, part, layer, below)

    def _check_field(self, shape: Shape, part: Part, layer: Layer, below: list[Layer]) -> None:
        bodies = self._bodies
        node = layer.node
        member = part.member
        own = [("self", EntityType(shape.category))]
        type_ = bodies.scope(layer.file).type_of(member)
        if isinstance(node, ast.Value) and not layer.is_patch and layer is not member.original[1]:
            type_ = bodies.scope(layer.file).declared_type(layer, shape, Inferred())  # a mismatch is reported once
        below = [each for each in below if _gives_value(each.node)]
        if isinstance(node, ast.Setter):
            signature = Signature((Parameter(node.parameter.text, type_, None, node.span),), NOTHING)
            inheritance = Inheritance(signature, member, has_self=True) if below else None
            arguments = [*own, (node.parameter.text, type_)]
            title = f"set {member.name}"
            self._functions[layer] = bodies.block(layer, title, node.body, arguments, Purpose(), member, inheritance)
        elif isinstance(node, ast.Function):
            inheritance = Inheritance(Signature((), type_), None, has_self=True) if below else None
            purpose = Purpose(type_)
            restriction = effects.COMPUTED
            self._functions[layer] = bodies.block(
                layer, member.name, node.body, own, purpose, None, inheritance, restriction
            )
        elif written := _written_value(node):
            if isinstance(node, ast.Setting) and member.has_setter and member.words(shape.category) == {"def"}:
                message = f"`{member.name}` is computed"
                hint = "set the fields that it is computed from"
                bodies.symbols.problems.report("wrong-member", message, layer.span, hint=hint)
            inherits = bool(below) and not isinstance(below[-1].node, ast.Function)
            function = bodies.value(layer.file, member.name, written, type_, owner=shape, inherits=inherits)
            self._functions[layer] = function
            if member.words(shape.category) == {"const"}:
                report_state_in_constant(function, member.name, shape.category, bodies.symbols)
            bodies.findings.chances.field_values.setdefault(member.key, []).append(function)

    def _gather(self, shape: Shape, kind: Kind) -> Kind:
        parts = shape.inherited_parts()
        for part, layers in parts.items():
            member = part.member
            if part.role == "value":
                setters = parts.get(Part("setter", member), []) if member.has_setter else []
                kind.fields[member.key] = self._field(member, layers, setters)
                continue
            standing = [layer for layer in layers if layer not in self._replaced]
            match part.role:
                case "method":
                    kind.methods[member.key] = self._chain(layers)
                case "handler":
                    kind.handlers[member.event] = self._chain(layers)
                case "modifier":
                    for modifier in (self._modifiers[at] for at in standing):
                        kind.modifiers.setdefault((part.subject, modifier.family, member.key), []).append(modifier)
                case "timer":
                    conditions = tuple(test for layer in standing for test in self._timers[layer][0])
                    rules = [rule for layer in standing for rule in self._timers[layer][1]]
                    rules.sort(
                        key=lambda rule: rule.marks is not None
                    )  # `every turn` first, since an `at 0` may destroy the entity
                    kind.timers.append(Timer(member.key, conditions, tuple(rules)))
                case "before" | "after":
                    reactions = [Reaction(_rank(layer), self._functions[layer]) for layer in standing]
                    kind.reactions[part.role, part.subject, member.event] = reactions
        for owner in shape.order:
            for member, line in owner.externs.items():
                self._hand_to_host(kind, member, line)
        reached = [key for subject, _, key in kind.modifiers if subject is Subject.ANY]
        reached += [event.name for _, subject, event in kind.reactions if subject is Subject.ANY]
        kind.reaches = tuple(dict.fromkeys(map(reach_key, reached)))
        kind.stored = tuple([key for key, field in kind.fields.items() if field.sort in STORED])
        missing = [member.name for member in shape.unset("const") if member.key not in kind.externs]
        if missing and kind.name != PLACEHOLDER:
            message = f"{shape.name} does not set {listing(missing)}"
            is_a_row = isinstance(first := shape.layers[0].node, ast.Entity) and any(map(_is_cell, first.members))
            hint = f"fill in a column headed `{missing[0]}`" if is_a_row else f"add `{missing[0]}: ...`"
            self._bodies.symbols.problems.report("missing-value", message, shape.span, hint=hint)
        return kind

    def _field(self, member: Member, layers: list[Layer], setters: list[Layer]) -> Field:
        """Kinds that inherit a field share one object for it."""
        key = (*layers, *setters)
        if key not in self._fields:
            type_ = self._bodies.scope(layers[0].file).type_of(member)
            self._fields[key] = Field(_sort(layers), member.family, type_, self._chain(layers), self._chain(setters))
        return self._fields[key]

    def _hand_to_host(self, kind: Kind, member: Member, line: Layer) -> None:
        symbols = self._bodies.symbols
        key = member.key
        if key in kind.fields and kind.fields[key].sort is Sort.COMPUTED:  # the host owns the private field behind it
            key = member_key(f"_{member.name}", member.original[1].file)
        field = kind.fields.get(key)
        if field is None or field.sort in (Sort.COMPUTED, Sort.TIMER) or key == "holder":
            hint = "only a `var`, `stat` or `const` of this kind can be the host's"
            hint = "give the holder's class a `Bind` with `holds`" if key == "holder" else hint
            for shape in symbols.shapes.values():
                if member in shape.externs and shape.category not in kind.ancestors and field is None:
                    hint = f"it can be in a kind of `{shape.name}`"
                    break
            symbols.problems.report("wrong-member", f"`{member.name}` cannot be extern", line.span, hint=hint)
            return
        assert isinstance(line.node, ast.Extern)
        if (written := line.node.declares) and written.annotation:
            type_ = resolve_type(symbols, line.file, written.annotation)
            if type_ != field.type and UNKNOWN not in (type_, field.type):
                message = f"`{member.name}` is {type_} here, but was first declared as {field.type}"
                symbols.problems.report("signature", message, line.span, see=Remark(member.span, "first declared here"))
        if key not in kind.externs:
            kind.externs[key] = field.sort is not Sort.CONST
            if field.sort is Sort.CONST:  # each of the host's objects has its own
                kind.fields[key] = field._replace(sort=Sort.VAR)

    def _chain(self, layers: list[Layer]) -> Chain:
        key = tuple(layers)
        if key not in self._chains:
            self._chains[key] = tuple(
                [self._functions[layer] for layer in reversed(layers) if layer in self._functions]
            )
        return self._chains[key]


def _written_value(node: ast.Named) -> ast.Expr | None:
    if isinstance(node, ast.Timer):
        return node.initial or ast.Literal(node.name.span, 0)
    return node.value if isinstance(node, ast.Setting) else node.initial if isinstance(node, ast.Value) else None


def _is_cell(node: ast.Named) -> bool:
    return isinstance(node, ast.Setting) and isinstance(node.value, ast.Cell)


def _gives_value(node: ast.Named) -> bool:
    return not isinstance(node, ast.Value) or node.initial is not None


def _rank(layer: Layer) -> int:
    assert isinstance(layer.node, ast.Reaction)
    return _RANKS[layer.node.rank]


def _sort(layers: list[Layer]) -> Sort:
    """The nearest declaration decides. A setting over a computed field makes it a constant."""
    for layer in reversed(layers):
        if isinstance(layer.node, ast.Value):
            return Sort[layer.node.word.upper()]
        if isinstance(layer.node, ast.Timer):
            return Sort.TIMER
        if isinstance(layer.node, ast.Function):
            return Sort.COMPUTED if layer is layers[-1] else Sort.CONST
    return Sort.CONST
