-- Makes seeded random calls, zones, errors, early returns and yields, and keeps its own account of them. It prints, as
-- JSON, how many zones should have finished under each parent, and how many should be flagged.
local seed = 1
local function chance(percent)
    seed = seed * 16807 % 2147483647
    return seed % 100 < percent
end

local all = {}
local function note(name, parent)
    all[#all + 1] = { name = name, parent = parent }
    return all[#all]
end

local act

local function one_zone(parent, depth, may_yield)
    local zone = note("one", parent)
    zonetick.zone_begin("one")
    act(zone, depth, may_yield)
    if chance(10) then
        return
    end
    zonetick.zone_end()
    zone.finished = true
end

local function two_zones(parent, depth, may_yield, ...)
    local outer
    if chance(60) then
        outer = note("outer", parent)
        zonetick.zone_begin("outer")
        act(outer, depth, may_yield)
    end
    local inner = note("inner", outer or parent)
    zonetick.zone_begin("inner")
    act(inner, depth, may_yield)
    if chance(10) then
        return ...
    end
    zonetick.zone_end()
    inner.finished = true
    if outer and chance(90) then
        zonetick.zone_end()
        outer.finished = true
    end
end

-- A C zone that is jumped out of has limits of its own, in a fiber and with no zone around it.
local function in_c(parent, depth)
    local zone = note("in C", parent)
    local co, is_main = coroutine.running()
    if parent and (is_main or not co) then
        host.zone("in C", act, zone, depth, false)
    else
        host.zone("in C", pcall, act, zone, depth, false)
    end
    zone.finished = true
end

local waiting = {}
local function body(depth)
    local zone = note("body")
    zonetick.zone_begin("body")
    act(zone, depth, true)
    zonetick.zone_end()
    zone.finished = true
end

local function resume(co, depth)
    coroutine.resume(co, depth)
    waiting[#waiting + 1] = coroutine.status(co) == "suspended" and co or nil
end

function act(parent, depth, may_yield)
    while depth < 8 and chance(65) do
        if chance(4) then
            error("no")
        elseif may_yield and chance(20) then
            coroutine.yield()
        elseif chance(8) then
            resume(table.remove(waiting) or coroutine.create(body), depth + 1)
        elseif chance(15) then
            pcall(act, parent, depth + 1, false)
        elseif chance(15) then
            in_c(parent, depth + 1)
        elseif chance(50) then
            one_zone(parent, depth + 1, may_yield)
        else
            two_zones(parent, depth + 1, may_yield, 1, 2)
        end
    end
end

while #all < 20000 do
    pcall(act, nil, 0, false)
end
while #waiting > 0 do
    resume(table.remove(waiting))
end

local counts, rows, flagged = {}, {}, 0
for _, zone in ipairs(all) do
    local parent = zone.parent
    while parent and not parent.finished do
        parent = parent.parent
    end
    local key = (parent and parent.name or "null") .. "/" .. zone.name
    counts[key] = zone.finished and (counts[key] or 0) + 1 or counts[key]
    flagged = flagged + (zone.finished and 0 or 1)
end
for key, count in pairs(counts) do
    rows[#rows + 1] = ('"%s": %d'):format(key, count)
end
print(('{"flagged": %d, "parents": {%s}}'):format(flagged, table.concat(rows, ", ")))
