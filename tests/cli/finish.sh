# shellcheck shell=bash
# doctor, the man pages and bash's completions.

test_doctor_tells_the_clock_that_a_recording_uses() {
    for clock in '' monotonic; do
        export ZONETICK_CLOCK=$clock
        record -- subject work 1
        report_holds doctor ".clock == $(zonetick info t.ztk --json | jq .clock) and .timer_resolution_ns > 0"
    done
    holds report.json '.clock == "monotonic"'
}

test_doctor_finds_the_client_in_a_program() {
    report_holds doctor subject '.client == "static" and .bits == 64 and (.program | endswith("/tests/subject"))'
    strip -o stripped "$BUILD/tests/subject"
    report_holds doctor ./stripped '.client == "static"'
    report_holds doctor subject_shared '.client == "library" and (.library | test("libzonetick.so"))'
    exits 1 zonetick doctor subject_off
    has out '-DZONETICK_ENABLE'

    echo '#!/bin/sh' >script
    exits 3 zonetick doctor ./script
    has err 'is not a Linux binary'
    exits 3 zonetick doctor ./nothing
    has err 'No such file'
}

test_doctor_names_a_library_that_the_loader_cannot_find() {
    skip_if_sanitized
    gcc -DZONETICK_ENABLE -I"$SOURCE/include" "$SOURCE"/tests/consumer/{main,library}.c -o program -L"$BUILD" -lzonetick
    # It may be installed on this machine, so the program is made to ask for a name that nothing has.
    sed -i 's/libzonetick\.so/libzonetock.so/' program
    exits 1 zonetick doctor ./program --json
    holds out '.client == "missing_library" and .library == "libzonetock.so.0"'
}

test_every_option_is_in_its_man_page() {
    mkdir pages
    exits 0 zonetick manual -o pages
    for command in $(zonetick --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p'); do
        has pages/zonetick.1 "zonetick\\-$command"
        for option in $(zonetick "$command" --help | sed -n '/^Options:/,/^$/s/^ \{2,6\}\(-., \)\?\(--[a-z-]*\).*/\2/p'); do
            [[ $option == --help ]] || has "pages/zonetick-$command.1" "${option//-/\\-}"
        done
    done
    zonetick manual stats | cmp - pages/zonetick-stats.1
    exits 2 zonetick manual nonsense
    exits 3 zonetick manual -o missing
}

# shellcheck disable=SC2034 # the function under test reads them
completed() {
    local COMP_WORDS=(zonetick "$@") COMP_CWORD=$# COMPREPLY=()
    _zonetick zonetick "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
    echo "${COMPREPLY[*]}"
}

test_bash_completes_commands_options_and_values() {
    # shellcheck source=/dev/null
    source <(zonetick completions bash)
    same "$(completed rec)" record
    same "$(completed help tri)" trim
    same "$(completed stats t.ztk --exa)" --exact
    same "$(completed stats --of fra)" frames
    same "$(completed stats --of = fra)" frames
    same "$(completed stats --sort p9)" 'p90 p99'
    same "$(completed record --when-full '')" 'wait drop'
    same "$(completed record -- subject_sh)" subject_shared
    same "$(completed completions z)" zsh
    # Files are left to bash itself.
    same "$(completed stats t)" ''
    exits 2 zonetick completions csh
}
