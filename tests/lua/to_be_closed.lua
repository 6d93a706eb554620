local function work(how)
    local zone <close> = zonetick.zone("work")
    local other <close> = setmetatable({}, { __close = function()
        local inner <close> = zonetick.zone("clean up")
    end })
    if how == "return" then
        return
    elseif how == "error" then
        error("no")
    elseif how == "yield" then
        coroutine.yield()
    end
end

local function forgets()
    local zone = zonetick.zone("forgotten")
end

local outer <close> = zonetick.zone()
work()
work("return")
pcall(work, "error")
pcall(coroutine.wrap(work), "error")
local co = coroutine.create(work)
coroutine.resume(co, "yield")
coroutine.close(co)
forgets()
