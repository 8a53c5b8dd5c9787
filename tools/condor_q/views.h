/* views.h - condor_q's tables with one line a job. */
#pragma once

#include "tools/condor_q/settings.h"

/* Gives the report the columns that the settings call for. */
void views_add_columns(struct settings *settings);
