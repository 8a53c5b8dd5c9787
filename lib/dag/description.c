#include "lib/dag/description.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/dag/manager_job.h"

enum {
    PARENT_NAMES_BYTES = 2000
};

int dag_enter_folder(const char *folder, struct error *error)
{
    AUTO_CLOSE int home_fd = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (home_fd < 0 || (*folder != '\0' && chdir(folder) < 0)) {
        return error_set_errno(error, "cannot enter the folder %s", *folder ? folder : ".");
    }
    return take_fd(&home_fd);
}

void dag_leave_folder(int *home_fd)
{
    /* If we may no longer enter it, every later use of a path fails, and says why. */
    if (*home_fd >= 0 && fchdir(*home_fd) < 0) {
        ASSERT(chdir("/") == 0);
    }
    close_at(home_fd);
}

void dag_add_parent_names(const struct dag *dag, const struct dag_node *node, struct buffer *out)
{
    const struct dag_span above = dag_above(dag, dag_index_of(dag, node));
    AUTO_BUFFER names = { 0 };

    ARRAY_FOREACH(dependency, &above) {
        const struct dag_span parents = dag_parents(dag, *dependency);

        if (2 * parents.count > PARENT_NAMES_BYTES) {
            return;
        }
        ARRAY_FOREACH(parent, &parents) {
            buffer_add_text(&names, names.length > 0 ? "," : "");
            buffer_add_text(&names, dag->nodes.items[*parent].name);
            if (names.length > PARENT_NAMES_BYTES) {
                return;
            }
        }
    }
    buffer_add_text(out, buffer_text(&names));
}

int32_t dag_job_priority(const struct dag_node *node, int32_t dag_priority)
{
    return (int32_t)MAX(INT32_MIN, MIN((int64_t)node->priority + dag_priority, INT32_MAX));
}

/* A backslash at the end would continue the line, so a macro that stands for nothing follows it. */
static void assign(struct strings *lines, const char *name, size_t name_length, const char *value)
{
    const bool ends_in_backslash = *value != '\0' && value[strlen(value) - 1] == '\\';

    ARRAY_PUSH(lines, xasprintf("%.*s = %s%s", (int)name_length, name, value,
                                ends_in_backslash ? "$(DAG_NOTHING:)" : ""));
}

static void assign_text(struct strings *lines, const char *name, const char *text)
{
    AUTO_BUFFER value = { 0 };

    dag_add_literal(&value, text);
    assign(lines, name, strlen(name), buffer_text(&value));
}

static void assign_number(struct strings *lines, const char *name, int64_t number)
{
    ARRAY_PUSH(lines, xasprintf("%s = %" PRId64, name, number));
}

static void add_all(struct strings *lines, const struct strings *more)
{
    for (size_t i = 0; more != NULL && i < more->count; i++) {
        strings_add(lines, more->items[i]);
    }
}

static void add_facts(const struct dag *dag, const struct dag_node *node,
                      const struct dag_submit *submit, struct strings *lines)
{
    const int32_t priority = dag_job_priority(node, submit->priority);
    AUTO_BUFFER parents = { 0 };

    dag_add_parent_names(dag, node, &parents);
    assign_text(lines, "JOB", node->name);
    assign_text(lines, "NODE_NAME", node->name);
    assign_text(lines, "DAG_NODE_NAME", node->name);
    assign_text(lines, "DAG_PARENT_NAMES", buffer_text(&parents));
    assign_number(lines, "RETRY", submit->retry);
    assign_number(lines, "DAG_STATUS", submit->dag_status);
    assign_number(lines, "FAILED_COUNT", submit->failed_count);
    assign_number(lines, "DAGManJobId", submit->dagman_id);
    if (priority != 0) {
        assign_number(lines, "priority", priority);
    }
}

static void add_variables(const struct dag_node *node, struct submit_request *request)
{
    const bool usually_appends = config_boolean(request->config, "DAGMAN_DEFAULT_APPEND_VARS");
    ARRAY(const struct dag_variable *) latest_first = { 0 };
    AUTO_MAP seen = { .ignores_case = true };

    for (const struct dag_variable *it = node->last_variable; it != NULL; it = it->earlier) {
        AUTO_FREE char *name = xstrndup(it->assignment, strcspn(it->assignment, "="));

        if (map_put(&seen, name, &seen) == NULL) {
            ARRAY_PUSH(&latest_first, it);
        }
    }
    while (latest_first.count > 0) {
        const struct dag_variable *it = latest_first.items[--latest_first.count];
        const size_t length = strcspn(it->assignment, "=");
        const bool appends =
            it->is_appended == DAG_UNSAID ? usually_appends : it->is_appended == DAG_YES;

        assign(appends ? &request->appended : &request->before, it->assignment, length,
               it->assignment + length + 1);
    }
    ARRAY_RELEASE(&latest_first);
}

int64_t dag_submit_node(const struct dag *dag, const struct dag_node *node,
                        const struct dag_submit *submit, struct error *error)
{
    const struct dag_source *source = node->source;
    AUTO_FREE char *path =
        xasprintf("%s%s", source->name, node->kind == DAG_SUBDAG ? ".condor.sub" : "");
    AUTO_HOME home_fd = dag_enter_folder(node->folder, error);
    AUTO(lines) *lines = home_fd < 0    ? NULL
                         : source->text ? lines_open_text(source->text, strlen(source->text), path)
                                        : lines_open_file(path, error);
    struct submit_request request = {
        .config = submit->config,
        .hooks = submit->hooks,
        .context = submit->context,
        .file = source->text ? NULL : path,
        .queue = source->text && !source->has_queue_statement ? "" : NULL,
        .skips_file_checks = true,
        .has_spare_arguments = true,
    };

    if (lines == NULL) {
        return -1;
    }
    add_facts(dag, node, submit, &request.before);
    add_all(&request.before, submit->defaults);
    add_all(&request.appended, submit->overrides);
    add_variables(node, &request);

    const int64_t count = submit_read(&request, lines, error);

    strings_release(&request.before);
    strings_release(&request.appended);
    return count == 0 ? error_set(error, "%s queues no job; use NOOP for a node with none", path)
                      : count;
}
