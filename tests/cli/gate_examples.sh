# shellcheck shell=bash
# The examples that teams and library authors copy.

copy_the_gate_example() {
    cmake --install "$BUILD" --prefix prefix >/dev/null
    export CMAKE_PREFIX_PATH=$PWD/prefix
    cp -r "$SOURCE/examples/gate" words
    cd words || fail 'no folder'
}

# Words then collide in the table.
plant_a_regression() {
    sed -i 's/word \* 2654435761U % SLOTS/word % 64/' words.c
}

test_the_script_fails_a_planted_regression_and_names_it() {
    copy_the_gate_example
    git init -q
    git add .
    git -c user.name=test -c user.email=test@example.invalid commit -qm base
    exits 3 ./gate.sh nowhere
    has out 'no commit nowhere'

    # Times are left out of what must pass, since this may be a busy machine.
    grep counter diff.rules >counts.rules
    RULES=counts.rules exits 0 ./gate.sh HEAD
    has out '**Passed'
    RULES=words.c RUNS=1 exits 3 ./gate.sh HEAD
    has out 'cannot read the rule'

    echo 'fail-above 1000000%' >diff.rules
    plant_a_regression
    RUNS=3 exits 1 ./gate.sh HEAD
    cmp out gate-results/report.md
    sed '/<details>/,$d' out >opening
    has opening '**FAILED'
    has opening probes
    info gate-results/new-3.ztk '.labels.commit | endswith("-dirty")'

    echo 'not C' >words.c
    exits 3 ./gate.sh HEAD
    has out 'the change does not build'
}

test_a_gate_is_a_ctest_test() {
    copy_the_gate_example
    echo 'counter probes <= +5%' >counts.rules
    echo 'zonetick_add_gate(words_counts RULES counts.rules BASELINE "a b.json" c.json RUNS 2 COMMAND words 200)' >>CMakeLists.txt
    build_project . build -DZONETICK_ENABLE=ON
    for name in 'a b' c; do
        record -- build/words 200
        exits 0 zonetick export t.ztk --format summary -o "$name.json"
    done
    exits 0 ctest --test-dir build
    has out '0 tests failed out of 2'
    plant_a_regression
    build_project . build
    exits 8 ctest --test-dir build --output-on-failure
    has out '2 tests failed out of 2'
    has out 'higher: REGRESSION'
}

test_two_libraries_fetch_one_zonetick_and_only_if_asked() {
    build_project "$SOURCE/examples/libraries" build
    same "$(find build -iname '*zonetick*')" ''
    exits 0 build/shop

    build_project "$SOURCE/examples/libraries" build -DSHARDS_PROFILE=ON
    record -- build/shop
    stats t.ztk 'counts == {"shards: add": 100}'

    build_project "$SOURCE/examples/libraries" build -DPIPE_PROFILE=ON
    record -- build/shop
    info t.ztk clean
    stats t.ztk 'counts(.qualified_name) == {"shards: add": 100, "Pipe::put": 100, "Pipe::take": 100}'
    stats t.ztk --of locks 'row("orders").holds >= 200 and row("odd keys").holds == 50 and row("even keys").holds == 50'
    stats t.ztk --of plots '[.rows[] | [.name, .max]] | sort == [["even keys", 50], ["odd keys", 50]]'
    cmake --install build --prefix prefix >/dev/null
    same "$(find prefix -type f)" prefix/bin/shop
}

test_a_subproject_that_is_switched_off_builds_and_installs_nothing() {
    cat >CMakeLists.txt <<-END
		cmake_minimum_required(VERSION 3.20)
		project(off C)
		add_subdirectory("$SOURCE" zonetick)
		add_executable(off "$SOURCE/examples/gate/words.c")
		target_link_libraries(off PRIVATE zonetick::zonetick)
		install(TARGETS off)
	END
    build_project . build
    same "$(find build -name '*.o' -printf '%f\n')" words.c.o
    cmake --install build --prefix prefix >/dev/null
    same "$(find prefix -type f)" prefix/bin/off
}
