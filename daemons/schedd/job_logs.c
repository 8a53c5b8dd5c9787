#include "daemons/schedd/job_logs.h"

#include <string.h>

#include "daemons/schedd/notification.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/eventlog/style.h"
#include "lib/wire/message.h"

struct styles {
    struct event_style of[LOG_ROLE_COUNT];
};

struct job_logs {
    struct journal *journal;
    struct config *config;
    struct styles styles;
    const char *site_path;       /* NULL if there is no EVENT_LOG */
    const char *site_attributes; /* for its information events */
};

/* A sequel that waits for two logs. */
struct junction {
    struct sequel sequel;
    size_t waits;
};

static int read_style(struct config *config, const char *knob, struct event_style *style,
                      struct error *error)
{
    if (event_style_parse(config_text(config, knob) ?: "", style, error) < 0) {
        return error_prefix(error, "%s: %s", config_source(config, knob), knob);
    }
    return 0;
}

static int read_styles(struct config *config, struct styles *styles, struct error *error)
{
    const bool site_wants_xml = config_boolean(config, "EVENT_LOG_USE_XML");

    *styles =
        (struct styles){ .of[LOG_OF_SITE].form = site_wants_xml ? EVENTS_AS_XML : EVENTS_AS_TEXT };
    if (read_style(config, "DEFAULT_USERLOG_FORMAT_OPTIONS", &styles->of[LOG_OF_JOB], error) < 0) {
        return -1;
    }
    styles->of[LOG_OF_WORKFLOW] = styles->of[LOG_OF_JOB];
    styles->of[LOG_OF_WORKFLOW].form = EVENTS_AS_TEXT;
    return read_style(config, "EVENT_LOG_FORMAT_OPTIONS", &styles->of[LOG_OF_SITE], error);
}

int job_logs_check_config(struct config *config, struct error *error)
{
    const char *path = config_text(config, "EVENT_LOG");
    struct styles styles;

    if (path != NULL && *path != '/') {
        return error_set(error, "%s: EVENT_LOG has to be a full path, such as $(LOG)/EventLog",
                         config_source(config, "EVENT_LOG"));
    }
    return read_styles(config, &styles, error);
}

void job_logs_configure(struct job_logs *logs)
{
    struct config *config = logs->config;
    const char *path = config_text(config, "EVENT_LOG");
    const int64_t size = config_integer(config, "EVENT_LOG_MAX_SIZE");
    struct error checked_before;

    (void)read_styles(config, &logs->styles, &checked_before);
    logs->site_path = path && !text_equal(path, "/dev/null") ? path : NULL;
    logs->site_attributes = config_text(config, "EVENT_LOG_JOB_AD_INFORMATION_ATTRS") ?: "";
    journal_set_rotation(logs->journal, size >= 0 ? size : config_integer(config, "MAX_EVENT_LOG"),
                         config_integer(config, "EVENT_LOG_MAX_ROTATIONS"));
}

struct job_logs *job_logs_new(struct journal *journal, struct config *config)
{
    struct job_logs *logs = NEW(struct job_logs);

    *logs = (struct job_logs){ .journal = journal, .config = config };
    return logs;
}

/* NULL if the job has no such log. The caller frees it. */
static char *path_of(const struct job_logs *logs, const struct classad *job, enum log_role role)
{
    if (role == LOG_OF_SITE) {
        return logs->site_path ? xstrdup(logs->site_path) : NULL;
    }

    const char *path = classad_string(job, role == LOG_OF_JOB ? "UserLog" : "DAGManNodesLog", "");

    if (*path == '\0' || text_equal(path, "/dev/null")) {
        return NULL;
    }
    return path_join(classad_string(job, "Iwd", ""), path);
}

bool job_logs_want(const struct job_logs *logs, const struct classad *job)
{
    return logs->site_path != NULL || classad_lookup(job, "UserLog") != NULL ||
           classad_lookup(job, "DAGManNodesLog") != NULL ||
           classad_integer(job, "JobNotification", NOTIFY_NEVER) != NOTIFY_NEVER;
}

static void flush_log(struct log_batch *batch, enum log_role role)
{
    const bool is_owners = role != LOG_OF_SITE;
    const struct log_name name = { is_owners ? batch->owner->account : JOURNAL_SITE,
                                   batch->paths[role] };

    if (batch->texts[role].length > 0) {
        journal_add(batch->logs->journal, name, batch->texts[role].data);
        if (batch->written != NULL && is_owners) {
            journal_then(batch->logs->journal, name, UNTIL_TRIED, *batch->written);
            batch->written_count++;
        }
    }
    buffer_release(&batch->texts[role]);
    free(TAKE(batch->paths[role]));
}

void job_logs_flush(struct log_batch *batch)
{
    for (enum log_role role = 0; role < LOG_ROLE_COUNT; role++) {
        flush_log(batch, role);
    }
}

/* Sets the values that the listed attributes have in `from`. */
static void copy_values(const char *list, const struct classad *from, struct classad *to)
{
    AUTO_STRINGS names = { 0 };

    text_split(list, LIST_SEPARATORS, &names);
    ARRAY_FOREACH(name, &names) {
        const struct value value = classad_evaluate(from, *name, NULL);

        if (value.type != VALUE_UNDEFINED && value.type != VALUE_ERROR) {
            AUTO(expr) *constant = expr_from_value(value);

            classad_set(to, *name, constant);
        }
    }
}

