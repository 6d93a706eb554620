# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# What tracing adds to a call in Python, beside what cProfile adds.

round_python() {
    local -x PYTHONPATH=$source_folder/build-bench/python
    local script=("$source_folder/bench/python_calls.py" $((zones / 8))) way added
    python3 "${script[@]}" >plain
    python3 -m cProfile -o profile "${script[@]}" >cprofile
    zonetick record -f -o trace --no-cull -- python3 -m zonetick "${script[@]}" >traced 2>said
    zonetick record -f -o trace -- python3 -m zonetick "${script[@]}" >culled 2>said
    zonetick record -f -o trace -- python3 "${script[@]}" >marked 2>said
    for way in traced:1 culled:1 marked:1 traced:3; do
        added="($(field "${way%:*}" "${way#*:}") - $(field plain "${way#*:}"))"
        sample "python.$way.ns" "$added"
        sample "python.$way" "$added / ($(field cprofile "${way#*:}") - $(field plain "${way#*:}"))"
    done
    sample python.with "$(field marked 2)"
    sample python.idle "$(field plain 2)"
}

rows_python() {
    row 'Python: a traced call' python.traced:1 'x cProf.' 1
    row 'Python: a traced coroutine, suspended once' python.traced:3 'x cProf.' 1
    row 'Python: a culled call' python.culled:1 'x cProf.'
    row 'Python: a call, when only marks are recorded' python.marked:1 'x cProf.'
    row 'Python: with zone(...), recorded' python.with ns
    row 'Python: with zone(...), not recorded' python.idle ns
}
