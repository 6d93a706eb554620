/* Fits a series of values with level and sloping stretches: as few as its noise allows. */
#ifndef ZTK_QUERY_HISTORY_TREND_H
#define ZTK_QUERY_HISTORY_TREND_H

#include "base/vec.h"

typedef struct {
    uint32_t first, last; /* places in the series */
    double from, to;      /* the fit at those; equal if it is level */
} trend_stretch;

typedef VEC(trend_stretch) stretch_fit;

enum { FEWEST_FOR_A_TREND = 4 };

/* Replaces the fit, and returns the deviation of the noise, which is taken to be no less than `least_noise`. Pure noise
 * gets more than one level stretch with about that risk. Odd values that are far from their neighbours are
 * passed over. */
double fit_trend(const double *values, uint32_t count, double least_noise, double risk, stretch_fit *out);

#endif
