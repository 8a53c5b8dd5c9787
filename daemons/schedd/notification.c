#include "daemons/schedd/notification.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/mail_address.h"
#include "lib/job/standing.h"

enum {
    /* A mail server may refuse a line of more than 998 bytes. */
    LONGEST_LINE = 900,
    MOST_ATTRIBUTES = 200,
};

/* By condor_hold, by `hold = true`, and while its input is spooled. */
static bool is_held_on_purpose(const struct classad *job)
{
    const int64_t code = classad_integer(job, "HoldReasonCode", 0);

    return code == 1 || code == 15 || code == 16;
}

static bool is_wanted(const struct classad *job, enum event_kind kind)
{
    const int64_t level = classad_integer(job, "JobNotification", NOTIFY_NEVER);

    switch (kind) {
    case EVENT_EXECUTE:
        return level == NOTIFY_START && classad_integer(job, "NumJobStarts", 0) == 1;
    case EVENT_TERMINATED:
        return level == NOTIFY_ALWAYS || level == NOTIFY_COMPLETE ||
               (level == NOTIFY_ERROR && job_has_failed(job));
    case EVENT_HELD:
        return (level == NOTIFY_ALWAYS || level == NOTIFY_ERROR) && !is_held_on_purpose(job);
    default:
        return false;
    }
}

static void add_address(struct buffer *out, const char *address, const char *domain)
{
    const bool is_bare = strchr(address, '@') == NULL && domain != NULL;

    buffer_printf(out, "%s%s%s%s", out->length > 0 ? ", " : "", address, is_bare ? "@" : "",
                  is_bare ? domain : "");
}

/* With no usable address in NotifyUser, the owner gets it. */
static void set_recipients(struct config *config, const struct classad *job, struct classad *letter)
{
    const char *domain = config_text(config, "EMAIL_DOMAIN") ?: config_text(config, "UID_DOMAIN");
    AUTO_STRINGS addresses = { 0 };
    AUTO_BUFFER list = { 0 };

    text_split(classad_string(job, "NotifyUser", ""), MAIL_ADDRESS_SEPARATORS, &addresses);
    ARRAY_FOREACH(address, &addresses) {
        if (mail_address_is_usable(*address) && list.length + strlen(*address) < LONGEST_LINE) {
            add_address(&list, *address, domain);
        }
    }
    if (list.length == 0) {
        add_address(&list, classad_string(job, "Owner", ""), domain);
    }
    classad_set_string(letter, "To", list.data);
}

/* No line starts with the user's text, which mail(1) would search for escapes. */
static void add_row(struct buffer *body, const char *label, const char *text)
{
    AUTO_BUFFER printable = { 0 };

    text_add_printable(&printable, text);
    if (*text != '\0') {
        buffer_printf(body, "%-18s%.*s%s\n", label, LONGEST_LINE, printable.data,
                      printable.length > LONGEST_LINE ? " [cut]" : "");
    }
}

static void add_date(struct buffer *body, const char *label, const struct classad *job,
                     const char *attribute)
{
    const time_t when = classad_integer(job, attribute, 0);
    struct tm calendar;
    char text[64];

    if (when > 0 && localtime_r(&when, &calendar) != NULL &&
        strftime(text, sizeof text, "%F %T %Z", &calendar) > 0) {
        add_row(body, label, text);
    }
}

static void add_amount(struct buffer *body, const char *label, const struct classad *job,
                       const char *attribute, const char *unit)
{
    const double amount = classad_real(job, attribute, NAN);
    AUTO_FREE char *text = xasprintf("%.0f%s", amount, unit);

    if (isfinite(amount)) {
        add_row(body, label, text);
    }
}

