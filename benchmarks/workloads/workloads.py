"""The workloads as a game would write them by hand. RestrictedPython runs this same text. `randint` is given."""


def recharge(item, is_blessed):
    total = item.charges % 60 + (randint(15, 30) if is_blessed else randint(10, 20))
    item.charges = min(max(total, 75 if is_blessed and total > 50 else 50), 127)


def blast(monsters, x, y):
    for one in monsters:
        dx = one.x - x
        dy = one.y - y
        if dx * dx + dy * dy <= 400:
            damage = randint(1, 6) + randint(1, 6)
            one.hp = one.hp - (damage // 2 if one.resists else damage)


def weigh(item):
    if item.contents is None:
        return item.weight
    return item.weight + sum([weigh(inner) for inner in item.contents])


def might_of(one):
    return one.might + sum(item.bonus for item in one.items if item.worn)


def take_turn(monsters):
    for one in monsters:
        if one.poison > 0:
            one.poison = one.poison - 1
            one.hp = one.hp - 1
            if one.poison == 0:
                one.poison = 7
    for one in monsters:
        one.hp = one.hp + might_of(one) // 4


def swap_and_turn(monsters):
    ring = monsters[0].items[0]
    ring.worn = not ring.worn
    take_turn(monsters)
