# shellcheck shell=bash
# Tracy's headers for OpenGL, Vulkan, OpenCL and Lua, on real drivers and interpreters.

unset "${!TRACY_@}"

# `build SOURCE PACKAGES [FLAG...]` makes ./program, and checks that it compiles with the switch off too.
build() {
    local command=(g++ -std=c++11 -Wall -Wextra -Wshadow -Wpedantic -Wconversion -Werror "-I$SOURCE/include/zonetick-tracy"
        "$SOURCE/tests/tracy/$1" "${@:3}")
    local packages
    read -ra packages <<<"$(pkg-config --cflags --libs "$2")"
    "${command[@]}" -DTRACY_ENABLE "$BUILD"/libzonetick{-tracy,}.a "${packages[@]}" -pthread -o program
    "${command[@]}" -Wno-unused -Wno-unused-parameter "${packages[@]}" -o off
}

has_the_gpu_zones() {
    info t.ztk 'clean'
    stats t.ztk --of gpu --thread 'main queue' --by parent \
        'parents == {"null/frame": 4, "frame/clear": 4, "frame/pass 0": 2, "frame/pass 1": 2} and row("clear").function == "draw"'
    read_trace t.ztk events 8 name=frame >frames.json
    holds frames.json "all(.rows[]; .color == $((0xFF0000)))"
}

test_opengl_and_opengl_es() {
    for api in -UFOR_ES -DFOR_ES; do
        build opengl.cpp 'egl opengl' $api
        LIBGL_ALWAYS_SOFTWARE=1 record -- ./program
        has_the_gpu_zones
    done
}

test_vulkan_in_each_kind_of_context() {
    for table in -UTRACY_VK_USE_SYMBOL_TABLE -DTRACY_VK_USE_SYMBOL_TABLE; do
        build vulkan.cpp vulkan $table
        for kind in plain calibrated host; do
            record -- ./program $kind
            same "$(<out)" ''
            has_the_gpu_zones
            info t.ztk "any(.gpu_notes[]; .text | test(\"no calibrated\")) == (\"$kind\" == \"plain\")"
        done
    done
    record -- ./program many
    same "$(<out)" ''
    info t.ztk 'clean and .gpu_zones == 36000'
}

test_opencl_with_two_queues() {
    build opencl.cpp OpenCL
    record -- ./program
    info t.ztk 'clean'
    stats t.ztk --of gpu --thread 'main queue' 'counts == {fill: 4, "pass 0": 2, "pass 1": 2} and row("fill").function == "compute"'
    read_trace t.ztk events 8 name=fill >fills.json
    holds fills.json "all(.rows[]; .color == $((0xFF0000)))"
}

in_lua() {
    build lua.cpp "$1"
    record -- ./program marked.lua
    cmp out marked.lua
    info t.ztk 'clean'
    stats t.ztk --by parent 'parents == {"null/host": 1, "host/outer": 1, "outer/update": 2, "outer/renamed": 1,
        "null/in a coroutine": 1} and (row("update") | .file == "game.lua" and .line == 2)'
    stats t.ztk --by text 'counts(.text) | .["step 1"] == 1 and .["game.lua:9"] == 1'
    messages t.ztk '[.rows[].text] == ["hello"]'
    stats t.ztk --of spans 'counts == {level: 1}'

    exits 0 ./off marked.lua
    same "$(grep -o 'tracy\.[A-Za-z]*' out)" tracy.SectionEnter
    same "$(wc -l <out)" "$(wc -l <marked.lua)"

    for hook in hook chained; do
        record -- ./program plain.lua $hook
        info t.ztk 'clean'
        stats t.ztk --by parent 'parents["outer/inner"] >= 3 and ([.rows[] | select(.name == "inner").count] | add) == 6'
    done
}

test_lua_in_each_version() {
    cat >marked.lua <<-'END'
		local function update(step)
		    tracy.ZoneBegin()
		    tracy.ZoneText("step " .. step)
		    tracy.ZoneEnd()
		end
		local section = tracy.SectionEnter("level")
		tracy.ZoneBeginN("outer")
		update(1) update(2)
		tracy.ZoneBeginNS("first name", 4)
		tracy.ZoneName("renamed")
		tracy.Message("hello")
		tracy.ZoneEnd()
		local resume = coroutine.wrap(function()
		    tracy.ZoneBeginS(2)
		    coroutine.yield()
		    tracy.ZoneName("in a coroutine")
		    tracy.ZoneEnd()
		end)
		resume()
		tracy.ZoneEnd()
		resume()
		tracy.SectionLeave(section)
	END
    cat >plain.lua <<-'END'
		local function inner(...) return 1 end
		local function outer() for _ = 1, 3 do inner() end end
		local function tail() return outer() end
		outer() tail()
	END
    for lua in lua5.1 lua5.3 lua5.4 luajit; do
        in_lua $lua
    done
}
