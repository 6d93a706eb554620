# shellcheck shell=bash
# GPU zones on llvmpipe, lavapipe and PoCL.

export LIBGL_ALWAYS_SOFTWARE=1 GALLIUM_DRIVER=llvmpipe LP_NUM_THREADS=2 XDG_CACHE_HOME=$PWD/cache XDG_RUNTIME_DIR=$PWD

links() {
    gpu_links t.ztk >links.json
    holds links.json "def zones(name): map(select(.name == name)); def took: .end - .begin; $1"
}

# Each "work" lies in its "wall", and fills most of it. A busy machine can hold up the CPU's side of any one, so the
# second is asked only of the best.
agrees_with_the_wall() {
    info t.ztk 'clean and .gpu_zones == 6'
    links "[zones(\"wall\"), zones(\"work\")] | transpose
        | all((.[1] | took) <= 1.01 * (.[0] | took) and .[1].by == \"wall\")
        and any((.[1] | took) > 0.85 * (.[0] | took))
        and any(.[1].begin >= .[0].begin - ${1:-1e5} and .[1].end <= .[0].end + ${1:-1e5})"
}

test_opengl_zones_nest_in_order() {
    for api in gl es; do
        record -- on_opengl frames $api
        info t.ztk 'clean and .gpu_zones == 20 and [.gpu_queues[] | [.name, .tracks]] == [["queue", 1]]'
        stats t.ztk --of gpu --by parent 'parents == {"null/frame": 5, "frame/first": 5, "frame/second": 5, "frame/third": 5}'
        links '[.[] | select(.gpu)] | all(.by == "issue") and map(.name) == [range(5) | "first", "second", "third", "frame"]'
    done
}

test_opengl_agrees_with_the_wall() {
    for api in gl es; do
        record -- on_opengl timed $api
        agrees_with_the_wall
        info t.ztk '.gpu_queues[0].name | test("llvmpipe")'
    done
}

test_opengl_before_timers_were_in_its_core() {
    for version in 2.1 3.1; do
        MESA_GL_VERSION_OVERRIDE=$version record -- on_opengl frames gl
        info t.ztk 'clean and .gpu_zones == 20'
    done
    MESA_GLES_VERSION_OVERRIDE=2.0 record -- on_opengl frames es
    info t.ztk 'clean and .gpu_zones == 20'
}

test_opengl_without_timer_queries_is_noted() {
    export MESA_GL_VERSION_OVERRIDE=2.1 MESA_EXTENSION_OVERRIDE='-GL_ARB_timer_query -GL_EXT_disjoint_timer_query'
    for api in gl es; do
        record -- on_opengl frames $api
        info t.ztk 'clean and .zones == 5 and .gpu_zones == 0 and (.gpu_notes[0].text | test("no timer queries"))'
    done
    record -- on_opengl no_context
    info t.ztk 'clean and (.gpu_notes[0].text | test("No OpenGL context"))'
}

test_opengl_contexts_on_two_threads() {
    record -- on_opengl two_contexts
    info t.ztk 'clean and ([.gpu_queues[].name] | sort) == ["es", "gl"]'
    stats t.ztk --of gpu --by thread --name frame 'counts(.thread) == {gl: 3, es: 3}'
    links 'zones("frame") | group_by(.track) | map(map(.cpu_track) | unique) | (map(length) == [1, 1]) and .[0] != .[1]'
}

test_opengl_collects_without_waiting() {
    for api in gl es; do
        record -- on_opengl never_waits $api
        info t.ztk 'clean and .gpu_zones > 0'
    done
}

test_opengl_disjoint_readings_are_unreliable() {
    record -- on_opengl disjoint
    stats t.ztk --of gpu 'all(.rows[]; .count == 2) and [.left_out[].flagged] == [1, 1, 1, 1]'
    info t.ztk 'kinds == {gpu_unreliable: 4}'
}

test_opengl_drops_when_it_is_not_collected() {
    record -- on_opengl frames gl 8
    info t.ztk '.gpu_zones == 8 and .losses == [{cause: "gpu_queries_full", count: 24}] and .problems == []'
}

test_opengl_leaves_a_query_buffer_alone() {
    record -- on_opengl query_buffer
    info t.ztk 'clean and .gpu_zones == 4'
}

test_vulkan_records_from_several_threads() {
    for enabled in - c h chv chq; do
        record -- on_vulkan threads $enabled 128
        info t.ztk 'clean and .gpu_zones == 240 and .gpu_queues[0].tracks == 1'
        stats t.ztk --of gpu --by parent 'parents == {"null/part": 120, "part/fill": 120}'
        links 'zones("part") | all(.by == "record") and (map(.cpu_track) | unique | length) == 120'
    done
}

test_vulkan_agrees_with_the_wall() {
    record -- on_vulkan timed c
    agrees_with_the_wall
    info t.ztk '.gpu_notes == []'
    record -- on_vulkan timed -
    agrees_with_the_wall 2e7
    info t.ztk '.gpu_notes[0].text | test("no calibrated timestamps")'
}

test_vulkan_drops_when_its_pool_is_full() {
    record -- on_vulkan threads c 6
    info t.ztk '.lost_events > 0 and .gpu_zones > 6 and 2 * .gpu_zones + .lost_events == 480 and .problems == []'
}

test_vulkan_commands_that_are_never_submitted() {
    record -- on_vulkan never_submitted h
    info t.ztk '.gpu_zones == 0 and .unfinished_zones == 2'
}

test_vulkan_in_a_render_pass_with_two_views() {
    record -- on_vulkan two_views cv
    info t.ztk clean
    stats t.ztk --of gpu --by parent 'parents == {"null/around": 10, "around/inside": 10}'
}

test_vulkan_without_timestamps_is_noted() {
    record -- on_vulkan timed n
    info t.ztk 'clean and .zones == 6 and .gpu_zones == 0 and (.gpu_notes[0].text | test("has no timestamps"))'
}

test_vulkan_makes_do_with_a_smaller_pool() {
    record -- on_vulkan threads cs 4096
    info t.ztk 'clean and .gpu_zones == 240'
}

test_vulkan_resets_on_the_host_for_a_transfer_queue() {
    for enabled in th cth; do
        record -- on_vulkan timed $enabled
        info t.ztk 'clean and .gpu_zones == 6'
    done
    record -- on_vulkan timed t
    info t.ztk '.gpu_zones == 0 and (.gpu_notes[0].text | test("host_query_reset"))'
}

test_vulkan_is_being_validated() {
    exits 97 on_vulkan invalid
    has err VUID-vkCmdFillBuffer
    exits 0 on_vulkan threads c 64
}

test_opencl_zones_come_in_order() {
    record -- on_opencl batches 2
    info t.ztk 'clean and .gpu_queues[0].tracks == 1'
    links '[.[] | select(.gpu)] | all(.by == "issue" and .depth == 0) and map(.name) == [range(5) | "first", "second"]'
}

test_opencl_out_of_order() {
    record -- on_opencl batches 3
    info t.ztk 'clean'
    stats t.ztk --of gpu --by parent 'parents == {"null/first": 5, "null/second": 5}'
}

test_opencl_agrees_with_the_wall() {
    record -- on_opencl timed
    agrees_with_the_wall 1e6
}

test_opencl_collects_without_waiting() {
    record -- on_opencl held_up
    links 'zones("held up")[0].delay > 1.5e8'
    stats t.ztk --of gpu '[.left_out[] | [.name, .unfinished]] == [["refused", 1]]'
}

test_opencl_without_profiling_is_noted() {
    record -- on_opencl batches 0
    info t.ztk 'clean and .gpu_zones == 0 and (.gpu_notes[0].text | test("CL_QUEUE_PROFILING_ENABLE"))'
}
