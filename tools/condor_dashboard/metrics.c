/* metrics.c - the pool's figures in Prometheus's text format.
 *
 * A daemon that does not answer has kuntur_up at 0, and the rest is still told. */
#include <inttypes.h>
#include <string.h>

#include "lib/base/text.h"
#include "tools/condor_dashboard/fleet.h"

#define MIB (1024.0 * 1024)

/* All the samples of a metric have to stand together, so they are kept by its name until the end.
 */
struct exposition {
    struct map families; /* of buffers */
    const char *labels;  /* of the daemon that is being asked */
};

/* Adds text with the escapes of a label's value, which are right for a help line with no quotes. */
static void add_escaped(struct buffer *out, const char *text)
{
    AUTO_FREE char *tame = label_cut(text, MARKUP_LONGEST_TEXT);

    for (const char *at = tame; *at != '\0'; at++) {
        buffer_printf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    }
}

static struct buffer *family(struct exposition *exposition, const char *name, const char *type,
                             const char *help)
{
    struct buffer *out = map_get(&exposition->families, name);

    if (out == NULL) {
        out = NEW(struct buffer);
        map_put(&exposition->families, name, out);
        buffer_printf(out, "# HELP %s ", name);
        add_escaped(out, help);
        buffer_printf(out, "\n# TYPE %s %s\n", name, type);
    }
    return out;
}

static void add_gauge(struct exposition *exposition, const char *name, const char *help,
                      const char *labels, double value)
{
    buffer_printf(family(exposition, name, "gauge", help), "%s{%s} %.17g\n", name, labels, value);
}

static int add_histogram(struct classad *ad, void *context, struct error *error)
{
    struct exposition *exposition = context;
    const char *labels = exposition->labels;
    const char *stem = classad_string(ad, "Name", "");
    const int64_t count = classad_integer(ad, "Count", 0);
    AUTO_STRINGS words = { 0 };

    if (!classad_is_plain_name(stem)) {
        return error_set(error, "a histogram has no proper name");
    }

    AUTO_FREE char *name = xasprintf("kuntur_%s_seconds", stem);
    struct buffer *out = family(exposition, name, "histogram", classad_string(ad, "Help", ""));

    text_split(classad_string(ad, "Buckets", ""), " :", &words);
    for (size_t i = 0; i + 1 < words.count; i += 2) {
        double bound = 0;
        int64_t within = 0;

        if (text_to_real(words.items[i], &bound) &&
            text_to_integer(words.items[i + 1], 0, count, &within)) {
            buffer_printf(out, "%s_bucket{%s,le=\"%g\"} %" PRId64 "\n", name, labels, bound,
                          within);
        }
    }
    buffer_printf(out, "%s_bucket{%s,le=\"+Inf\"} %" PRId64 "\n", name, labels, count);
    buffer_printf(out, "%s_sum{%s} %.6f\n", name, labels, classad_real(ad, "Sum", 0));
    buffer_printf(out, "%s_count{%s} %" PRId64 "\n", name, labels, count);
    return 0;
}

static int add_jobs(struct exposition *exposition, struct client *schedd, struct error *error)
{
    static const char *const states[][2] = {
        { "idle", "AllIdle" }, { "running", "AllRunning" }, { "suspended", "AllSuspended" },
        { "held", "AllHeld" }, { "removed", "AllRemoved" }, { "completed", "AllCompleted" },
    };
    AUTO(classad) *request = message_header("query-jobs");
    AUTO(classad) *totals = NULL;
    AUTO_AD_LIST none = { 0 };

    classad_set_string(request, "Summary", "totals");
    classad_set_string(request, "Jobs", "2147483647"); /* so that the schedd looks at no job */
    if (client_query(schedd, request, ad_list_take, &none, &totals, error) < 0) {
        return -1;
    }
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        AUTO_FREE char *labels = xasprintf("%s,state=\"%s\"", exposition->labels, states[i][0]);

        add_gauge(exposition, "kuntur_jobs", "Jobs in the queue.", labels,
                  classad_real(totals, states[i][1], 0));
    }
    return 0;
}

