/* probe.h - a program that the startd runs as itself, and whose output is a stream of ads.
 *
 * It has a process group of its own, which is killed when it exits. What it writes to standard
 * error goes into the startd's log. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"

struct probe;

/* Nothing of it is kept but the functions and their context. */
struct probe_plan {
    const char *label;           /* for the log */
    struct strings *arguments;   /* the first is the program's path */
    struct strings *environment; /* added to the startd's; may be NULL */
    const char *folder;          /* may be NULL */
    const char *prefix;          /* for the names of attributes */

    void *context;
    /* As for a report_reader. It must not abandon the probe. */
    void (*take_ad)(const char *tag, struct classad *ad, void *context);
    /* The probe has been freed. */
    void (*ended)(void *context);
};

struct probe *probe_start(const struct probe_plan *plan, struct error *error);

void probe_signal(const struct probe *probe, int number);

/* Kills it, and nothing more is heard of it. Accepts NULL. */
void probe_abandon(struct probe *probe);
