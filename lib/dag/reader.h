/* reader.h - reads DAG files. docs/dagman.md describes the language. */
#pragma once

#include "lib/dag/dag.h"
#include "lib/macro/lines.h"

struct dag_request {
    /* Opens each file, included and spliced ones too. NULL stands for lines_open_file. */
    struct lines *(*open)(const char *path, struct error *error);
    /* `message` starts with the file and line. */
    void (*warn)(const char *message);
    bool uses_dag_folders; /* a file's paths start from its own folder */
};

/* Reads the files as one DAG, which is sealed and has no cycle. With several, each node's name
 * starts with its file's number: "0.A". An error starts with the file and line at fault. */
struct dag *dag_read(const struct dag_request *request, const struct strings *paths,
                     struct error *error);

/* Applies the DONE and RETRY lines of a rescue or save file. */
int dag_read_rescue(const struct dag_request *request, struct dag *dag, const char *path,
                    struct error *error);