/* `name` is NULL for a daemon of which a pool has one. */
static bool add_daemon(struct exposition *exposition, struct visit *visit, enum service service,
                       const char *name)
{
    struct error error;
    AUTO(client) *client = visit_connect(visit, service, name, &error);
    AUTO(classad) *request = message_header("query-metrics");
    AUTO_BUFFER labels = { 0 };

    buffer_printf(&labels, "daemon=\"%s\"", service_names[service].name);
    if (name != NULL) {
        buffer_add_text(&labels, ",name=\"");
        add_escaped(&labels, name);
        buffer_add_char(&labels, '"');
    }
    exposition->labels = labels.data;

    const bool is_up =
        client != NULL &&
        client_query(client, request, add_histogram, exposition, NULL, &error) == 0 &&
        (service != SERVICE_SCHEDD || add_jobs(exposition, client, &error) == 0);

    add_gauge(exposition, "kuntur_up", "Whether the daemon answered.", labels.data, is_up);
    exposition->labels = NULL;
    return is_up;
}

static void add_fleet(struct exposition *exposition, struct visit *visit)
{
    static const struct {
        const char *name;
        const char *help;
        double unit;
    } metrics[STUFF_COUNT] = {
        [STUFF_CPUS] = { "kuntur_cores", "Cores in the pool's slots.", 1 },
        [STUFF_MEMORY] = { "kuntur_memory_bytes", "Memory in the pool's slots.", MIB },
        [STUFF_GPUS] = { "kuntur_gpus", "GPUs in the pool's slots.", 1 },
    };
    AUTO_FLEET fleet = { 0 };
    struct error error;

    if (fleet_fetch(visit, &fleet, &error) < 0) {
        return;
    }
    add_gauge(exposition, "kuntur_machines", "Machines in the pool.", "",
              (double)fleet.machines.count);
    for (enum stuff stuff = 0; stuff < STUFF_COUNT; stuff++) {
        const double claimed = fleet.amounts.claimed[stuff];

        add_gauge(exposition, metrics[stuff].name, metrics[stuff].help, "state=\"claimed\"",
                  claimed * metrics[stuff].unit);
        add_gauge(exposition, metrics[stuff].name, metrics[stuff].help, "state=\"free\"",
                  (fleet.amounts.all[stuff] - claimed) * metrics[stuff].unit);
    }
}

/* This host's is asked even if the collector does not know it. Returns its name, or NULL. */
static char *add_own(struct exposition *exposition, struct visit *visit, enum service service)
{
    if (visit->schedd.pool != NULL || !service_is_listed(visit->config, service)) {
        return NULL;
    }

    char *name = service_instance_name(visit->config, service);

    (void)add_daemon(exposition, visit, service, name);
    return name;
}

int page_metrics(struct visit *visit, struct error *error)
{
    struct exposition exposition = { 0 };
    AUTO_AD_LIST schedds = { 0 };

    if (add_daemon(&exposition, visit, SERVICE_COLLECTOR, NULL)) {
        (void)visit_collect(visit, "Scheduler", "Name", NULL, &schedds, error);
        add_fleet(&exposition, visit);
    }
    (void)add_daemon(&exposition, visit, SERVICE_NEGOTIATOR, NULL);
    free(add_own(&exposition, visit, SERVICE_STARTD));

    AUTO_FREE char *own_schedd = add_own(&exposition, visit, SERVICE_SCHEDD);

    ARRAY_FOREACH(schedd, &schedds) {
        const char *name = classad_string(*schedd, "Name", "");

        if (!text_equal_nocase(name, own_schedd ?: "")) {
            (void)add_daemon(&exposition, visit, SERVICE_SCHEDD, name);
        }
    }
    MAP_FOREACH(entry, &exposition.families) {
        AUTO_FREE struct buffer *samples = map_value(entry);

        buffer_add(visit->out, samples->data, samples->length);
        buffer_release(samples);
    }
    map_release(&exposition.families);
    return 0;
}
