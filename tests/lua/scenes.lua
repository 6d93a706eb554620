-- Each scene is played by tests/cli/lua.sh, on every version of Lua. Comments mark the lines that it looks for.
local scenes = {}

local function leaf(name)
    zonetick.zone_begin(name)
    zonetick.zone_end()
end

local function spin(seconds)
    local stop = os.clock() + seconds
    while os.clock() < stop do
    end
end

local function update()
    zonetick.zone_begin() -- unnamed
    zonetick.zone_text("a\0b")
    host.zone("in C", leaf, "called back")
    zonetick.zone_end()
end

function scenes.markup()
    assert(require("zonetick") == zonetick)
    for i = 1, 3 do
        host.zone("engine", function()
            update()
        end)
        zonetick.plot("height", i * 1.5)
        zonetick.plot("width", i)
        zonetick.frame()
    end
    zonetick.frame("physics")
    zonetick.message("hello") -- the message
    zonetick.zone_begin("one") zonetick.zone_begin("line") zonetick.zone_end() zonetick.zone_end()
    local function tail()
        zonetick.zone_begin("ended in a return")
        return zonetick.zone_end()
    end
    local function finish()
        zonetick.zone_end()
    end
    pcall(zonetick.zone_begin, "ended by a helper")
    tail()
    finish()
end

function scenes.recursion()
    local function descend(depth)
        zonetick.zone_begin("descend")
        if depth > 1 then
            descend(depth - 1)
        end
        zonetick.zone_end()
    end
    descend(500)
    for _ = 1, 20000 do -- hot enough to be compiled
        descend(2)
    end
end

function scenes.wrong_arguments()
    for _, call in ipairs({
        { "zone_begin", {} }, { "zone_text" }, { "message", true }, { "plot", "name" }, { "plot", nil, 1 },
        { "plot", "name", "high" }, { "frame", print }, { "hook" },
    }) do
        local ok, message = pcall(zonetick[call[1]], call[2], call[3])
        assert(not ok and message:find("bad argument"), call[1])
    end
    leaf("after")
end

function scenes.does_nothing()
    for _, name in ipairs({ "zone_begin", "zone_end", "zone_text", "message", "plot", "frame", "hook" }) do
        assert(select("#", zonetick[name]("text", 1)) == 0)
    end
    assert((zonetick.zone ~= nil) == (_VERSION == "Lua 5.4"))
end

-- Mistakes.

local function fails(depth)
    zonetick.zone_begin("fails") -- never ended, for an error
    if depth then
        fails()
    end
    error("no")
end

local function returns_early(early)
    zonetick.zone_begin("returns") -- never ended, for a return
    if early then
        return
    end
    zonetick.zone_end()
end

function scenes.skipped()
    zonetick.zone_begin("outer")
    pcall(fails, true)
    leaf("after an error")
    returns_early(true)
    returns_early(true)
    returns_early(false)
    returns_early(true)
    zonetick.zone_text("of outer")
    returns_early(true)
    host.zone("C after a return")
    pcall(function()
        zonetick.zone_begin("around C")
        host.fail()
    end)
    leaf("after an error in C")
    host.recover(fails, function()
        leaf("recovered")
    end)
    host.call_and_unwind(fails)
    pcall(fails)
    zonetick.zone_end()
    leaf("last")
    zonetick.zone_end() -- one too many
end

function scenes.every_frame()
    return function(frame)
        leaf("first")
        zonetick.zone_begin("frame")
        if frame % 3 == 0 then
            host.fail()
        end
        returns_early(frame % 3 == 1)
        zonetick.zone_end()
    end
end

function scenes.names_that_vary()
    local function skips(i)
        zonetick.zone_begin("job " .. i)
    end
    for i = 1, 20000 do
        skips(i)
    end
    leaf("after")
end

function scenes.reloaded()
    for i = 1, 20000 do
        assert((loadstring or load)("zonetick.zone_begin('chunk') zonetick.zone_end()", "=script" .. i))()
    end
end

-- Coroutines.

local function worker(name, yield)
    return function()
        zonetick.zone_begin(name)
        for _ = 1, 3 do
            zonetick.zone_begin(name .. " step")
            yield()
            host.zone(name .. " in C")
            zonetick.zone_end()
        end
        zonetick.zone_end()
    end
end

local function interleave(a, b)
    zonetick.zone_begin("main")
    for _ = 1, 4 do
        a()
        host.zone("between")
        leaf("also between")
        b()
        spin(0.01)
    end
    zonetick.zone_end()
