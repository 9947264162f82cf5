-- Calls, tables, floats, strings, sorting and garbage.
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end

local function tree(depth) return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) } end
local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end

local composite, primes = {}, 0
for i = 2, 400000 do
  if not composite[i] then
    primes = primes + 1
    for j = i * i, 400000, i do composite[j] = true end
  end
end

local inside = 0
for row = 0, 119 do
  for column = 0, 119 do
    local x, y, steps = 0.0, 0.0, 0
    while steps < 100 and x * x + y * y < 4 do
      x, y, steps = x * x - y * y + column / 48 - 2, 2 * x * y + row / 60 - 1, steps + 1
    end
    inside = inside + steps
  end
end

local words, seed = {}, 1
for i = 1, 30000 do
  seed = (seed * 1103515245 + 12345) % 2147483648
  words[i] = string.format("%x-%d", seed, i % 97)
end
table.sort(words, function(a, b) return a > b end)
local text, changes = table.concat(words, " "):gsub("%a+", string.upper)

return table.concat({ fib(28), size(tree(16)), primes, inside, changes, text:sub(1, 40) }, " ")
