/* views.h - which ads each option of condor_status asks for, and the table that shows them. */
#pragma once

#include "lib/report/column.h"
#include "tools/condor_status/totals.h"

struct view {
    const char *option;
    const char *type;       /* a MyType; NULL for all */
    const char *constraint; /* may be NULL */
    const struct column_spec *columns;
    const struct totals_spec *totals; /* may be NULL */
};

/* The option has to be one that has a view. */
NEVER_NULL const struct view *view_of_option(const char *option);
/* The plain view of that MyType, or else the view of any ad. */
NEVER_NULL const struct view *view_of_type(const char *type);
