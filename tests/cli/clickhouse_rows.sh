# shellcheck shell=bash
# The export for ClickHouse, as far as it can be checked without a server.

rows() {
    zonetick export "$@" --format clickhouse -o - 2>/dev/null
}

test_every_row_has_the_columns_of_the_schema() {
    record -- every_kind 10
    rows t.ztk --label $'a\tb=c\nd' >all
    sed -nE '/^\($/,/^\)$/ { s/^    (\w+) Nested.*/\1.key\n\1.value/p; s/^    (\w+) .*/\1/p }' \
        "$SOURCE/src/convert/export/clickhouse.sql" | paste -s >columns
    same "$(head -n 1 all)" "$(<columns)"
    same "$(LC_ALL=C awk -F'\t' '{ print NF }' all | sort -u)" "$(wc -w <columns)"
    same "$(cut -f7 all | sort | uniq -c | xargs)" '1 frame 1 kind 2 lock 2 memory 1 message 4 plot 1 span 1 trace 12 zone'
}

test_a_recording_keeps_its_id_and_no_other_has_it() {
    record -- every_kind 10
    zonetick trim t.ztk --from 1ns -o trimmed.ztk 2>/dev/null
    mv t.ztk first.ztk
    record -- every_kind 10
    for trace in first trimmed t; do
        rows $trace.ztk | tail -n 1 | cut -f1
    done >ids
    same "$(uniq -c ids | awk '{ print $1 }' | xargs)" '2 1'
}

test_wrong_labels_are_refused() {
    for label in version =1; do
        exits 2 zonetick export t.ztk --format clickhouse -o - --label $label
        has err 'is not KEY=VALUE'
    done
    exits 2 zonetick export t.ztk --format clickhouse -o - --label a=1 --label a=2
    has err 'given twice'
}

test_a_failed_write_is_an_error() {
    record -- every_kind 5000
    exits 3 zonetick export t.ztk --format clickhouse -o /dev/full
}
