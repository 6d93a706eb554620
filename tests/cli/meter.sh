# shellcheck shell=bash
# The phase meter. The scenes check the getters themselves.

# Expects whole lines in `out`, with runs of spaces as one.
lines() {
    tr -s ' ' <out | sed 's/^ //' >squeezed
    while read -r line; do
        grep -qxF -- "$line" squeezed || fail "no line \"$line\": $(cat out)"
    done
}

the_known_report() {
    lines <<-'END'
		meter serve: 13 calls, total 100000000 ns, mean 7692308 ns, max 30000000 ns
		parse 13 18000000 ns 1384615 ns 5000000 ns 18.0% 0 0
		query 26 42000000 ns 1615385 ns 8000000 ns 42.0% 0 1
		render 13 0 ns 0 ns 0 ns 0.0% 13 0
		unused never ran
		accounted=60000000 ns of 100000000 ns (60.0%)
		UNEXPLAINED 40000000 ns (40.0%)
		tail: 3 calls at or above 10000000 ns took 60000000 ns (60.0%)
		query took more than half of 1
		2 had no such phase
	END
    grep -qE '^control: [1-9][0-9]* ns' out || fail "no control: $(cat out)"
    lacks out DEFECT
}

test_once_enabled_it_reports_with_no_recorder() {
    exits 0 counting meter enabled
    the_known_report
}

test_it_is_idle_until_it_is_enabled() {
    exits 0 counting meter
    has out 'meter serve: never ran'
    has out 'ZTK_METERS_ENABLE(1)'
    lacks out 'accounted'
}

test_it_runs_during_a_recording_and_its_brackets_are_zones() {
    ZONETICK_CLOCK=monotonic record -- counting meter
    the_known_report
    stats t.ztk --by parent 'parents == {"null/serve": 13, "serve/parse": 13, "serve/query": 26, "serve/render": 13}'
}

test_defects_are_reported_and_not_summed() {
    exits 0 counting meter_defects
    lines <<-'END'
		meter serve: 2 calls, total 5000000 ns, mean 2500000 ns, max 4000000 ns
		query (2 not summed)
		accounted=2000000 ns of 5000000 ns (40.0%)
		DEFECT: phases nested in another phase: 1, not summed
		DEFECT: phases that overlap another phase: 1, not summed
		DEFECT: phases outside any call: 1, not summed
		DEFECT: calls nested in another call: 1, not summed
		DEFECT: calls without a sound end: 1, not summed
		DEFECT: phases without a sound end inside their call: 1, not summed
	END
}

test_impossible_intervals_are_dropped_and_counted() {
    exits 0 counting meter_impossible
    lines <<-'END'
		accounted=1000000 ns of 4000000 ns (25.0%)
		tail: 1 call at or above 3000000 ns took 3000000 ns (75.0%)
		dropped as impossible: 2 negative, 1 above 50000000 ns
	END
}

test_the_control_warns_of_a_clock_that_stands_still() {
    exits 0 counting meter_with_a_stopped_clock
    has out 'WARNING: the control reads zero'
    has out 'timer resolution n/a'
    has out 'accounted=0 ns of 0 ns (n/a)'
}

test_threads_share_a_meter() {
    exits 0 counting meter_threads
}

test_files_share_a_meter_and_meters_nest() {
    exits 0 counting meter_in_two_files
    grep -qE '^  in_cpp +1 ' out || fail "$(cat out)"
    lacks out DEFECT
}

test_phases_may_come_from_macros_and_files_that_disagree_are_a_defect() {
    skip_if_sanitized
    cat >a.c <<-'END'
		#include <zonetick.h>
		#include <stdio.h>
		#define LAST save
		#define PHASES load, work, LAST
		ZTK_METER(m, PHASES);
		void elsewhere(void);
		int main(void) {
		    ZTK_METERS_ENABLE(1);
		    { ZTK_METER_CALL(m); elsewhere(); ZTK_METER_PHASE(m, LAST); }
		    ZTK_METER_REPORT(m, stdout);
		}
	END
    echo '#include <zonetick.h>
        ZTK_METER(m, loader, wor, other, more);
        void elsewhere(void) { { ZTK_METER_PHASE(m, loader); } { ZTK_METER_PHASE(m, wor); } ZTK_METER_PHASE(m, more); }' >b.c
    gcc -DZONETICK_ENABLE "-I$SOURCE/include" a.c b.c "$BUILD/libzonetick.a" -pthread -o a
    exits 0 ./a
    grep -qE '^  save +1 ' out || fail "$(cat out)"
    lines <<-'END'
		load never ran
		work never ran
		DEFECT: phases from a file that declares this meter differently: 3, not summed
	END
}

# Builds the C in a page of the manual as ./snippet.
build_snippet() {
    # shellcheck disable=SC2016 # the backticks are Markdown's
    sed -n '/^```c$/,/^```$/{/```/!p}' "$SOURCE/docs/$1.md" >snippet.c
    gcc -Wall -Wextra -Werror -DZONETICK_ENABLE "-I$SOURCE/include" snippet.c "$BUILD/libzonetick.a" -pthread -o snippet
}

test_the_manuals_programs_run() {
    skip_if_sanitized
    build_snippet meter
    exits 0 ./snippet
    has out 'meter serve: 10 calls'
    has out 'The longest query took'
    build_snippet counters
    exits 0 zonetick check --counter cache_hit --counter 'cache_miss==0' -- ./snippet
    has out '10 hits'
}
