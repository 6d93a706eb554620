/* Every macro, in C and in C++, each on a line of its own. Some locals and a function are used by macros alone. */
#include <zonetick.h>

#include <stddef.h> /* NOLINT: the C header serves both */
#include <stdint.h> /* NOLINT */
#include <stdio.h>  /* NOLINT */

ZTK_COUNTER(taken);
ZTK_COUNTER(never_used);
ZTK_METER(step, first, second);
ZTK_METER(never_used, first);

static int only_for_macros(void)
{
    return 1;
}

static void zones(const char *text, size_t size)
{
    ZTK_ZONE("a name");
    ZTK_ZONE_COLOR("a name", ZTK_COLOR_DARK_ORANGE1);
    ZTK_FUNCTION();
    ZTK_FUNCTION_COLOR(0);
    {
        ZTK_ZONE_DYNAMIC(text, size);
        ZTK_ZONE_DYNAMIC_COLOR(text, size, ZTK_COLOR_BLACK);
    }
    ZTK_BEGIN(first, "a name");
    ZTK_BEGIN_COLOR(second, "a name", ZTK_COLOR_RED);
    ZTK_END(second);
    ZTK_END(first);
}

static void statements(const char *text, size_t size, const int *count)
{
    const double ratio = 0.5;
    const float single = 1.0F;
    const uint64_t big = UINT64_MAX;
    const unsigned char small = 1;
    if (*count > 2)
        ZTK_TEXT(text, size);
    else
        ZTK_TEXTF("a name %d", only_for_macros());
    ZTK_VALUE("a name", *count);
    ZTK_VALUE("a name", ratio);
    ZTK_VALUE("a name", single);
    ZTK_VALUE("a name", big);
    ZTK_VALUE("a name", small);
    ZTK_VALUE("a name", size);
    ZTK_FRAME();
    ZTK_FRAME_NAMED("a name");
    ZTK_PLOT("a name", *count);
    ZTK_PLOT("a name", ratio);
    ZTK_PLOT("a name", only_for_macros());
    ZTK_MESSAGE(text, size);
    ZTK_MESSAGE_LITERAL("a name");
    ZTK_MESSAGEF("a name");
    ZTK_MESSAGEF("a name %s", text);
    ZTK_THREAD_NAME(text);
    ZTK_SNAPSHOT("a name");
}

static void across_threads(const char *text, size_t size)
{
    const uint64_t request = 5;
    ZTK_LINK(request);
    ZTK_LINK_TEXT(text, size);
    ZTK_SPAN_BEGIN("a name", request);
    ZTK_SPAN_END("a name", request);
    ZTK_FIBER_ENTER(request, "a name");
    ZTK_FIBER_LEAVE();
    if (size > 2)
        ZTK_FRAME_BEGIN("a name");
    else
        ZTK_FRAME_END("a name");
    ZTK_PLOT_AS("a name", size, ZTK_UNIT_BYTES | ZTK_PLOT_STEPS, ZTK_NO_COLOR);
    ZTK_MESSAGE_AS(ZTK_SEVERITY_FATAL, ZTK_COLOR_RED, text, size);
    ZTK_MESSAGEF_AS(ZTK_SEVERITY_TRACE, ZTK_NO_COLOR, "a name %s", text);
    ZTK_APP_INFO(text, size);
    ZTK_ALLOC(text, size);
    ZTK_REALLOC_BEGIN(text);
    ZTK_REALLOC_END(text, size);
    ZTK_FREE_NAMED(text, "a name");
    ZTK_DISCARD("a name");
    ZTK_PLOT_DYNAMIC(text, size, size);
    ZTK_PLOT_DYNAMIC_AS(text, size, size, ZTK_UNIT_BYTES, ZTK_NO_COLOR);
    ZTK_LOCK_WAITING_DYNAMIC(text, text, size);
    ZTK_LOCK_GAVE_UP_DYNAMIC(text, text, size);
    ZTK_LOCK_OBTAINED_DYNAMIC(text, text, size);
    ZTK_LOCK_OBTAINED_SHARED_DYNAMIC(text, text, size);
    ZTK_LOCK_RELEASING_DYNAMIC(text, text, size);
    ZTK_LOCK_WAITING(text, "a name");
    ZTK_LOCK_OBTAINED(text, "a name");
    ZTK_LOCK_MARK(*text);
    ZTK_LOCK_RELEASING(text, "a name");
}

static void numbers(const int *count)
{
    double figure = 0;
    if (*count > 2)
        ZTK_COUNT(taken);
    else
        ZTK_COUNTER_RESET(taken);
    ZTK_PLOT("a name", ZTK_COUNTER_READ(taken));
    ZTK_METERS_ENABLE(*count);
    ZTK_METER_SET_SLOW(step, 1);
    ZTK_METER_SET_BOUND(step, 0);
    {
        ZTK_METER_CALL(step);
        ZTK_METER_PHASE(step, first);
    }
    ZTK_METER_CALL_BEGIN(call, step);
    ZTK_METER_PHASE_BEGIN(phase, step, second);
    ZTK_METER_END(phase);
    ZTK_METER_END(call);
    ZTK_METER_GET(step, ZTK_FIGURE_CALLS, &figure);
    ZTK_METER_GET_PHASE(step, first, ZTK_FIGURE_MAX_NS, &figure);
    ZTK_METER_REPORT(step, stdout);
    ZTK_METER_RESET(step);
}

int main(int argc, char **argv)
{
    zones(*argv, 1);
    statements(*argv, 1, &argc);
    across_threads(*argv, 1);
    numbers(&argc);
    return ztk_is_recording();
}
