"""A small game that owns its actors, their inventories and their deaths, for the tests of such hosts."""

from dataclasses import dataclass
from operator import attrgetter

import dweomer

RULES = """
use combat

kind floor

type Actor is HostCreature:
    extern hp, max_hp, name
    extern speed: Ratio = 1

kind actor is Actor

kind wolf is Actor:
    max_hp: 7

type Loot is HostItem:
    var charges = 3

kind potion is Loot

kind ring is Loot:
    slot: finger

    while self.worn:
        holder.armour_class += 2

extern def nearest_foe() -> Creature?
extern def carried_by(owner: Creature) -> Int
extern def play(sound: Text)

action def zap(foe: Creature, amount: Int):
    say "Lightning strikes." as "magic"
    hurt(foe, amount)
    play("thunder")
    say "It is quiet."

action def chain(damage: Dice):
    for _ in 1..3:
        let foe = nearest_foe()
        if foe != none: hurt(foe, roll(damage))

action def hand_over(item: Item, to: Creature):
    item.holder = to

action def summon(caller: Creature) -> Creature? = none:
    let pet = wolf(holder=caller.holder)
    ring(holder=pet)
    pet.hp -= 2
    return pet

action def riot(one: Creature, other: Creature, ending: Int):
    for item in one.inventory:
        choose:
            1/3: destroy(item)
            1/3: item.holder = other
            else: equip(item)
    potion(holder=one)
    one.speed += 1/3
    chain(5..10)
    say "{carried_by(one)} and {carried_by(other)} left."
    if ending == 1: fail "it broke"
    if ending == 2 and ask("Go on?", Bool) == none: fail "it was cancelled"
    hurt(other, 1)
"""


@dataclass
class Item:
    """Two of one kind are equal, so only identity tells them apart."""

    script: str | None
    equipped: bool = False


class Actor:
    def __init__(self, name, hp=10, items=(), log=None):
        self.name = name
        self._hp = self.max_hp = hp
        self.speed = 0.1
        self.items = list(items)
        self.log = [] if log is None else log
        self.script = "actor"

    @property
    def hp(self):
        return self._hp

    @hp.setter
    def hp(self, value):
        if value <= 0 < self._hp:
            self.log.append(f"{self.name} is dead!")
        self._hp = value

    @property
    def dead(self):
        return self.hp <= 0


class Dungeon:
    def __init__(self, rules, **options):
        self.log = []
        self.hero = Actor("hero", 30, [Item("potion"), Item(None), Item("potion"), Item("ring")], self.log)
        self.orcs = [Actor(f"orc {number}", log=self.log) for number in range(3)]
        self.actors = [self.hero, *self.orcs]
        self.game = rules.start(1, bind=self.bind(), **options)

    def bind(self):
        script = attrgetter("script")
        return {
            "floor": dweomer.Bind(Dungeon, holds="actors"),
            "Actor": dweomer.Bind(Actor, kind=script, holds="items", make=self.new_actor),
            "Loot": dweomer.Bind(Item, kind=script, make=self.new_item),
            "nearest_foe": self.nearest_foe,
            "carried_by": self.carried_by,
        }

    def new_actor(self, entity):
        return Actor(entity.name, 99)

    def new_item(self, entity):
        return Item(entity.kind)

    def nearest_foe(self):
        return next((orc for orc in self.orcs if orc.hp > 0), None)

    def carried_by(self, owner):
        return len(owner.items)

    def state(self):
        """All that a script could change, with objects and lists by identity."""
        return id(self.actors), [
            (id(actor), actor.hp, actor.speed, id(actor.items), [(id(item), item.equipped) for item in actor.items])
            for actor in self.actors
        ]
