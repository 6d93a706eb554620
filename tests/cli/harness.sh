# shellcheck shell=bash disable=SC2016 # the tests' bodies are expanded where they run
# The helpers of lib.sh and run.sh can fail.

# gives STATUS BODY runs a test of that body through a copy of run.sh.
gives() {
    mkdir -p tests/cli
    cp "$SOURCE"/tests/cli/{run,lib}.sh tests/cli
    cp "$SOURCE/tests/allowed_skips" tests
    echo "test_it() { $2; }" >tests/cli/probe.sh
    exits "$1" tests/cli/run.sh probe it
}

test_holds_needs_json_a_result_and_rows() {
    local rows='echo "{\"rows\": [1, 2], \"none\": []}" >f'
    gives 0 "$rows; holds f 'all(.rows[]; . > 0) and (.rows | all(. < 3)) and (any(.none[]; true) | not)'"
    gives 1 ': >f; holds f true'
    gives 1 'holds missing true'
    gives 1 'echo "{} {" >f; holds f true'
    gives 1 'echo "1 2" >f; holds f ". == 2"'
    for untrue in .absent '.none[]' '.rows[] == 2' 'all(.rows[]; . > 1)' 'all(.none[]; true)' '.none | all(true)' \
        '.none | all' 'all(.none[]; true) | not'; do
        gives 1 "$rows; holds f '$untrue'"
    done
}

test_looking_for_text_needs_a_file_and_a_text() {
    gives 0 'echo a >f; has f a; lacks f b; never_prints b cat f'
    gives 1 'echo a >f; lacks f a'
    gives 1 'echo a >f; has f ""'
    gives 1 'lacks missing a'
    gives 1 'never_prints a echo a'
    gives 1 'never_prints a cat missing'
}

test_a_failure_in_a_subshell_fails_the_test() {
    gives 1 'same "$(fail why)" ""'
}

test_only_listed_skips_pass_the_gate() {
    ONLY_ALLOWED_SKIPS='' gives 77 'skip ipv6 why'
    export ONLY_ALLOWED_SKIPS=1
    SANITIZER=thread gives 77 skip_if_sanitized
    SANITIZER=thread gives 0 'skip_if_sanitized address'
    gives 1 'skip ipv6 why'
    gives 1 'exit 77'
}
