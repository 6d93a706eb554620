-- What stands between < and > must be blanked, and all else must stay. The switch is off.
local load = loadstring or load
local cases = {
    "<zonetick.zone_begin()> x = 1 <zonetick.zone_end()>",
    "<zonetick.zone_begin('a)')> <zonetick.zone_text(\"\\\")\" .. tostring(((1) + (2))))> x = 1",
    "<zonetick.message([==[ ]] ) \n ]==])> <zonetick.message 'bare'> <zonetick.message [[bare]]>",
    "<zonetick . plot ( 'a', -- ) \r\n 1 --[[ ) ]] )> -- zonetick.frame()",
    "<zonetick.zone_text(('%d'):format(#{ 1 }) .. string.rep('x', math.max(1, 2)))>",
    "x = 'zonetick.frame()' y = [[\nzonetick.frame()]] --[=[ ]]\nzonetick.frame() ]=]",
    "if x then <zonetick.frame()> elseif y then <zonetick.frame();> else <zonetick.frame()> end <zonetick.hook(true)>",
    "repeat <zonetick.frame()> until true for i = 1, 1.0 do <zonetick.frame();> <zonetick.frame();> end",
    "x = 1; <zonetick.frame();> y = 0x1e <zonetick.frame()> z = {} <zonetick.frame()> w = ... <zonetick.frame()>",
    "x = { function() <zonetick.frame()> end; zonetick.frame(); 1 } pcall(function() <zonetick.frame()> end)",
    "local zonetick = require 'zonetick' <zonetick.frame()>",
    "local zonetick = require(\"zonetick\")\nif zonetick then <zonetick.frame()> end",
    "local zonetick = zonetick <zonetick.frame()>",
    "local zonetick = require [[zonetick]] _G.zonetick = require 'zonetick' <zonetick.frame()>",
    -- These only look at the table, or have a field of the same name.
    "assert(zonetick) assert(type(zonetick) == 'table') for _ in pairs(zonetick) do <zonetick.frame()> end",
    "x = { 1, zonetick.frame, zonetick['frame'] } pcall(type, zonetick.frame, 1) <zonetick.frame()>",
    "x = { zonetick = { frame = count } } y = { 1, zonetick = 2 } x.zonetick.frame() <zonetick.frame()>",

    -- The value is used.
    "x = zonetick.frame() y = { zonetick.frame() } z = not zonetick.frame() return zonetick.zone_end()",
    "x, y = 1, zonetick.frame() z = x and zonetick.frame() type(1, zonetick.frame())",
    "if zonetick.frame() then end while zonetick.frame() do end",
    "if x then zonetick.frame().field = 1 zonetick.frame():method() zonetick.frame()() zonetick.frame() 'x' end",
    -- The arguments have effects.
    "zonetick.message(count()) zonetick.plot('a', math.random()) zonetick.message(object:next())",
    "zonetick.message(object.tostring(1)) zonetick.message((count)()) zonetick.message(count 'x') zonetick.message(count {})",
    "x = { reverse = count } zonetick.message(x:reverse()) zonetick.message((x or 'text'):reverse())",
    -- What follows would become a call.
    "x = type zonetick.frame(); (count)()",
    -- It is something else.
    "object.zonetick.frame() my_zonetick.frame() if x then zonetick.other() zonetick.frame_rate() zonetick:frame() end",
    "local zonetick = object.zonetick zonetick.frame()",
    "local function f(zonetick) zonetick.frame() end f(object.zonetick)",
    "for _, zonetick in ipairs { object.zonetick } do zonetick.frame() end",
    "zonetick.frame = count zonetick.frame()",
    "rawset(zonetick, 'frame', count) zonetick.frame()",
    "x = { function() y, zonetick = 1, object.zonetick end } x[1]() zonetick.frame()",
    "function object.print(zonetick) zonetick.frame() end object.print(object.zonetick)",
    "(_ENV or getfenv()).zonetick = object.zonetick zonetick.frame()",
    "x = setfenv local _ENV = { zonetick = object.zonetick } if x then x(1, _ENV) end zonetick.frame()",
    "function zonetick.frame() count() end zonetick.frame()",
}

local function run(source)
    local calls = 0
    local function count()
        calls = calls + 1
        return "text"
    end
    local table = {}
    for name, each in pairs(zonetick) do
        table[name] = each
    end
    local own = { frame = count }
    local environment = setmetatable({
        count = count, zonetick = table, my_zonetick = own, object = { zonetick = own, next = count, tostring = count },
    }, { __index = _G })
    local chunk = assert(load(source, source, "t", environment))
    if setfenv then
        setfenv(chunk, environment)
    end
    chunk()
    return calls
end

local function blank(text)
    return (text:gsub("[^\r\n]", " "))
end

for _, case in ipairs(cases) do
    local source, wanted = case:gsub("[<>]", ""), case:gsub("<(.-)>", blank)
    local stripped = host.strip(source)
    assert(stripped == wanted, ("%q became %q"):format(source, stripped))
    assert(run(stripped) == run(source), source)
    -- A script that is cut anywhere is still read within its bounds.
    for size = 0, #source do
        assert(#host.strip(source:sub(1, size)) == size)
    end
end

assert(host.strip("#!/bin/lua don't\nzonetick.frame()") == "#!/bin/lua don't\n" .. blank("zonetick.frame()"))
assert(host.strip("local z <close> = zonetick.zone('a')") == "local z <close> = nil               ")
for _, broken in ipairs { "zonetick.frame(", "zonetick.frame(x]", "do zonetick.frame(x end" } do
    assert(host.strip(broken) == broken)
end
