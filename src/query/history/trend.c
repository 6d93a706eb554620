#include "query/history/trend.h"

#include "query/diff/significance.h"

#include <math.h>

/* The deviation of normal noise, from the median distance between neighbours. */
#define DEVIATIONS_A_MEDIAN_STEP 1.0484

/* The same, from the distance that four fifths are below. */
#define DEVIATIONS_A_LARGE_STEP 0.5518
enum { FEWEST_FOR_A_TAIL = 10 };

/* In deviations, how far a value must be from its neighbours to be passed over. */
#define LONE_DEVIATIONS 3

/* Bounds the time and the recursion. It allows for a thousand changes or more. */
enum { MOST_SPLITS_DEEP = 64 };

/* Of the values before some place, and of their places. */
typedef struct {
    long double y, yy, xy;
} running_sums;

typedef struct {
    running_sums *sums;
    double penalty; /* what a slope must take off the squared errors */
    stretch_fit *fit;
} fitting;

typedef struct {
    double mean, slope;
    double level_error, line_error; /* sums of squares */
} line_fit;

static line_fit fit_line(const fitting *f, uint32_t first, uint32_t end)
{
    long double count = end - first;
    long double y = f->sums[end].y - f->sums[first].y;
    long double yy = f->sums[end].yy - f->sums[first].yy - y * y / count;
    long double xy = f->sums[end].xy - f->sums[first].xy - y * (first + end - 1) / 2;
    long double slope = count > 1 ? xy / (count * (count * count - 1) / 12) : 0;
    return (line_fit){(double)(y / count), (double)slope, (double)yy, (double)(yy - slope * xy)};
}

/* Two points always lie on a line, so a slope needs more. */
static bool slopes(const fitting *f, const line_fit *line, uint32_t count)
{
    return count >= FEWEST_FOR_A_TREND && line->line_error + f->penalty < line->level_error;
}

static double cost_of_stretch(const fitting *f, uint32_t first, uint32_t end)
{
    line_fit line = fit_line(f, first, end);
    return slopes(f, &line, end - first) ? line.line_error + f->penalty : line.level_error;
}

/* Splits where two stretches fit best, and keeps the parts if they pay for the split. Returns the cost. */
/* NOLINTNEXTLINE(misc-no-recursion): its depth is bounded */
static double fit_between(const fitting *f, uint32_t first, uint32_t end, uint32_t depth)
{
    double whole = cost_of_stretch(f, first, end);
    double least = HUGE_VAL;
    uint32_t split = 0;
    for (uint32_t at = first + 1; at < end && whole > f->penalty && depth < MOST_SPLITS_DEEP; at++) {
        double cost = cost_of_stretch(f, first, at) + cost_of_stretch(f, at, end);
        split = cost < least ? at : split;
        least = fmin(least, cost);
    }
    uint32_t before = f->fit->count;
    double parts = split ? f->penalty + fit_between(f, first, split, depth + 1) : HUGE_VAL;
    parts += split ? fit_between(f, split, end, depth + 1) : 0;
    if (parts < whole)
        return parts;
    line_fit line = fit_line(f, first, end);
    double rise = slopes(f, &line, end - first) ? line.slope * (end - first - 1) : 0;
    f->fit->count = before;
    *vec_add(f->fit) = (trend_stretch){first, end - 1, line.mean - rise / 2, line.mean + rise / 2};
    return whole;
}

/* From the steps between neighbours, which neither a slope nor a few changes of level disturb. */
static double noise_of(const double *values, uint32_t count)
{
    double *steps = ztk_heap_zeroed(count * sizeof *steps);
    for (uint32_t i = 1; i < count; i++)
        steps[i - 1] = values[i] - values[i - 1];
    double usual = median_of(steps, count - 1);
    for (uint32_t i = 0; i < count - 1; i++)
        steps[i] = fabs(steps[i] - usual);
    double noise = DEVIATIONS_A_MEDIAN_STEP * median_of(steps, count - 1);
    /* A busy machine's noise has a long tail, which a long series can tell from its changes. */
    if (count >= FEWEST_FOR_A_TAIL)
        noise = fmax(noise, DEVIATIONS_A_LARGE_STEP * steps[(count - 2) * 4 / 5]);
    free(steps);
    return noise;
}

/* One or two odd runs among five are passed over. Near the end, where they may be the start of a change, only a slow
 * one is, and only if a usual one follows it. */
static double without_odd_values(const double *values, uint32_t count, uint32_t at, double noise)
{
    enum { WINDOW = 5 };
    double near[WINDOW];
    bool at_end = at + WINDOW / 2 >= count;
    uint32_t size = at_end || count < 2 * WINDOW ? 3 : WINDOW;
    if (at + 1 == count)
        return values[at];
    memcpy(near, values + at - min_u64(at, size / 2), size * sizeof *values);
    double middle = median_of(near, size);
    return (at_end ? values[at] - middle : fabs(values[at] - middle)) > LONE_DEVIATIONS * noise ? middle : values[at];
}

double fit_trend(const double *values, uint32_t count, double least_noise, double risk, stretch_fit *out)
{
    double noise = fmax(noise_of(values, count), least_noise);
    double critical = student_critical(risk / count, count - 1);
    fitting f = {ztk_heap_zeroed((count + 1) * sizeof *f.sums), critical * critical * noise * noise, out};
    for (uint32_t i = 0; i < count; i++) {
        long double y = (long double)(without_odd_values(values, count, i, noise) - values[0]);
        f.sums[i + 1] = (running_sums){f.sums[i].y + y, f.sums[i].yy + y * y, f.sums[i].xy + i * y};
    }
    out->count = 0;
    fit_between(&f, 0, count, 0);
    vec_each (trend_stretch, stretch, out) {
        stretch->from += values[0];
        stretch->to += values[0];
    }
    free(f.sums);
    return noise;
}
