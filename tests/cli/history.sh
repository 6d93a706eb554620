# shellcheck shell=bash
# zonetick history, of 30 summaries. `save` steps up at run 12, `load` creeps by 1% a run, `draw` is steady but for two
# unlucky runs, and a counter doubles at run 20.

make_runs() {
    local run noise=(0 9 3 12 6 1 10)
    for ((run = 10; run < 40; run++)); do
        play t.ztk "(save $((run < 22 ? 1000 : 1300)) ${noise[run % 7]} ) (load $((900 + 10 * run)) ${noise[run * 3 % 7]} )
            (<draw> $((run == 15 || run == 17 ? 3000 : 1000)) ${noise[run * 5 % 7]} +$((run < 30 ? 5 : 10)) )" --label "commit=c$((run - 10))"
        exits 0 zonetick export t.ztk --format summary -o $run.json
    done
}

test_it_names_the_run_of_a_step_and_finds_a_creep() {
    make_runs
    report_holds history [1-4]?.json '([.rows[] | select(.kind != "run") | {key: .name, value: .trend}] | from_entries)
        == {save: "step", load: "creep", "<draw>": "steady", cache_miss: "step", cache_hit: "steady"}
        and ([.changes[] | select(.kind == "step" and .name[:1] != "(") | [.name, .run, .file]] | sort) == [["cache_miss", 20, "30.json"], ["save", 12, "22.json"]]
        and (row("load").change_percent - 29 | fabs) < 2 and .runs[12].labels.commit == "c12" and (.figures[0] | length) == 30'
    exits 0 zonetick history [1-4]?.json
    has out c12
    # No one step of it is large enough for diff.
    exits 0 zonetick diff 38.json --vs 39.json --fail-above 10
    exits 1 zonetick history [1-4]?.json --name load --fail-above 10
    exits 0 zonetick history [1-4]?.json --name '<draw>' --fail-above 10
    exits 0 zonetick history [1-4]?.json --html
    has out '<svg'
    has out ';draw'
    lacks out '<draw>'
}

test_it_says_what_it_cannot_tell() {
    make_runs
    exits 3 zonetick history 1[012].json --fail-above 10
    has out 'A trend takes 4 runs'
    exits 3 zonetick history [1-4]?.json missing.json
    exits 3 zonetick history [1-4]?.json --name nothing
    jq '.processor = "another"' 39.json >40.json
    exits 0 zonetick history [1-4]?.json
    has out 'the processor changed'
    head -c -1 t.ztk >cut.ztk
    exits 3 zonetick history 1?.json cut.ztk --fail-above 50
    has out 'the last run is left out'
}

test_its_gate_wants_a_lasting_change_and_sees_one_under_a_new_name() {
    for run in 1 2 3 4 5 6 7 8 9; do
        play $run.ztk "$( ((run < 7)) && echo '(old 1000' || echo '(new 5000') $((run % 3)) ) (steady $((run == 6 ? 900 : 500)) )"
    done
    exits 0 zonetick history [1-6].ztk --fail-above 10
    has out 'must stay there for 3 runs'
    exits 1 zonetick history [1-9].ztk --fail-above 10 --json
    holds out '[.rows[] | select(.regression).name] == ["(all zones)"]'
}
