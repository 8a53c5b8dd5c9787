/* file_calls.h - carries out a standard job's calls on its files, in order and off the loop. */
#pragma once

#include "daemons/shadow/desk.h"

/* Zeroed but for `desk`, it is ready. Open files outlast a starter's connection, but not its run.
 */
struct file_calls {
    struct desk *desk;
    struct exports *exports; /* the worker's, once it has been made */
    struct run_id run;
    size_t waiting;
    struct buffer boot;
};

/* For the notice `file-call`. */
int file_calls_serve(struct file_calls *calls, const struct request *request, struct error *error);