static void add_figures(struct buffer *body, const struct classad *job)
{
    add_date(body, "Completed at:", job, "CompletionDate");
    add_amount(body, "Runs:", job, "NumJobStarts", "");
    add_amount(body, "Run time:", job, "RemoteWallClockTime", " seconds");
    add_amount(body, "User CPU time:", job, "CumulativeRemoteUserCpu", " seconds");
    add_amount(body, "System CPU time:", job, "CumulativeRemoteSysCpu", " seconds");
    add_amount(body, "Memory used:", job, "MemoryUsage", " MB");
    add_amount(body, "Memory requested:", job, "RequestMemory", " MB");
}

static void add_attributes(struct buffer *body, const struct classad *job)
{
    AUTO_STRINGS names = { 0 };

    text_split(classad_string(job, "EmailAttributes", ""), LIST_SEPARATORS, &names);
    for (size_t i = 0; i < names.count && i < MOST_ATTRIBUTES; i++) {
        AUTO_BUFFER value = { 0 };

        if (classad_is_plain_name(names.items[i])) {
            value_print(classad_evaluate(job, names.items[i], NULL), &value);
            buffer_printf(body, "%s%s = ", i == 0 ? "\n" : "", names.items[i]);
            buffer_truncate(&value, value.length > LONGEST_LINE ? LONGEST_LINE : value.length);
            text_add_printable(body, value.data);
            buffer_add_char(body, '\n');
        }
    }
}

static char *describe(const struct classad *job, enum event_kind kind)
{
    if (kind != EVENT_TERMINATED) {
        return xstrdup(kind == EVENT_HELD ? "is held" : "has started");
    }
    return classad_boolean(job, "ExitBySignal", false)
               ? xasprintf("was killed by signal %" PRId64, classad_integer(job, "ExitSignal", 0))
               : xasprintf("exited normally with status %" PRId64,
                           classad_integer(job, "ExitCode", 0));
}

static void write_body(struct config *config, const struct classad *job, enum event_kind kind,
                       struct buffer *body)
{
    const char *support = config_text(config, "CONDOR_SUPPORT_EMAIL");

    add_row(body, "Hold reason:", kind == EVENT_HELD ? classad_string(job, "HoldReason", "") : "");
    add_row(body, "Batch:", classad_string(job, "JobBatchName", ""));
    add_row(body, "Program:", classad_string(job, "Cmd", ""));
    add_row(body, "Arguments:", classad_string(job, "Arguments", classad_string(job, "Args", "")));
    add_row(body, "Folder:", classad_string(job, "Iwd", ""));
    add_row(body,
            "Slot:", classad_string(job, "RemoteHost", classad_string(job, "LastRemoteHost", "")));
    add_date(body, "Submitted at:", job, "QDate");
    if (kind != EVENT_EXECUTE) {
        add_figures(body, job);
    }
    add_attributes(body, job);
    buffer_printf(body, "\n-- \n%s\n", config_text(config, "EMAIL_SIGNATURE") ?: "");
    if (support != NULL) {
        buffer_printf(body, "Questions go to %s.\n", support);
    }
}

struct classad *notification_for(struct config *config, const struct classad *job,
                                 enum event_kind kind)
{
    if (!is_wanted(job, kind)) {
        return NULL;
    }

    const struct job_id id = job_id_of(job);
    const char *sender = config_text(config, "MAIL_FROM");
    AUTO_FREE char *what = describe(job, kind);
    AUTO_FREE char *subject = xasprintf("[Kuntur] Condor Job %d.%d %s", id.cluster, id.proc, what);
    AUTO_BUFFER body = { 0 };
    struct classad *letter = classad_new();

    buffer_printf(&body, "Job %d.%d %s.\n\n", id.cluster, id.proc, what);
    write_body(config, job, kind, &body);
    set_recipients(config, job, letter);
    classad_set_string(letter, "Subject", subject);
    classad_set_string(letter, "Body", body.data);
    classad_set_string(letter, "Sendmail", config_text(config, "SENDMAIL") ?: "");
    classad_set_string(letter, "Mail", config_text(config, "MAIL") ?: "");
    if (sender != NULL) {
        classad_set_string(letter, "From", sender);
    }
    return letter;
}
