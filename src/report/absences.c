#include "report/absences.h"

#include "query/scan/absences.h"
#include "report/registry.h"

/* Of one cause. More would bury the rows that were asked for, so people get only their number. */
enum { ABSENCES_FOR_PEOPLE = 10 };

const table_kind absences_table = {"not_recorded", "Ran, but not recorded",
                                   COLUMNS({"name", "Zone", CELL_SITE, BARE_NAME | FILTERED}, SOURCE_COLUMNS,
                                           {"cause", "Why", CELL_TEXT, 0}, {"from_ns", "From", CELL_TIME, OPTIONAL},
                                           PLACE_COLUMN("Where"), QUALIFIED_COLUMN)};

void report_absences(report *r, const trace *from, uint64_t to_ns, table_view view)
{
    const catalog *c = &from->catalog;
    absence_list list = list_absences(c, to_ns);
    bytes patterns = {0};
    format_patterns(&patterns, c);
    view.sort = "name";
    size_t count[2] = {0};
    vec_each (const absence, each, &list)
        count[each->culled]++;
    size_t most = report_is_for_people(r) && view.filter.size == 0 ? ABSENCES_FOR_PEOPLE : SIZE_MAX;
    view.limited &= most == SIZE_MAX;
    if ((count[0] > 0 && count[0] <= most) || (count[1] > 0 && count[1] <= most)) {
        table *t = table_open(r, c, &absences_table, view);
        vec_each (const absence, each, &list) {
            if (count[each->culled] > most)
                continue;
            const site_record *site = catalog_site(c, each->site);
            table_add(t, (cell[]){site_cell(c, each->site), SOURCE_CELLS(site),
                                  WORD_CELL(each->culled ? "culled" : "skipped"),
                                  each->culled ? TIME_CELL(relative_time(from, max_u64(each->from_ns, from->start_ns)))
                                               : ABSENT_CELL(""),
                                  PLACE_OF(site), TEXT_CELL(qualified_name(site))});
        }
        table_close(t);
    }
    if (count[0] > most || count[1] > most)
        report_note(r, "Many zones ran and were not recorded; --json lists them all as not_recorded.");
    if (patterns.size > 0) {
        report_field(r, "recorded_with", NULL, TEXT_CELL(bytes_text(&patterns)));
        report_note(r, "It was recorded with %s.", bytes_c_string(&patterns));
    }
    ztk_bytes_free(&patterns);
    vec_free(&list);
}
