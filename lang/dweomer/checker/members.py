"""The second pass: each family's members, and which lines of which types supply them."""

from collections.abc import Iterator

from dweomer.checker.overlays import replaces, stack_layers
from dweomer.checker.sheet_tables import warn_of_column
from dweomer.checker.symbols import (
    EnumMemberSymbol,
    FunctionSymbol,
    Layer,
    Member,
    Part,
    Problems,
    Shape,
    Symbols,
    member_key,
)
from dweomer.ir.program import Subject
from dweomer.ir.types import Category
from dweomer.support.wording import did_you_mean, listing
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import Remark

_NOUNS = {"field": "a field", "method": "a `def` with arguments", "event": "an event"}
_ACCUMULATING = ("before", "after", "modifier")


def collect_members(symbols: Symbols, events: list[Layer]) -> None:
    for layer in events:
        assert isinstance(layer.node, ast.Event)
        if receiver := symbols.shape(layer.node.receiver, layer.file):
            _declare(symbols, receiver, layer, "event")
    shapes = sorted(symbols.shapes.values(), key=lambda shape: len(shape.order))
    declared = {
        shape: [line for line in _lines(symbols, shape) if _introduce(symbols, shape, line)] for shape in shapes
    }
    for shape, lines in declared.items():
        for line in lines:
            for part in _parts(symbols, shape, line):
                _attach(symbols, shape, part, line)
        for part, layers in shape.parts.items():
            shape.parts[part] = stack_layers(layers, symbols)


def find_member(
    symbols: Symbols,
    problems: Problems,
    category: Category,
    name: ast.Name,
    key: str,
    role: str | None = None,
    hint: str = "",
) -> Member | None:
    """The member that a type or kind has under this name. Reports when it has none, or one of another role."""
    member = symbols.member(category, key)
    if member and member.words(category):
        symbols.note(name.span, member)
        if role in (None, member.role):
            return member
        message = f"`{name.text}` is {_NOUNS[member.role]}, not {_NOUNS[role or '']}"
        problems.report("wrong-member", message, name.span, see=Remark(member.span, "declared here"))
        return None
    if category.is_orphan:
        return None
    label = did_you_mean(name.text, symbols.member_names(category, role))
    hint = "" if label else hint
    if elsewhere := [member] if member else symbols.members.get(key):
        owners = dict.fromkeys(shape.name for each in elsewhere for shape, _ in each.declarations)
        label = ""
        hint = f"it is declared on {listing(owners, most=5)}"
        hint += f"; to react to its holder's, write `after holder.{name.text}`" if role == "event" else ""
    elif role != "event" and (fields := _fields_that_take(symbols, category, name.text)):
        label = ""
        hint = f"`{name.text}` is a value of {listing(fields)}: set that field to it, or compare the field with it"
    elif any(isinstance(symbol, FunctionSymbol) for symbol in symbols.by_name.get(name.text, ())):
        hint = f"for the function of that name, write `{name.text}(...)`, with no dot"
    elif name.text.startswith("_") and any(other.startswith(f"{name.text}@") for other in symbols.members):
        hint = "a name that starts with `_` is private to its file"
    noun = "event" if role == "event" else "field"
    problems.report(f"unknown-{noun}", f"{category} has no {noun} `{name.text}`", name.span, label=label, hint=hint)
    return None


def _fields_that_take(symbols: Symbols, category: Category, name: str) -> list[str]:
    """The fields whose type is an enum with this member. It goes by what is written, as types may not be known yet."""
    enums = [symbol.member.enum for symbol in symbols.by_name.get(name, ()) if isinstance(symbol, EnumMemberSymbol)]
    words = {word for enum in enums for word in (enum.name, *enum.members)}
    fields = []
    for member in (symbols.member(category, key) for key in symbols.members):
        if member and member.words(category) and isinstance(node := member.original[1].node, ast.Value):
            written = node.annotation or node.initial
            if written and written.span.text.partition(".")[0].removesuffix("?") in words:
                fields.append(member.name)
    return fields


def _lines(symbols: Symbols, shape: Shape) -> Iterator[Layer]:
    """The members as written, originals before patches. Each must be introduced before the next is asked for."""
    for is_patch in (False, True):
        lines = [
            Layer(layer.file, node, is_patch)
            for layer in shape.layers
            if layer.is_patch == is_patch and isinstance(layer.node, ast.Entity)
            for node in layer.node.members
        ]
        yield from lines
        for line in lines:  # afterwards, since another line may declare the field
            if isinstance(line.node, ast.Extern) and (value := line.node.declares):
                known = symbols.member(shape.category, member_key(value.name.text, line.file))
                if not (known and any(owner in shape.order for owner, _ in known.declarations)):
                    yield Layer(line.file, value)
                elif value.initial:
                    yield Layer(line.file, ast.Setting(value.span, value.name, value.initial), is_patch)


