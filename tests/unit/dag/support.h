/* support.h - DAG files that are held in memory. */
#pragma once

#include <string.h>

#include "lib/base/text.h"
#include "lib/dag/reader.h"
#include "tests/unit/testing.h"

/* The text of "main", then a line "==NAME" before that of each other file. */
static const char *dag_files;
static struct error last_warning;

static inline struct lines *open_in_memory(const char *path, struct error *error)
{
    AUTO_FREE char *mark = xasprintf("\n==%s\n", path);
    const char *start = text_equal(path, "main") ? dag_files : strstr(dag_files, mark);

    if (start == NULL) {
        error_set(error, "cannot open %s", path);
        return NULL;
    }
    start += text_equal(path, "main") ? 0 : strlen(mark);

    const char *end = strstr(start, "\n==");

    return lines_open_text(start, end ? (size_t)(end - start) : strlen(start), path);
}

static inline void note_warning(const char *message)
{
    error_set(&last_warning, "%s", message);
}

static const struct dag_request in_memory = { open_in_memory, note_warning, false };

static inline struct dag *try_dag(const char *files, struct error *error)
{
    AUTO_STRINGS paths = { 0 };

    dag_files = files;
    last_warning.message[0] = '\0';
    strings_add(&paths, "main");
    return dag_read(&in_memory, &paths, error);
}

static inline struct dag *make_dag(const char *files)
{
    struct error error;
    struct dag *dag = try_dag(files, &error);

    if (dag == NULL) {
        fail_msg("%s", error.message);
        abort();
    }
    return dag;
}
