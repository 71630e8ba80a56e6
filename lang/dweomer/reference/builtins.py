"""A line of docs for each name that no script declares: the builtin functions, types and words."""

from dweomer.checker.builtins import BUILTINS, Form
from dweomer.ir.types import NOTHING, TypeName

GROUPS: dict[str, dict[str, str]] = {
    "Dice": {
        "roll": "Rolls dice, a range or a map of chances, and gives the outcome.",
        "pick": "Gives one item of a list at random. Each place in the list is as likely as any other.",
        "chance": "Gives true with that probability, as in `if chance(25%):`.",
        "dice": "Makes dice from a count and a number of sides that are worked out. It does not roll them.",
        "weighted": "Makes a die whose outcomes are the map's keys, each as likely as its share of the weights.",
        "highest": "Makes dice that show the highest roll of two or more.",
        "lowest": "Makes dice that show the lowest roll of two or more.",
        "mean": "Gives the average roll of some dice, without rolling them.",
        "secret": "Gives a roll, or one place of a shuffled list, that is fixed for the whole game under that name.",
    },
    "Numbers": {
        "min": "Gives the least of two or more numbers, the least in a list, or the lowest roll that dice can show.",
        "max": "Gives the greatest of two or more numbers, the greatest in a list, or the highest roll of some dice.",
        "abs": "Gives the number without its sign.",
        "sum": "Adds up a list of numbers. An empty list gives 0.",
        "round_down": "Gives the greatest Int that is not above the number.",
        "round_up": "Gives the least Int that is not below the number.",
        "round": "Gives the nearest Int. A half goes away from zero.",
        "clamp": "Gives the number, or the nearer limit if it lies outside the two.",
        "power": "Multiplies the number by itself that many times. Only a Ratio can have a negative exponent.",
        "square_root": "Gives the square root, rounded to that many decimal places, from 0 to 100.",
    },
    "Collections": {
        "count": "Gives the number of items in a list, range or map, or of characters in a text.",
        "any": "Gives whether at least one of the list is true.",
        "all": "Gives whether every one of the list is true, as it is of an empty list.",
        "sorted": "Gives the items from least to greatest: by themselves, or `by` a list with a key for each.",
        "index_of": "Gives the first position of the item, counting from 0, or `none` if it is not in the list.",
        "keys": "Lists a map's keys, in the map's order.",
        "values": "Lists a map's values, in the map's order.",
        "lookup": "Gives the value for that key, or `none` if the map has no such key.",
        "members": "Lists the members of an enum, in the order that they are declared.",
    },
    "Text": {
        "upper": "Gives the text in capitals.",
        "lower": "Gives the text in small letters.",
        "replace": "Gives the text with `new` in every place that has `old`.",
        "words": "Splits a text at its spaces.",
        "joined": "Joins the texts into one, with `between` between each two.",
        "whole_number": 'Reads a text such as `"12"` or `"-3"` as an Int. Any other text gives `none`.',
        "closest_match": "Gives the candidate that is spelt most like the text, or `none` if none is near.",
        "handle": "Gives the name that the REPL knows an entity by: its kind, `#` and a number.",
        "identifier": "Gives the name of a kind or an enum member, as a script spells it.",
        "emitted": "Gives whether an `extern def` has been called for the host, with those arguments if any are given.",
        "said": "Gives whether any message so far holds this text.",
    },
    "Entities": {
        "kinds": "Lists every kind of a type, in the order that they are declared.",
        "held": "Lists the entities of a type or kind that the holder holds directly, in the order that they came.",
        "exists": "Gives whether the entity has not been destroyed.",
        "copy": "Makes a new entity of the same kind, with the same fields and no holder.",
        "alike": "Gives whether two entities have the same kind and equal stored fields, but for those named.",
        "destroy": "Takes an entity from its holder, destroys what it holds, and ends its timers and reactions.",
        "base": "Gives a stat's stored value, without its modifiers.",
    },
    "Time and prompts": {
        "turn": "The number of turns that have passed.",
        "advance": "Moves `turn` on by one, and ticks every running timer.",
        "ask": "Puts a question to the player, and gives the answer, or `none` if it is cancelled.",
        "insist": "Puts a question to the player that cannot be cancelled, and gives the answer.",
    },
    "Types": {
        "Int": "A whole number of 64 bits.",
        "Ratio": "An exact fraction, such as `1/3`, `13.5%` or `1.5`.",
        "Bool": "Either `true` or `false`.",
        "Text": "Characters in quotes. A `{hole}` in it shows any value.",
        "Range": "Whole numbers in a row, such as `1..6`, with both ends. It serves as a list or as dice.",
        "List": "Items in order, such as `[1, 2]`.",
        "Map": 'A value for each key, such as `{"a": 1}`. It keeps its order.',
        "Dice": 'Outcomes with their chances, such as `2d6` or `{"hit": 75%, "miss": 25%}`.',
        "Kind": "A kind as a value. Calling it makes an entity.",
    },
    "In a type or a patch": {
        "self": "The entity that the code belongs to. In a constant or a default, it is the kind.",
        "kind": "An entity's kind, as in `thing.kind`.",
        "inherited": "Calls what this overrides or patches. With no brackets, it passes on the same arguments.",
    },
}

BUILTIN_DOCS = {name: doc for group in GROUPS.values() for name, doc in group.items()}

_HEADINGS = {
    "base": "def base(entity.stat)",
    "emitted": "def emitted(effect) -> Bool",
    "turn": "turn: Int",
    "List": "List[T]",
    "Map": "Map[K, V]",
    "Dice": "Dice[T]",
    "Kind": "Kind[T]",
}
_PROMPT_EXTRAS = ' = "", keys: Map[Text, T] = {}, suggest: List = []'


def builtin_headings(name: str) -> list[str]:
    """One for each way to call it. `T` and `V` stand for any type."""
    if name not in BUILTINS:
        return [_HEADINGS.get(name, name)]
    return list(dict.fromkeys(f"def {name}{_signature(form)}" for form in BUILTINS[name]))


def _signature(form: Form) -> str:
    parameters = ", ".join(
        f"{name}: {f'Type[{type_.of}]' if isinstance(type_, TypeName) else type_}"
        + (_PROMPT_EXTRAS if name == "style" else "")
        for name, type_ in form.parameters.items()
    )
    return f"({parameters})" + ("" if form.result is NOTHING else f" -> {form.result}")
