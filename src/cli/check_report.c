#include "cli/check_report.h"

#include "base/markup.h"
#include "base/units.h"
#include "platform/os.h"

static void report_failures_first(report *r, const check_result *result, const char *verdict)
{
    enum { MOST_SHOWN = 5 };
    uint32_t shown = 0;
    report_headline(r, verdict);
    vec_each (const check_outcome, each, &result->outcomes) {
        if (each->failure && shown++ < MOST_SHOWN)
            report_point(r, each->message);
    }
    report_fold(r, "All checks");
}

void report_outcomes(const check_result *result, report_format format)
{
    static const column layout[] = {
        {"passed", NULL}, {NULL, "Result"}, {"check", "Check"}, {"failure", NULL}, {"message", "Why"}};
    report r;
    report_begin(&r, format);
    report_field(&r, "passed", NULL, FLAG_CELL(result->failures == 0));
    report_field(&r, "failures", NULL, COUNT_CELL(result->failures));
    uint32_t count = result->outcomes.count;
    error verdict;
    if (result->failures > 0)
        fail(&verdict, "FAILED: %s of %s check%s.", format_count(result->failures).chars, format_count(count).chars,
             plural(count));
    else
        fail(&verdict, "Passed: all %s checks.", format_count(count).chars);
    if (format == REPORT_MARKDOWN)
        report_failures_first(&r, result, verdict.message);
    report_table(&r, "rows", NULL, layout, COUNT_OF(layout));
    vec_each (const check_outcome, each, &result->outcomes) {
        report_row(&r, (cell[]){FLAG_CELL(!each->failure), WORD_CELL(each->failure ? "FAILED" : "ok"),
                                TEXT_CELL(each->subject), each->failure ? WORD_CELL(each->failure) : NO_CELL,
                                TEXT_CELL(each->message)});
    }
    report_table_end(&r);
    r.omitted = result->omitted;
    state_omissions(&r, 0);
    if (format == REPORT_MARKDOWN)
        report_fold_end(&r);
    else
        report_note(&r, "%s", verdict.message);
    report_end(&r);
}

static void add_case(bytes *out, const check_outcome *outcome)
{
    bytes_printf(out, "    <testcase classname=\"zonetick.check\" name=\"");
    escape_xml(out, outcome->subject);
    if (outcome->failure) {
        bytes_printf(out, "\"><failure type=\"%s\" message=\"", outcome->failure);
        escape_xml(out, outcome->message);
    }
    bytes_printf(out, outcome->failure ? "\">" : "\"><system-out>");
    escape_xml(out, outcome->message);
    bytes_printf(out, "</%s></testcase>\n", outcome->failure ? "failure" : "system-out");
}

bool write_junit(const check_result *result, output_file *file, error *e)
{
    bytes out = {0};
    bytes_printf(&out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    for (int inner = 0; inner < 2; inner++)
        bytes_printf(&out, "%s name=\"zonetick check\" tests=\"%u\" failures=\"%u\" errors=\"0\">\n",
                     inner ? "  <testsuite" : "<testsuites", result->outcomes.count, result->failures);
    vec_each (const check_outcome, each, &result->outcomes)
        add_case(&out, each);
    bytes_printf(&out, "  </testsuite>\n</testsuites>\n");
    int code = ztk_os_write_all(file->fd, out.data, out.size);
    ztk_bytes_free(&out);
    return code == 0 ? output_commit(file, e) : output_failed(file, code, e);
}
