# shellcheck shell=bash
# Sizes, times, rates and rules, wherever they are typed.

test_a_size_means_the_same_in_an_option_and_a_variable() {
    for size in 32mb '32 MB' 0.03125GiB 3.2e7; do
        record --pool-size "$size" -- subject work 1
        ZONETICK_OUTPUT=own.ztk ZONETICK_POOL_SIZE=$size ZONETICK_CONNECT_TIMEOUT='1 min' exits 0 subject work 1
        lacks err 'not recording'
        info own.ztk '.zones > 0'
        rm own.ztk
    done
    exits 2 zonetick record --pool-size 1,5M -- subject work 1
    has err 'a comma is ambiguous'
    ZONETICK_OUTPUT=own.ztk ZONETICK_POOL_SIZE=1,5M exits 0 subject work 1
    has err 'a comma is ambiguous'
}

test_times_and_rates() {
    echo '[{"ph":"X","name":"a","ts":0,"dur":1}, {"ph":"X","name":"b","ts":89e6,"dur":1}, {"ph":"X","name":"c","ts":91e6,"dur":1}]' >t.json
    for from in 2S '2 sec' 2000MS; do
        stats t.json --from "$from" --to 1m30s 'counts == {b: 1}'
    done
    exits 2 zonetick stats t.json --from 1,5s
    has err 'a comma is ambiguous'
    # The rate is taken, and then the next option is refused.
    exits 2 zonetick record --sample=1kHz --when-full never true
    has err 'when-full "never"'
    exits 2 zonetick record --sample=1000kHz true
    has err 'samples a second'
}

test_a_rule_to_save_by_fires_or_is_refused() {
    for rule in 'work>=1ns' 'work:max>0' ' "work" ≥ 1 NS'; do
        rm -f t.*.ztk
        record --keep 1M --save-if "$rule" -- subject work 1000
        lacks err 'no zone'
        info t.1.ztk '.note | contains("work")'
    done
    while IFS='|' read -r rule cause; do
        exits 2 zonetick record --keep 1M --save-if "$rule" true
        has err "$cause"
    done <<-'END'
		work:p99>1ms|max is the only statistic
		work<1ms|longer than a limit
		work>1,5ms|a comma is ambiguous
		>1ms|no name
	END
}

test_a_word_in_a_variable_may_be_in_any_case_and_a_wrong_one_is_refused() {
    ZONETICK_OUTPUT=t.ztk ZONETICK_WHEN_FULL=Wait ZONETICK_POOL_SIZE=8K ZONETICK_CLOCK=Monotonic subject work 20000
    info t.ztk 'clean and .zones == 20000 and .clock == "monotonic"'
    ZONETICK_OUTPUT=wrong.ztk ZONETICK_CLOCK=tsc exits 0 subject work 1
    has err 'ZONETICK_CLOCK "tsc" is neither counter nor monotonic'
}
