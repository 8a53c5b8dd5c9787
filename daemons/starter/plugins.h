/* plugins.h - moving files to and from URLs, by programs that speak HTCondor's plug-in protocol.
 * See docs/url-transfer.md.
 *
 * Plug-ins run one at a time, as the starter's own user, in the sandbox. Each runs under a child of
 * the starter that kills whatever it leaves. */
#pragma once

#include "lib/classad/classad.h"
#include "lib/daemon/site.h"

struct plugin_run;

struct url_move {
    const char *url;
    const char *path; /* of a file: absolute, or beneath the sandbox */
};

/* All of it is copied, but for the site. */
struct plugin_order {
    const struct site *site;
    const char *sandbox;
    const struct classad *job; /* its own plug-ins are in the sandbox, under their base names */
    bool is_upload;
    const struct url_move *moves;
    size_t count;
    /* NAME=VALUE up to a NULL, added to a few of the starter's own variables. It may be NULL. */
    char *const *environment;
};

/* `failure` is NULL if every file was moved. Its number is EAGAIN if trying again may help. It
 * names the URL, without its secrets, the plug-in and the cause. */
typedef void plugin_done_fn(const struct error *failure, int64_t bytes, void *context);

/* Calls `done` once, on the loop, never from within this call. The run is freed after that. */
struct plugin_run *plugin_run_start(const struct plugin_order *order, plugin_done_fn *done,
                                    void *context);

/* Kills the plug-in and frees the run, which may be NULL. `done` is not called. */
void plugin_run_cancel(struct plugin_run *run);