static void describe_slot(const struct classad *job, const struct classad *slot,
                          struct classad *details)
{
    AUTO(classad) *properties = classad_new();

    copy_values(classad_string(job, "UserLogExecuteEventAttrs", ""), slot, properties);
    copy_values(classad_string(slot, "MachineResources", "Cpus Memory Disk"), slot, properties);
    classad_remove(properties, "Swap");

    AUTO(expr) *nested = expr_from_value(classad_value(properties));

    classad_set(details, "ExecuteProps", nested);
}

static bool passes_mask(const struct classad *job, enum event_kind kind)
{
    AUTO_STRINGS numbers = { 0 };
    int64_t number = 0;

    text_split(classad_string(job, "DAGManNodesMask", ""), LIST_SEPARATORS, &numbers);
    ARRAY_FOREACH(text, &numbers) {
        if (text_to_integer(*text, kind, kind, &number)) {
            return true;
        }
    }
    return numbers.count == 0;
}

static void write_event(const struct job_logs *logs, enum log_role role, const struct classad *job,
                        struct event_heading heading, const struct classad *details,
                        struct buffer *out)
{
    struct event_style style = logs->styles.of[role];
    const char *attributes = role == LOG_OF_SITE  ? logs->site_attributes
                             : role == LOG_OF_JOB ? classad_string(job, "JobAdInformationAttrs", "")
                                                  : "";

    if (role == LOG_OF_JOB && classad_boolean(job, "UserLogUseXML", false)) {
        style.form = EVENTS_AS_XML;
    }
    event_write_styled(&heading, details, &style, out);
    if (*attributes != '\0') {
        AUTO(classad) *information = event_information_on(&heading, details, &style);

        copy_values(attributes, job, information);
        heading.kind = EVENT_JOB_AD_INFORMATION;
        event_write_styled(&heading, information, &style, out);
    }
}

/* True if the job has that log. One file that is named as both is the workflow's. */
static bool aim(struct log_batch *batch, const struct classad *job, enum log_role role)
{
    AUTO_FREE char *path = path_of(batch->logs, job, role);
    AUTO_FREE char *workflows =
        role == LOG_OF_JOB ? path_of(batch->logs, job, LOG_OF_WORKFLOW) : NULL;

    if (path == NULL || (workflows != NULL && text_equal(path, workflows))) {
        return false;
    }
    if (batch->paths[role] == NULL || !text_equal(path, batch->paths[role]) ||
        batch->texts[role].length >= FRAME_SLICE_BYTES) {
        flush_log(batch, role);
        batch->paths[role] = TAKE(path);
    }
    return true;
}

static void notify(const struct log_batch *batch, const struct classad *job, enum event_kind kind)
{
    AUTO(classad) *letter = notification_for(batch->logs->config, job, kind);
    AUTO_BUFFER text = { 0 };

    if (letter != NULL) {
        classad_encode(letter, CLASSAD_WHOLE, &text);
        journal_add(batch->logs->journal, (struct log_name){ batch->owner->account, JOURNAL_MAIL },
                    text.data);
    }
}

void job_logs_add(struct log_batch *batch, const struct classad *job, const struct classad *slot,
                  int64_t time_ms, const struct job_events *events)
{
    ARRAY_FOREACH(event, events) {
        const bool is_clusters =
            event->kind >= EVENT_CLUSTER_SUBMIT && event->kind <= EVENT_FACTORY_RESUMED;
        struct event_heading heading = { event->kind, job_id_of(job), .time_ms = time_ms };

        if (is_clusters) {
            heading.id.proc = WHOLE_CLUSTER;
        } else if (event->kind == EVENT_EXECUTE && slot != NULL) {
            describe_slot(job, slot, event->details);
        }
        for (enum log_role role = 0; role < LOG_ROLE_COUNT; role++) {
            if (aim(batch, job, role) &&
                (role != LOG_OF_WORKFLOW || passes_mask(job, event->kind))) {
                write_event(batch->logs, role, job, heading, event->details, &batch->texts[role]);
            }
        }
        notify(batch, job, event->kind);
    }
}

void job_logs_tell(struct job_logs *logs, const struct owner *owner, const struct classad *job,
                   enum event_kind kind, const struct classad *details)
{
    struct log_batch batch = { .logs = logs, .owner = owner };
    AUTO_JOB_EVENTS events = { 0 };

    job_events_add(&events, kind, details);
    job_logs_add(&batch, job, NULL, clock_wall_ms(), &events);
    job_logs_flush(&batch);
}

static void on_one_written(void *context, struct job_id job, const char *failure)
{
    struct junction *junction = context;

    if (--junction->waits == 0) {
        junction->sequel.run(junction->sequel.context, job, failure);
        free(junction);
    }
}

void job_logs_then(struct job_logs *logs, const struct job *job, struct sequel sequel)
{
    const char *account = job->cluster->owner->account;
    AUTO_FREE char *own = path_of(logs, job->ad, LOG_OF_JOB);
    AUTO_FREE char *workflows = path_of(logs, job->ad, LOG_OF_WORKFLOW);

    if (own != NULL && workflows != NULL) {
        struct junction *junction = NEW(struct junction);

        *junction = (struct junction){ sequel, 2 };
        sequel = (struct sequel){ on_one_written, junction, sequel.job };
        journal_then(logs->journal, (struct log_name){ account, workflows }, UNTIL_WRITTEN, sequel);
    }
    journal_then(logs->journal, (struct log_name){ account, own ?: workflows }, UNTIL_WRITTEN,
                 sequel);
}
