-- The workloads in Lua. A list is Python's, and starts at 0, or is Lua's own, and starts at 1.
-- Lists are indexed because lupa 2.8's iterators sometimes hand over the wrong object.
local randint, first, length = ...
local workloads = {}

function workloads.recharge(item, is_blessed)
  local total = item.charges % 60 + (is_blessed and randint(15, 30) or randint(10, 20))
  item.charges = math.min(math.max(total, is_blessed and total > 50 and 75 or 50), 127)
end

function workloads.blast(monsters, x, y)
  for i = first, first + length(monsters) - 1 do
    local one = monsters[i]
    local dx, dy = one.x - x, one.y - y
    if dx * dx + dy * dy <= 400 then
      local damage = randint(1, 6) + randint(1, 6)
      one.hp = one.hp - (one.resists and damage // 2 or damage)
    end
  end
end

local function weigh(item)
  local total, contents = item.weight, item.contents
  if contents then
    for i = first, first + length(contents) - 1 do
      local inner = contents[i]
      total = total + weigh(inner)
    end
  end
  return total
end
workloads.weigh = weigh

local function might_of(one)
  local might, items = one.might, one.items
  for i = first, first + length(items) - 1 do
    local item = items[i]
    if item.worn then might = might + item.bonus end
  end
  return might
end

function workloads.take_turn(monsters)
  for i = first, first + length(monsters) - 1 do
    local one = monsters[i]
    if one.poison > 0 then
      one.poison = one.poison - 1
      one.hp = one.hp - 1
      if one.poison == 0 then one.poison = 7 end
    end
  end
  for i = first, first + length(monsters) - 1 do
    local one = monsters[i]
    one.hp = one.hp + might_of(one) // 4
  end
end

function workloads.swap_and_turn(monsters)
  local ring = monsters[first].items[first]
  ring.worn = not ring.worn
  workloads.take_turn(monsters)
end

return workloads
