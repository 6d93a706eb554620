# shellcheck shell=bash
# Wrong instrumentation. The recording goes on, later zones have the right parents, and `info` names the line.

problem_at() {
    info t.ztk "any(.problems[]; .kind == \"$1\" and .count == $2 and (.file | endswith(\"scenes_mistakes.c\"))
        and .line == $(line_of scenes_mistakes.c "$3") and (.hint | length > 0))"
}

skipped_end() {
    exits 0 recorded subject longjmp_inside_zone
    problem_at missing_end 1 '"jumped over"'
    info t.ztk '.complete and .unfinished_zones == 0 and .flagged_zones == 1 and (.problems | length == 1)'
    stats t.ztk --by parent 'parents | .["outer/later"] == 1 and .["null/after"] == 1 and .["null/outer"] == 1'
    stats t.ztk '(counts | has("jumped over") | not) and .left_out[0].name == "jumped over"'
    quietly zonetick sql t.ztk --json "select id from zones where state = 'flagged'"
    holds quietly.log '.flagged_zones > 0 and (.rows | length) == .flagged_zones'
}

test_a_skipped_end_is_flagged() {
    both_ways skipped_end
    exits 0 zonetick info record/t.ztk
    has out "scenes_mistakes.c:$(line_of scenes_mistakes.c '"jumped over"')"
}

test_skipped_ends_do_not_pile_up_where_no_zone_encloses_them() {
    skip_if_sanitized address
    record -- subject longjmp_in_a_loop
    problem_at missing_end 20000 '"request"'
    stats t.ztk --by parent 'parents == {"null/later": 20000} and .unfinished_zones == 0'
}

test_skipped_ends_are_seen_among_zones_of_one_site() {
    record -- subject longjmp_in_recursion
    problem_at missing_end 3 '"recursive"'
    stats t.ztk --by parent 'parents == {"null/recursive": 1, "recursive/recursive": 1, "null/later": 1}'
}

ended_twice() {
    exits 0 recorded subject end_twice
    problem_at ended_twice 1 '"ended twice"'
    stats t.ztk --by parent 'parents == {"null/outer": 1, "outer/ended twice": 2, "ended twice/work": 6, "outer/later": 1}
        and .flagged_zones == 1'
}

test_a_second_end_is_flagged() { both_ways ended_twice; }

test_ends_out_of_turn_are_flagged() {
    record -- subject end_out_of_turn
    problem_at missing_end 1 '"second"'
    problem_at end_without_begin 1 '"second"'
    stats t.ztk --by parent 'parents == {"null/outer": 1, "outer/first": 1, "outer/later": 1}'
}

test_an_end_on_another_thread_is_flagged() {
    record -- subject end_on_another_thread
    problem_at end_without_begin 1 '"travelling"'
    stats t.ztk --by parent 'parents == {"null/outer": 1, "null/own": 1, "own/later": 1}'
}

many_names() {
    exits 0 recorded subject many_names 100000
    info t.ztk 'clean and .zones == 100000'
    zonetick stats t.ztk --csv 2>/dev/null | cut -d, -f1,5 | sort -u >rows
    same "$(grep -c '^"name-[0-9]*",1$' rows)" 100000
}

test_100000_run_time_names_are_all_in_the_statistics() { both_ways many_names; }

test_names_past_the_limit_share_a_row() {
    record -- subject many_names 263000
    info t.ztk '.zones == 263000 and kinds == {too_many_names: 856}'
    stats t.ztk --name 'too many' 'counts == {"(too many names)": 856}'
}

bad_text() {
    exits 0 recorded subject bad_text
    info t.ztk '.complete and kinds == {text_cut: 3, null_text: 2, invalid_utf8: 1, outside_zone: 1}'
    problem_at text_cut 1 'ZTK_TEXT(huge'
    problem_at outside_zone 1 'no zone is open'
    messages t.ztk '[.rows[].text] == [(range(2) | "x" + "é" * 1999 + "[cut]"), "(null)", "\ufffd\ufffd"]'
    stats t.ztk --by parent 'parents == {"null/(null)": 1, "(null)/later": 1}'
    exits 0 zonetick export t.ztk --format chrome -o t.json
    holds t.json '.traceEvents[] | select(.name == "(null)" and .ph == "X").args.text | endswith("é[cut]")'
}

test_huge_null_and_invalid_text_is_marked() { both_ways bad_text; }

test_a_skipped_end_is_seen_from_a_deeper_frame() {
    skip_if_sanitized address
    record -- subject longjmp_then_deeper
    problem_at missing_end 1 '"request"'
    stats t.ztk --by parent 'parents == {"null/later": 1}'
}

test_a_skipped_end_that_is_seen_late_is_nobodys_parent() {
    record -- subject skip_seen_late
    problem_at missing_end 1 '"left open"'
    stats t.ztk --by parent 'parents == {"null/outer": 1, "outer/work": 100000}'
}

test_a_zone_whose_end_is_found_skipped_late_is_no_parent_of_an_allocation() {
    record -- subject skip_seen_late
    report_holds sql t.ztk 'SELECT zone FROM plots UNION ALL SELECT zone FROM allocations' '[.rows[].zone] == ["outer", "outer"]'
    stats t.ztk --of memory --by zone '[.rows[].parent] == ["outer"]'
}
