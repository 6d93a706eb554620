#include "table/report.h"

#include "cli/command.h"
#include "client/session/clock_choice.h"
#include "drain/timebase.h"
#include "record/perf/sampling.h"
#include "record/session/binary.h"

static void report_clock(report *r)
{
    clock_kind clock = choose_clock();
    double ns_per_tick = 1;
    if (clock == CLOCK_KIND_COUNTER) {
        timebase *base = NEW(timebase);
        ztk_timebase_sample(base);
        ztk_os_nap(MILLISECONDS(5));
        ns_per_tick = ztk_timebase_ns_per_tick(base);
        free(base);
    }
    uint32_t ticks = measure_resolution(clock);
    report_field(r, "clock", "Clock", WORD_CELL(clock == CLOCK_KIND_COUNTER ? "counter" : "monotonic"));
    report_field(r, "timer_resolution_ns", "Resolution", ticks ? FINE_DURATION_CELL(ticks * ns_per_tick) : NO_CELL);
}

static void report_sampling(report *r)
{
    error refusal;
    bool allowed = sampling_allowed(&refusal);
    report_field(r, "sampling", "Sampling allowed", FLAG_CELL(allowed));
    report_field(r, "sampling_refusal", allowed ? NULL : "Why not", allowed ? NO_CELL : WORD_CELL(refusal.message));
}

static void report_program(report *r, const binary_facts *facts)
{
    static const char *const presences[] = {"absent", "static", "library", "missing_library"};
    report_field(r, "program", "Program", TEXT_CELL(bytes_text(&facts->path)));
    report_field(r, "bits", "Bits", ID_CELL(facts->bits));
    report_field(r, "client", "Client", WORD_CELL(presences[facts->presence]));
    report_field(r, "library", facts->library.size ? "Library" : NULL,
                 facts->library.size ? TEXT_CELL(bytes_text(&facts->library)) : NO_CELL);
    report_field(r, "privileged", NULL, FLAG_CELL(facts->privileged));
}

/* Returns whether it can be recorded. */
static bool advise_on_program(report *r, const binary_facts *facts)
{
    if (facts->presence == CLIENT_NOT_LOADABLE)
        report_note(r, "It cannot start, since the loader does not find that library. Run ldconfig, or set "
                       "LD_LIBRARY_PATH.");
    else if (facts->presence == CLIENT_ABSENT)
        report_note(r,
                    "It has no zones to record, unless it loads them later: compile with -DZONETICK_ENABLE, and link "
                    "-lzonetick. `zonetick record --sample` works without.");
    else if (facts->privileged)
        report_note(r, "It runs with privileges, so it ignores `zonetick record` and the ZONETICK_ variables. It can "
                       "call ztk_start.");
    else
        report_note(r, "It is ready for `zonetick record`.");
    return (facts->presence == CLIENT_INSIDE || facts->presence == CLIENT_IN_LIBRARY) && !facts->privileged;
}

static int run(const arguments *given)
{
    const char *program = given->operands[0];
    binary_facts facts = {0};
    error e;
    int status = EXIT_DONE;
    if (program && !binary_inspect(program, &facts, &e)) {
        say("%s", e.message);
        status = EXIT_INPUT;
    } else {
        report r;
        report_begin(&r, option_value(given, "json") ? REPORT_JSON : REPORT_TEXT);
        if (program)
            report_program(&r, &facts);
        report_clock(&r);
        report_sampling(&r);
        if (program && !advise_on_program(&r, &facts))
            status = EXIT_CHECK_FAILED;
        if (!ztk_os_counter_trusted())
            report_note(&r, "The kernel does not keep time by the processor's counter, so by default zones read the "
                            "monotonic clock, which costs more. ZONETICK_CLOCK=counter overrides that.");
        report_end(&r);
    }
    binary_facts_free(&facts);
    return status;
}

const command doctor_command = {
    .name = "doctor",
    .operands = "[PROGRAM] [--json]",
    .summary = "tell whether this machine, and a program, are ready",
    .description = "Tells which clock a recording would use and how fine it is, whether sampling is allowed, and\n"
                   "whether the program has the client. It exits 1 if the program's zones could not be recorded.",
    .example = "zonetick doctor ./program",
    .options = (const option[]){{"json", 0, NULL, "write JSON"}, {0}},
    .most_operands = 1,
    .run = run,
};