end

function scenes.coroutines()
    local b = coroutine.create(worker("b", host.yield))
    interleave(coroutine.wrap(worker("a", coroutine.yield)), function()
        assert(coroutine.resume(b))
    end)
end

function scenes.resumed_from_c()
    local a, b = coroutine.create(worker("a", coroutine.yield)), coroutine.create(worker("b", host.yield))
    interleave(function()
        host.resume(a)
    end, function()
        host.resume_untold(b)
    end)
end

function scenes.coroutines_within()
    coroutine.wrap(function()
        zonetick.zone_begin("parent")
        interleave(coroutine.wrap(worker("a", coroutine.yield)), function() end)
        zonetick.zone_end()
    end)()
end

function scenes.coroutines_that_go_wrong()
    assert(not coroutine.resume(coroutine.create(fails)))
    assert(not pcall(coroutine.wrap(fails)))
    coroutine.wrap(function()
        zonetick.zone_begin("survives")
        pcall(fails)
        assert(not coroutine.resume((coroutine.running())))
        leaf("inside")
        zonetick.zone_end()
    end)()
    for _ = 1, 200 do
        coroutine.wrap(worker("dropped", coroutine.yield))()
        collectgarbage()
    end
    leaf("after")
end

-- Prints the same whether or not the coroutine library has been replaced.
function scenes.coroutine_manners()
    local function show(...)
        local parts = {}
        for i = 1, select("#", ...) do
            local value = select(i, ...)
            parts[i] = type(value) == "table" and "table" or tostring(value)
        end
        print(table.concat(parts, " "))
    end
    local echo = coroutine.wrap(function(...)
        return coroutine.yield(...)
    end)
    show(echo(1, nil, false, nil))
    show(echo())
    show(pcall(function()
        echo()
    end))
    show(pcall(function()
        coroutine.wrap(function()
            error("text")
        end)()
    end))
    show(pcall(coroutine.wrap(function()
        error({})
    end)))
    local co = coroutine.create(function(...)
        return select("#", ...), ...
    end)
    show(coroutine.resume(co, nil, nil))
    show(coroutine.resume(co))
    show((pcall(coroutine.resume, 1)), (pcall(coroutine.wrap, 1)))
    local function nest(depth)
        return depth == 0 and 0 or 1 + coroutine.wrap(nest)(depth - 1)
    end
    show(nest(170))
end

function scenes.joined_late()
    local co = coroutine.wrap(function()
        zonetick.zone_begin("before")
        worker("early", coroutine.yield)()
        leaf("inside")
        zonetick.zone_end()
    end)
    zonetick.zone_begin("also before")
    co()
    assert(host.start("first.ztk"))
    co()
    assert(host.stop() and host.start("t.ztk"))
    co()
    co()
    leaf("outside")
    zonetick.zone_end()
    leaf("last")
    assert(host.stop())
end

-- The hook.

local function square(x) -- defined here
    return x * x
end

local function sum(...)
    local total = 0
    for i = 1, select("#", ...) do
        total = total + square((select(i, ...)))
    end
    return total
end

local function count_down(n)
    if n == 0 then
        return sum(1, 2)
    end
    return count_down(n - 1)
end

local function into_c()
    return tostring(1)
end

local function calls()
    count_down(20000)
    into_c()
    leaf("by hand")
    host.zone("in C", function()
        square(1)
    end)
    for _ = 1, 1000 do
        sum(1)
    end
end

function scenes.hooked()
    calls()
    zonetick.hook(true)
    calls()
    zonetick.hook(false)
    calls()
    assert(not debug.gethook() and (not jit or jit.status()))
end

function scenes.hooked_with_errors()
    local function breaks()
        error("no")
    end
    local function task()
        square(1)
        coroutine.yield()
        square(2)
    end
    local older = coroutine.wrap(task)
    local function tries()
        pcall(breaks)
        pcall(breaks)
        older()
        returns_early(true)
        older()
        into_c()
    end
    host.hook(true)
    tries()
    host.hook(false)
end

-- As in a script that is minified, or written as a string in C.
function scenes.on_one_line()
    local script = [[local function one() zonetick.zone_begin() zonetick.zone_end() return 1 end
        local function two() zonetick.zone_begin() one() zonetick.zone_end() end
        local function three() local function four() return 4 end four() four() end
        two() one() zonetick.hook(true) three() three() zonetick.hook(false)]]
    assert((loadstring or load)((script:gsub("\n", " "))))()
end

return scenes
