/* Student's t for each pair, with Bonferroni's correction for their number. A few runs tell little of a pair's own
 * variance, so where the pairs are about equally noisy they lend each other some degrees of freedom. */
#include "query/diff/significance.h"

#include "base/vec.h"

#include <math.h>
#include <stdbool.h>

enum { FEWEST_TO_LEND = 20, MOST_TERMS = 300, HALVINGS = 60 };

void sample_add(sample_sums *s, double value)
{
    double distance = value - s->mean;
    s->mean += distance / ++s->count;
    s->squares += distance * (value - s->mean);
}

/* The regularised incomplete beta function, by its continued fraction, which converges fast below about a / (a + b). */
static double beta_below(double x, double a, double b)
{
    double fraction = 1;
    for (int term = MOST_TERMS; term > 0; term--) {
        int half = term / 2;
        double m = half;
        double above = term % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        fraction = 1 + above * x / ((a + term - 1) * (a + term)) / fraction;
    }
    int sign;
    return exp(a * log(x) + b * log1p(-x) + lgamma_r(a + b, &sign) - lgamma_r(a, &sign) - lgamma_r(b, &sign)) / a /
           fraction;
}

static double student_chance(double t, double freedom)
{
    double x = freedom / (freedom + t * t);
    double a = freedom / 2;
    return x < (a + 1) / (a + 2.5) ? beta_below(x, a, 0.5) : 1 - beta_below(1 - x, 0.5, a);
}

double student_critical(double chance, double freedom)
{
    double low = 1e-3;
    double high = 1e12;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = sqrt(low * high);
        *(student_chance(middle, freedom) > chance ? &low : &high) = middle;
    }
    return high;
}

static bool is_testable(const sample_pair *p)
{
    return p->first.count > 1 && p->second.count > 1;
}

static double freedom_of(const sample_pair *p)
{
    return p->first.count + p->second.count - 2;
}

/* Of one value. Where the smaller sample is the noisier, pooling would hide that, and it is weighed as Welch does. */
static double variance_of(const sample_pair *p)
{
    double m = p->first.count;
    double n = p->second.count;
    double pooled = (p->first.squares + p->second.squares) / freedom_of(p);
    double apart = (p->first.squares / (m - 1) / m + p->second.squares / (n - 1) / n) / (1 / m + 1 / n);
    return fmax(fmax(pooled, apart), p->least_deviation * p->least_deviation);
}

/* The mean and the variance of the logarithm of a variance that is estimated with that freedom, when it is truly 1: the
 * digamma and trigamma functions of half of it. */
static void log_variance_moments(double freedom, double *mean, double *variance)
{
    double x = freedom / 2;
    *mean = -log(x);
    *variance = 0;
    while (x < 8) {
        *mean -= 1 / x;
        *variance += 1 / (x * x);
        x++;
    }
    *mean += log(x) - 1 / (2 * x) - 1 / (12 * x * x);
    *variance += 1 / x + 1 / (2 * x * x) + 1 / (6 * x * x * x);
}

/* The freedom that all the pairs can lend: the less, the further their variances spread beyond what chance explains. */
static double freedom_to_lend(const sample_pair *pairs, size_t count, double *usual_variance)
{
    sample_sums logs = {0};
    double by_chance = 0;
    for (const sample_pair *p = pairs; p < pairs + count; p++) {
        double bias;
        double spread;
        if (!is_testable(p) || p->least_deviation == 0)
            continue;
        log_variance_moments(freedom_of(p), &bias, &spread);
        sample_add(&logs, log(variance_of(p)) - bias);
        by_chance += spread;
    }
    *usual_variance = exp(logs.mean);
    if (logs.count < FEWEST_TO_LEND)
        return 0;
    double beyond = logs.squares / (logs.count - 1) - by_chance / logs.count;
    return beyond > 0 ? 2 / beyond : HUGE_VAL;
}

void find_margins(sample_pair *pairs, size_t count, double risk)
{
    if (count == 0)
        return;
    size_t tests = 0;
    for (size_t i = 0; i < count; i++)
        tests += is_testable(&pairs[i]);
    double usual_variance;
    double on_offer = freedom_to_lend(pairs, count, &usual_variance);
    double known_freedom = 0;
    double critical = 0;
    for (sample_pair *p = pairs; p < pairs + count; p++) {
        p->margin = NAN;
        if (!is_testable(p))
            continue;
        /* Zones of one run are correlated, so each borrows no more degrees of freedom than it has, and keeps its own
         * noise. */
        double own = freedom_of(p);
        double lent = p->least_deviation > 0 ? fmin(on_offer, own) : 0;
        double variance = variance_of(p);
        variance = fmax(variance, (own * variance + lent * usual_variance) / (own + lent));
        if (own + lent != known_freedom)
            critical = student_critical(risk / (double)tests, known_freedom = own + lent);
        p->margin = critical * sqrt(variance * (1.0 / p->first.count + 1.0 / p->second.count));
    }
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
