#include "cli/history_page.h"

#include "base/markup.h"
#include "cli/diff_report.h"

enum { MOST_DOTS = 400 };
static const int WIDTH = 760, HEIGHT = 170, LEFT = 80, RIGHT = 750, TOP = 10, BOTTOM = 145;

static const char head[] =
    "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" "
    "content=\"width=device-width\">\n"
    "<title>zonetick history</title><style>\n"
    ":root{color-scheme:light dark}body{font:15px system-ui,sans-serif;max-width:800px;margin:2em auto;padding:0 1em}\n"
    "h2{font-size:1.05em;margin:1.8em 0 .2em;overflow-wrap:anywhere}h2 small{font-weight:400;opacity:.7}ul{margin:.2em "
    "0}\n"
    "svg{width:100%}text{font-size:12px;fill:currentColor;opacity:.7}.axis{stroke:currentColor;opacity:.2}\n"
    ".runs{fill:none;stroke:#3b82f6;opacity:.35}circle{fill:#3b82f6}.fit{fill:none;stroke:#f97316;stroke-width:2}\n"
    ".change{fill:#f97316;opacity:.15}\n</style></head><body>\n";

void format_series_name(bytes *out, const figure_series *series)
{
    if (series->kind == MEASURED_VALUE)
        bytes_printf(out, "%s/", series->site.function.data);
    bytes_add(out, qualified_name(&series->site));
    if (series->kind != MEASURED_ZONE && series->kind != MEASURED_FUNCTION && series->kind != MEASURED_RUN)
        bytes_printf(out, " (%s)", measured_kind_names[series->kind]);
}

static void format_figure(bytes *out, const history_view *view, const history_row *row, double value)
{
    format_for_people(out, figure_cell(row->series->kind, view->figure, value), bytes_add);
}

void format_history_change(bytes *out, const history_view *view, const history_row *row, const history_change *change)
{
    bytes_printf(out, "%s from ", change->is_creep ? "crept" : change->after > change->before ? "rose" : "fell");
    format_figure(out, view, row, change->before);
    bytes_add(out, text_of(" to "));
    format_figure(out, view, row, change->after);
    if (change->before > 0)
        bytes_printf(out, " (%+.1f%%)", percent_between(change->before, change->after));
    if (change->is_creep)
        bytes_printf(out, " between %s and", view->run_names[change->from_run].data);
    bytes_printf(out, "%s %s%s", change->is_creep ? "" : " at", view->run_names[change->to_run].data,
                 change->unconfirmed ? ", the last run, which may be chance" : "");
}

static double x_of(const history_view *view, uint32_t run)
{
    return LEFT + (RIGHT - LEFT) * (double)run / fmax(view->run_count - 1, 1);
}

/* Writes the words as text, and empties them. */
static void put_words(bytes *out, bytes *words, const char *after)
{
    escape_xml(out, bytes_text(words));
    bytes_add(out, text_of(after));
    words->size = 0;
}

/* The axis spans at least a fifth of the figure, so that a steady one looks steady. */
static void put_plot(bytes *out, const history_view *view, const history_row *row, bytes *words)
{
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    vec_each (const history_point, point, &row->points) {
        least = fmin(least, fmin(point->figure, point->fitted));
        most = fmax(most, fmax(point->figure, point->fitted));
    }
    double margin = fmax(fmax((most - least) / 10, (fabs(most) / 5 - (most - least)) / 2), 0.001);
    double low = least < 0 ? least - margin : fmax(least - margin, 0);
    double scale = (BOTTOM - TOP) / (most + margin - low);
    bytes_printf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\">", WIDTH, HEIGHT);
    vec_each (const history_change, change, &row->changes)
        bytes_printf(out, "<rect class=\"change\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>",
                     x_of(view, change->from_run), TOP, x_of(view, change->to_run) - x_of(view, change->from_run),
                     BOTTOM - TOP);
    for (int line = 0; line < 3; line++) {
        double y = TOP + line * (BOTTOM - TOP) / 2.0;
        bytes_printf(out, "<path class=\"axis\" d=\"M%d %.1fH%d\"/><text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">",
                     LEFT, y, RIGHT, LEFT - 8, y + 4);
        format_figure(words, view, row, low + (BOTTOM - y) / scale);
        put_words(out, words, "</text>");
    }
    for (uint32_t end = 0; end < 2; end++) {
        bytes_printf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">", end ? RIGHT : LEFT, HEIGHT - 5,
                     end ? "end" : "start");
        bytes_add(words, view->run_names[end ? view->run_count - 1 : 0]);
        put_words(out, words, "</text>");
    }
    for (int fitted = 0; fitted < 1 + !isnan(row->change_percent); fitted++) {
        bytes_printf(out, "\n<polyline class=\"%s\" points=\"", fitted ? "fit" : "runs");
        vec_each (const history_point, point, &row->points)
            bytes_printf(out, "%.1f,%.1f ", x_of(view, point->run),
                         BOTTOM - ((fitted ? point->fitted : point->figure) - low) * scale);
        bytes_add(out, text_of("\"/>"));
    }
    for (const history_point *point = row->points.items;
         row->points.count <= MOST_DOTS && point < row->points.items + row->points.count; point++) {
        bytes_printf(out, "\n<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\"><title>", x_of(view, point->run),
                     BOTTOM - (point->figure - low) * scale);
        bytes_printf(words, "%s: ", view->run_names[point->run].data);
        format_figure(words, view, row, point->figure);
        put_words(out, words, "</title></circle>");
    }
    bytes_add(out, text_of("</svg>\n"));
}

void format_history_page(bytes *out, const history_view *view)
{
    bytes words = {0};
    bytes_printf(out, "%s<h1>The %s of each zone, over %u runs</h1>\n", head, diff_figure_titles[view->figure],
                 view->run_count);
    for (uint32_t i = 0; i < view->note_count; i++) {
        bytes_add(out, text_of("<p>"));
        bytes_add(&words, view->notes[i]);
        put_words(out, &words, "</p>\n");
    }
    for (const history_row *row = view->rows->items; row && row < view->rows->items + view->shown; row++) {
        bytes_add(out, text_of("<h2>"));
        format_series_name(&words, row->series);
        put_words(out, &words, " <small>");
        bytes_printf(out, "%s</small></h2><ul>", row->trend);
        vec_each (const history_change, change, &row->changes) {
            bytes_add(out, text_of("<li>It "));
            format_history_change(&words, view, row, change);
            put_words(out, &words, ".</li>");
        }
        bytes_add(out, text_of("</ul>\n"));
        put_plot(out, view, row, &words);
    }
    if (view->shown < view->rows->count)
        bytes_printf(out, "<p>%s more not shown; --limit sets how many are.</p>\n",
                     format_count(view->rows->count - view->shown).chars);
    bytes_add(out, text_of("</body></html>\n"));
    ztk_bytes_free(&words);
}
