/* Prints viewer/src/declared.ts, the page's constants and the types of its tables, from their declarations in C. */
#include "query/explain/explain.h"
#include "query/replay/replayed.h"
#include "query/reports/critical_path.h"
#include "query/scan/events.h"
#include "query/timeline/marks.h"
#include "report/registry.h"

#include <stdio.h>

#define CONSTANT(name) printf("export const %s = %d;\n", #name, name)

typedef struct {
    const char *name;
    int value;
} member;

static void print_enum(const char *name, const member *members)
{
    printf("export const enum %s {", name);
    for (const member *m = members; m->name; m++)
        printf("%s %s = %d", m == members ? "" : ",", m->name, m->value);
    printf(" }\n");
}

#define ENUM(name, ...) print_enum(name, (member[]){__VA_ARGS__, {0}})

static void print_constants(void)
{
    CONSTANT(TRACK_THREAD), CONSTANT(TRACK_FRAMES), CONSTANT(TRACK_PROCESS), CONSTANT(TRACK_FIBER);
    CONSTANT(TRACK_GPU), CONSTANT(TRACK_LANE), CONSTANT(TRACK_SYSTEM), CONSTANT(TRACK_LIMIT);
    CONSTANT(SITE_FRAME), CONSTANT(SITE_GPU), CONSTANT(SITE_GPU_NOTE), CONSTANT(SITE_WAIT), CONSTANT(PLOT_UNIT_MASK),
        CONSTANT(PLOT_STEPPED);
    ENUM("Unit", {"Bytes", UNIT_BYTES}, {"Percent", UNIT_PERCENT}, {"Nanoseconds", UNIT_NANOSECONDS});
    ENUM("ZoneEnding", {"Finished", EVENT_END}, {"Pause", EVENT_END_SUSPENSION}, {"Twice", EVENT_END_TWICE},
         {"Unfinished", EVENT_END_UNFINISHED}, {"Skipped", EVENT_END_SKIPPED}, {"Lost", EVENT_END_LOST},
         {"Unreliable", EVENT_END_UNRELIABLE});
    ENUM("ProcessEnding", {"Unknown", ENDING_UNKNOWN}, {"Running", ENDING_RUNNING}, {"Exited", ENDING_EXITED},
         {"Signalled", ENDING_SIGNALLED}, {"Exec", ENDING_EXEC});
    ENUM("Replayed", {"Lock", REPLAYED_LOCK}, {"Spans", REPLAYED_SPANS}, {"Memory", REPLAYED_MEMORY},
         {"Schedule", REPLAYED_SCHEDULE}, {"Samples", REPLAYED_SAMPLES});
    ENUM("Doing", {"Held", LOCK_HELD}, {"Shared", LOCK_HELD_SHARED}, {"Blocking", LOCK_BLOCKING},
         {"Waiting", LOCK_WAITING}, {"Running", CORE_RUNNING}, {"Preempted", CORE_PREEMPTED},
         {"Blocked", CORE_BLOCKED});
    ENUM("Step", {"Zone", STEP_IN_ZONE}, {"OwnTime", STEP_OWN_TIME}, {"LockWait", STEP_LOCK_WAIT},
         {"Stall", STEP_STALL}, {"Others", STEP_OTHERS});
    ENUM("PathState", {"Unknown", PATH_UNKNOWN}, {"Work", PATH_WORK}, {"InCall", PATH_IN_CALL},
         {"AtLock", PATH_AT_LOCK});
    ENUM("MarkKind", {"Plot", MARK_PLOT}, {"Message", MARK_MESSAGE}, {"Stall", MARK_STALL}, {"Gap", MARK_GAP},
         {"Tracepoint", MARK_TRACEPOINT}, {"Sample", MARK_SAMPLE}, {"Crash", MARK_CRASH});
    ENUM("CellKind", {"Site", CELL_SITE}, {"Place", CELL_PLACE}, {"Stack", CELL_STACK}, {"Bars", CELL_BARS},
         {"Figure", CELL_FIGURE}, {"Count", CELL_COUNT}, {"Size", CELL_SIZE}, {"Duration", CELL_DURATION},
         {"Time", CELL_TIME}, {"FineDuration", CELL_FINE_DURATION}, {"Real", CELL_REAL}, {"Percent", CELL_PERCENT});
    printf("export const SEVERITIES = [");
    for (uint64_t style = SEVERITY_INFO; style <= SEVERITY_FATAL; style++)
        printf("%s\"%s\"", style ? ", " : "", severity_name(&(site_record){.color = style << SITE_STYLE_SHIFT}));
    printf("];\nexport type OmissionKind =");
    for (omission_kind kind = 0; kind < OMISSION_KINDS; kind++)
        printf("%s \"%s\"", kind ? " |" : "", omission_name(kind));
    printf(";\n");
}

static void print_table(const table_kind *kind)
{
    printf("    %s: {", kind->key);
    for (const table_column *c = kind->columns; c < kind->columns + kind->column_count; c++) {
        const char *type = c->kind == CELL_FLAG                                ? "boolean"
                           : c->kind == CELL_BARS                              ? "null"
                           : kind_holds_text(c->kind) && c->kind != CELL_STACK ? "string"
                                                                               : "number";
        if (c->key)
            printf(" %s: %s%s;", c->key, type, c->flags & OPTIONAL ? " | null" : "");
    }
    printf(" };\n");
}

int main(void)
{
    printf("// Made from the declarations in C, and held equal to them by a test. To make it again:\n"
           "// build-dev/viewer/declarations >viewer/src/declared.ts\n");
    print_constants();
    printf("\n/** The rows of each report's tables, when they are not grouped. */\nexport interface ReportRows {\n");
    for (const report_kind *const *kind = report_kinds; kind < report_kinds + report_kind_count; kind++) {
        printf("  \"%s\": {\n", (*kind)->name);
        for (size_t i = 0; i < MOST_TABLES && (*kind)->tables[i]; i++)
            print_table((*kind)->tables[i]);
        printf("  };\n");
    }
    printf("}\n");
    return 0;
}
