-- Fireworks. Each rocket is a coroutine that lives for many frames, and every burst makes the GPU's work jump.
local sparks, rockets = {}, {}

local function burst(x, y, hue)
    zonetick.zone_begin()
    for i = 1, 120 do
        local angle, speed = i * 2.4, 0.004 + 0.0002 * i
        sparks[#sparks + 1] = { x = x, y = y, dx = speed * math.cos(angle), dy = speed * math.sin(angle), life = 1, hue = hue }
    end
    zonetick.message(("burst at %.2f, %.2f"):format(x, y))
    zonetick.zone_end()
end

local function fly(x, hue)
    zonetick.zone_begin("rocket")
    for y = -1, 0.3, 0.08 do
        sparks[#sparks + 1] = { x = x, y = y, dx = 0, dy = 0, life = 0.4, hue = hue }
        coroutine.yield()
    end
    burst(x, 0.3, hue)
    zonetick.zone_end()
end

local function steer_rockets(frame)
    zonetick.zone_begin()
    if frame % 30 == 1 then
        rockets[#rockets + 1] = { thread = coroutine.create(fly), x = 0.6 * math.sin(frame), hue = frame }
    end
    for i = #rockets, 1, -1 do
        local rocket = rockets[i]
        assert(coroutine.resume(rocket.thread, rocket.x, rocket.hue))
        if coroutine.status(rocket.thread) == "dead" then
            table.remove(rockets, i)
        end
    end
    zonetick.zone_end()
end

local function move_sparks()
    zonetick.zone_begin()
    local alive = {}
    for _, spark in ipairs(sparks) do
        spark.x, spark.y = spark.x + spark.dx, spark.y + spark.dy
        spark.dy, spark.life = spark.dy - 0.0004, spark.life - 0.025
        alive[#alive + 1] = spark.life > 0 and spark or nil
    end
    sparks = alive
    zonetick.plot("sparks", #sparks)
    zonetick.zone_end()
end

local function draw_sparks(radius, brightness)
    for _, spark in ipairs(sparks) do
        local function channel(turn)
            return brightness * spark.life * (0.6 + 0.4 * math.sin(spark.hue + turn))
        end
        draw.disc(spark.x, spark.y, radius, channel(0), channel(2), channel(4))
    end
end

function on_frame(frame)
    steer_rockets(frame)
    move_sparks()
    draw.pass("sky", function()
        draw.clear(0.01, 0.01, 0.05)
        draw.disc(0, -1.6, 1.8, 0.5, 0.25, 0.4)
    end)
    draw.pass("glow", function()
        draw_sparks(0.2, 0.12)
    end)
    draw.pass("sparks", function()
        draw_sparks(0.02, 2)
    end)
end
