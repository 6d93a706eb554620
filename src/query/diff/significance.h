/* Whether two samples differ, for many pairs of samples at once. */
#ifndef ZTK_QUERY_DIFF_SIGNIFICANCE_H
#define ZTK_QUERY_DIFF_SIGNIFICANCE_H

#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct {
    uint32_t count;
    double mean, squares; /* of the distances from the mean */
} sample_sums;

void sample_add(sample_sums *s, double value);

typedef struct {
    sample_sums first, second;
    double
        least_deviation; /* none is taken to be below it. With 0 the values are exact, and owe nothing to other pairs */
    double margin;       /* around the difference of their means; NaN unless both have two values or more */
} sample_pair;

/* Sets margins within which all the true differences lie at once, but for that risk. */
void find_margins(sample_pair *pairs, size_t count, double risk);

/* The t that Student's distribution passes, on either side, with that chance. */
double student_critical(double chance, double freedom);

/* Of one value or more, which it leaves sorted. */
double median_of(double *values, size_t count);

#endif
