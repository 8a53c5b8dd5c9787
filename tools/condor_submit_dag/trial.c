#include "tools/condor_submit_dag/trial.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/dag/description.h"
#include "lib/submit/pretence.h"
#include "lib/submit/queue.h"

/* They keep a large DAG's start quick, and its warnings readable. */
enum {
    TRIED_FILES = 2000,
    TRIED_JOBS = 100,
    SHOWN_WARNINGS = 20,
};

struct trial {
    const struct dag *dag;
    struct config *config;
    const struct dag_node *node;
    struct map tried;
    struct map warnings;
    bool has_seen_enough; /* of this node's jobs */
};

static void warn(const char *message, void *context)
{
    struct trial *trial = context;
    const struct dag_node *node = trial->node;

    if (map_put(&trial->warnings, message, trial) == NULL &&
        map_count(&trial->warnings) <= SHOWN_WARNINGS) {
        tool_warn("%s, line %d: node %s: %s", trial->dag->files.items[node->place.file],
                  node->place.line, node->name, message);
    }
}

static void foretell(struct trial *trial, const struct error *error)
{
    AUTO_FREE char *message =
        xasprintf("%s (the node fails unless that has changed by its turn)", error->message);

    warn(message, trial);
}

static struct classad *on_begin(void *context, struct error *error)
{
    (void)error;
    return submit_pretend_grant(((struct trial *)context)->config);
}

static int on_job(const struct classad *job, int32_t proc, void *context, struct error *error)
{
    struct trial *trial = context;

    (void)job;
    trial->has_seen_enough = proc == TRIED_JOBS;
    return trial->has_seen_enough ? error_set(error, "enough") : 0;
}

static bool is_new(struct trial *trial, const char *name)
{
    AUTO_FREE char *key = path_join(trial->node->folder, name);

    return map_put(&trial->tried, key, trial) == NULL;
}

/* Such a program is not to be run before the node's turn. */
static bool may_run_program(const struct dag_node *node)
{
    const struct dag_source *source = node->source;
    AUTO_FREE char *path = path_join(node->folder, source->name);
    struct error ignored;
    AUTO(lines) *lines = source->text ? lines_open_text(source->text, strlen(source->text), path)
                                      : lines_open_file(path, &ignored);
    char *line = NULL;

    while (lines != NULL && lines_next(lines, &line, &ignored) > 0) {
        line = text_trim(line);
        if (text_after_nocase(line, "include") ||
            (queue_statement_text(line) && strchr(line, '|'))) {
            return true;
        }
    }
    return false;
}

static void try_source(struct trial *trial)
{
    static const struct submit_hooks hooks = { .begin = on_begin, .add_job = on_job, .warn = warn };
    const struct dag_node *node = trial->node;
    const struct dag_submit submit = { trial->config, &hooks, trial, .dagman_id = 1 };
    AUTO_FREE char *path = path_join(node->folder, node->source->name);
    struct error error;

    trial->has_seen_enough = false;
    if (node->kind == DAG_SUBDAG) {
        if (access(path, R_OK) < 0) {
            error_set_errno(&error, "cannot read %s", path);
            foretell(trial, &error);
        }
    } else if (!may_run_program(node) && dag_submit_node(trial->dag, node, &submit, &error) < 0 &&
               !trial->has_seen_enough) {
        foretell(trial, &error);
    }
}

static void try_script(struct trial *trial, const struct dag_script *script)
{
    AUTO_FREE char *program = xstrndup(script->command, strcspn(script->command, " \t"));
    AUTO_FREE char *path = path_join(trial->node->folder, program);
    struct error error;

    if (*program != '$' && is_new(trial, program) && access(path, X_OK) < 0) {
        error_set_errno(&error, "cannot run the script %s", path);
        foretell(trial, &error);
    }
}

static void try_node(struct trial *trial, const struct dag_node *node)
{
    const struct dag_node *last =
        trial->node && trial->node->folder == node->folder ? trial->node : NULL;

    trial->node = node;
    if (!node->is_noop && (last == NULL || last->is_noop || last->source != node->source) &&
        is_new(trial, node->source->name)) {
        try_source(trial);
    }
    for (enum dag_script_kind kind = 0; kind < DAG_SCRIPT_KINDS; kind++) {
        if (node->scripts[kind] && (last == NULL || last->scripts[kind] != node->scripts[kind])) {
            try_script(trial, node->scripts[kind]);
        }
    }
}

void try_nodes(const struct dag *dag, struct config *config)
{
    struct trial trial = { .dag = dag, .config = config };

    ARRAY_FOREACH(node, &dag->nodes) {
        if (!node->is_done && map_count(&trial.tried) < TRIED_FILES) {
            try_node(&trial, node);
        }
    }
    if (map_count(&trial.warnings) > SHOWN_WARNINGS) {
        tool_warn("%zu more warnings about nodes are left out",
                  map_count(&trial.warnings) - SHOWN_WARNINGS);
    }
    map_release(&trial.tried);
    map_release(&trial.warnings);
}
