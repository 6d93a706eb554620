-- A few seconds of what Lua programs do: calls, tables, garbage, sorting, strings and errors.
local function tree(depth)
    return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end

local function fibonacci(n)
    return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2)
end

for _ = 1, 12 do
    for _ = 1, 12 do
        tree(13)
    end
    fibonacci(27)
    local numbers, words, latest = {}, {}, {}
    for i = 1, 60000 do
        numbers[i] = i * 7919 % 10007
        words[i] = string.format("%d:%s", i, tostring(2 * i)):upper()
        latest["k" .. i % 5000] = i
    end
    table.sort(numbers, function(a, b) return a < b end)
    table.concat(words, ","):gsub("%d+", string.reverse)
    for _ = 1, 30000 do
        pcall(error, "x")
    end
end
