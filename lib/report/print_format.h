/* print_format.h - files that describe a table, for -print-format.
 *
 * docs/man/kuntur-print-format.5.scd has the language. */
#pragma once

#include "lib/report/report.h"

enum {
    PRINT_FORMAT_LIMIT_BYTES = 64 * 1024
};

/* Each adds the columns, constraint and order to the report. An error names the file and line. */
int print_format_load(const char *path, struct report *report, struct error *error);
int print_format_parse(const char *name, const char *text, size_t length, struct report *report,
                       struct error *error);