def _introduce(symbols: Symbols, shape: Shape, line: Layer) -> bool:
    """Declare the member that a line introduces, if any. Returns False if the line has an error."""
    node = line.node
    if not isinstance(node, ast.Value | ast.Timer | ast.Function):
        return True
    role = "method" if isinstance(node, ast.Function) and node.parameters is not None else "field"
    key = member_key(node.name.text, line.file)
    known = symbols.member(shape.category, key)
    inherited = [(owner, at) for owner, at in known.declarations if owner in shape.order] if known else []
    if line.is_patch and not inherited:
        _report_no_target(symbols, shape, line)
        return False
    if inherited and not line.is_patch and not isinstance(node, ast.Function):
        owner, first = inherited[-1]
        is_shared = all(_can_share(symbols, line, earlier) for _, earlier in inherited)
        if not is_shared and not (isinstance(node, ast.Timer) and isinstance(first.node, ast.Timer)):
            message = f"{owner.name} already has `{node.name.text}`"
            hint = f"to set it, write `{node.name.text}: ...`"
            symbols.problems.report("duplicate", message, line.span, hint=hint, see=Remark(first.span, "declared here"))
            return False
    return _declare(symbols, shape, line, role)


def _can_share(symbols: Symbols, line: Layer, earlier: Layer) -> bool:
    """Two mods may declare one field or event in the same way. Its types are compared later."""
    one = line.node
    other = earlier.node
    if isinstance(one, ast.Event) and isinstance(other, ast.Event):
        is_alike = one.receiver.text == other.receiver.text
    else:
        is_alike = isinstance(one, ast.Value) and isinstance(other, ast.Value) and one.word == other.word
    return is_alike and symbols.are_rivals(line, earlier)


def _declare(symbols: Symbols, shape: Shape, line: Layer, role: str) -> bool:
    name = line.node.name.text
    family = shape.category.family
    key = member_key(name, line.file)
    if name == "kind" or (name == "holder" and key in symbols.members):
        symbols.problems.report("duplicate", f"every entity already has `{name}`", line.span, hint="use another name")
        return False
    related = (m for m in symbols.members.get(key, ()) if m.family.is_related_to(family))
    member = next(related, None)
    if member is None:
        member = Member(key, family, role)
        symbols.members.setdefault(key, []).append(member)
    elif member.role != role or (role == "event" and not _can_share(symbols, line, member.declarations[0][1])):
        message = f"`{name}` is already {_NOUNS[member.role]} of the {member.family} family"
        hint = "a family has one set of member names, so rename one of them"
        symbols.problems.report("duplicate", message, line.span, hint=hint, see=Remark(member.span, "declared here"))
        return False
    member.declarations.append((shape, line))
    return True


def _parts(symbols: Symbols, shape: Shape, line: Layer) -> list[Part]:
    node = line.node
    if isinstance(node, ast.Reaction | ast.Modifier):
        member = _reached_member(symbols, shape, line, node)
        role = node.phase if isinstance(node, ast.Reaction) else "modifier"
        return [Part(role, member, subject_of(node))] if member else []
    key = member_key(node.name.text, line.file)
    if isinstance(node, ast.Extern):
        hint = f"declare it first, or give its type here: `extern {node.name.text}: Int`"
        if field := find_member(symbols, symbols.problems, shape.category, node.name, key, "field", hint):
            shape.externs[field] = line
        return []
    wanted = {ast.Handler: "event", ast.Setting: "field", ast.Setter: "field"}.get(type(node))
    member = symbols.member(shape.category, key)
    if _is_unknown_column(shape, line, member):
        owner = shape.name if line.is_patch or shape is symbols.entity else shape.order[1].name
        if not shape.category.is_orphan:
            warn_of_column(symbols, node.name, owner, symbols.member_names(shape.category, "field"))
        return []
    if line.is_patch and member is None:
        _report_no_target(symbols, shape, line)
        return []
    member = find_member(
        symbols, symbols.problems, shape.category, node.name, key, wanted, _how_to_declare(shape, node)
    )
    if member is None:
        return []
    if isinstance(node, ast.Setting) and not any(owner in shape.order for owner, _ in member.declarations):
        message = f"only some kinds of {shape.name} have `{member.name}`"
        hint = "set it where it is declared"
        symbols.problems.report(
            "unknown-field", message, line.span, hint=hint, see=Remark(member.span, "declared here")
        )
        return []
    if isinstance(node, ast.Setter):
        member.has_setter = True
        if member.words(shape.category) != {"def"}:
            hint = f"declare it as `def {node.name.text} -> Type:`"
            symbols.problems.report("wrong-member", "only a computed field can have a setter", line.span, hint=hint)
        return [Part("setter", member)]
    if isinstance(node, ast.Timer):
        first = not any(Part("value", member) in owner.parts for owner in shape.order)
        return [Part("timer", member), *([Part("value", member)] if node.initial or first else [])]
    if member.key == "holder" and line is not member.declarations[0][1]:
        symbols.problems.report("wrong-member", "a new entity has no holder, so this cannot be set here", line.span)
    return [Part({"event": "handler", "method": "method", "field": "value"}[member.role], member)]


