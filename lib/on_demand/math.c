/* math.c - for ClassAd arithmetic, and explanations. */
#include <gnu/lib-names.h>
#include <math.h>

#include "lib/on_demand/on_demand.h"

#define LIBRARY LIBM_SO

ON_DEMAND(double, ceil, (x), double x)
ON_DEMAND(double, exp2, (x), double x)
ON_DEMAND(double, floor, (x), double x)
ON_DEMAND(double, fmax, (x, y), double x, double y)
ON_DEMAND(double, fmin, (x, y), double x, double y)
ON_DEMAND(double, fmod, (x, y), double x, double y)
ON_DEMAND(double, log2, (x), double x)
ON_DEMAND(double, pow, (x, y), double x, double y)
ON_DEMAND(double, sqrt, (x), double x)