def _is_unknown_column(shape: Shape, line: Layer, member: Member | None) -> bool:
    """A patch's rows may be of several types, so there a field of other kinds is an error in the one cell."""
    if not (isinstance(line.node, ast.Setting) and isinstance(line.node.value, ast.Cell)):
        return False
    if member is None or member.role != "field":
        return True
    return not line.is_patch and not any(owner in shape.order for owner, _ in member.declarations)


def _how_to_declare(shape: Shape, node: ast.Named) -> str:
    name = node.name.text
    if isinstance(node, ast.Handler):
        return f"to declare it, write `event {name} on {shape.category.family}` at the top level"
    return f"to declare it, write `const {name} = ...` or `var {name} = ...`" if isinstance(node, ast.Setting) else ""


def subject_of(node: ast.Reaction | ast.Modifier) -> Subject:
    is_near = isinstance(node.subject, ast.Name) and node.subject.text in (Subject.SELF, Subject.HOLDER)
    return Subject(node.subject.text) if is_near and isinstance(node.subject, ast.Name) else Subject.ANY


def _has_valid_subject(node: ast.Reaction, problems: Problems) -> bool:
    name = node.subject.text
    if node.is_any == (subject_of(node) is Subject.ANY):
        return True
    if node.is_any:
        hint = f"leave out `any`, or choose another name, as in `{node.phase} any other.{node.name.text}`"
        problems.report("duplicate", f"`{name}` already means something here", node.subject.span, hint=hint)
        return False
    receiver = "other" if name == "any" else name
    problems.report(
        "misplaced",
        "a reaction is to an event of `self`, of `holder`, or of `any` entity",
        node.subject.span,
        label=did_you_mean(name, ["holder"]),
        hint=f"to react whoever receives it, write `{node.phase} any {receiver}.{node.name.text}`",
    )
    return False


def _reached_member(symbols: Symbols, shape: Shape, line: Layer, node: ast.Reaction | ast.Modifier) -> Member | None:
    """The event or stat that a reaction or modifier names."""
    problems = symbols.problems
    name = node.name
    key = member_key(name.text, line.file)
    noun = "event" if isinstance(node, ast.Reaction) else "stat"
    subject = subject_of(node)

    def is_wanted(member: Member) -> bool:
        return member.role == "event" if noun == "event" else member.is_stat

    if isinstance(node, ast.Reaction) and not _has_valid_subject(node, problems):
        return None
    if subject is Subject.SELF:
        own = find_member(symbols, problems, shape.category, name, key, "event" if noun == "event" else "field")
        if own is None:
            return None
        named = [own]
    else:
        named = symbols.members.get(key, [])
    found = [member for member in named if is_wanted(member)]
    if found and subject is Subject.ANY and noun == "stat":
        return found[0]  # the type of the subject settles which, once that is known
    if len(found) > 1 and subject is Subject.HOLDER:
        found = [member for member in found if member.family is not shape.category.family]
    if len(found) == 1:
        symbols.note(name.span, found[0])
        return found[0]
    if found:
        families = listing(member.family.name for member in found)
        problems.report("ambiguous-name", f"{families} each have `{name.text}`", name.span, hint="rename one of them")
    elif named and noun == "stat":
        hint = "declare it with `stat`"
        see = Remark(named[0].span, "declared here")
        if named[0].declarations[0][1].file.package is not line.file.package:
            kin = (m for members in symbols.members.values() for m in members if m.family is named[0].family)
            stats = listing(m.name for m in kin if m.is_stat)
            hint = f"the stats of {named[0].family} are {stats}" if stats else "assign it in a handler instead"
        problems.report(
            "not-a-stat", f"`{name.text}` is not a stat, so it has no modifiers", name.span, hint=hint, see=see
        )
    else:
        known = (m.name for members in symbols.members.values() for m in members if is_wanted(m))
        code = "unknown-event" if noun == "event" else "unknown-field"
        problems.report(
            code, f"there is no {noun} called `{name.text}`", name.span, label=did_you_mean(name.text, known)
        )
    return None


def _attach(symbols: Symbols, shape: Shape, part: Part, line: Layer) -> None:
    existing = shape.parts.get(part)
    if line.is_patch and part.role in (*_ACCUMULATING, "handler"):
        owners = shape.order if part.role == "handler" else [shape]
        if not any(replaces(line, lower) for owner in owners for lower in owner.parts.get(part, ())):
            _report_no_target(symbols, shape, line)
            return
    is_new = not line.is_patch and part.role not in _ACCUMULATING
    if existing and is_new and not all(symbols.are_rivals(line, other) for other in existing):
        message = f"{shape.name} already has this `{part.member.name}`"
        first = Remark(existing[0].span, "first here")
        hint = "use `patch` to replace it" if existing[0].file is not line.file else "keep one of the two"
        symbols.problems.report("duplicate", message, line.span, hint=hint, see=first)
        return
    shape.parts.setdefault(part, []).append(line)


def _report_no_target(symbols: Symbols, shape: Shape, line: Layer) -> None:
    name = line.node.name.text
    symbols.problems.report(
        "unknown-target",
        f"{shape.name} has no such `{name}` to patch",
        line.span,
        label=did_you_mean(name, symbols.member_names(shape.category)),
        hint="use `extend` to add something new",
    )
