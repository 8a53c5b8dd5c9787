/* step_policy.c - when a job may run, when it runs again, and on whose account. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "lib/job/run.h"
#include "lib/submit/steps.h"
#include "lib/submit/values.h"

enum {
    DEFAULT_PREPARATION_S = 300,
};

void step_hold(struct draft *draft)
{
    const bool is_held = setting_boolean(draft, draft_setting(draft, "hold"), false);

    draft_set_integer(draft, "JobStatus", is_held ? JOB_HELD : JOB_IDLE);
    if (is_held) {
        draft_set_integer(draft, "HoldReasonCode", HOLD_AT_SUBMIT);
        draft_set_string(draft, "HoldReason", "submitted on hold at user's request");
    }
}

/* Adds " || expression", with parentheses only where they are needed. */
static void add_alternative(struct buffer *out, const struct expr *expr)
{
    AUTO_BUFFER text = { 0 };

    expr_print(expr, SYNTAX_OLD, &text);
    buffer_printf(out,
                  strstr(buffer_text(&text), " ? ") || strstr(buffer_text(&text), "?:") ? " || (%s)"
                                                                                        : " || %s",
                  buffer_text(&text));
}

static void add_retry_until(struct draft *draft, const struct setting *setting, struct buffer *out)
{
    const struct expr *expr = setting_expression(draft, setting);

    if (expr == NULL) {
        return;
    }

    const struct value value = expr_evaluate(expr, NULL, NULL);

    if (value.type == VALUE_INTEGER) {
        buffer_printf(out, " || ExitCode =?= %" PRId64, value.integer);
    } else {
        add_alternative(out, expr);
    }
}

void step_retries(struct draft *draft)
{
    const struct setting *most = draft_setting(draft, "max_retries");
    const struct setting *success = draft_setting(draft, "success_exit_code");
    const struct setting *until = draft_setting(draft, "retry_until");
    const struct setting *own = draft_setting(draft, "on_exit_remove");
    AUTO_BUFFER is_done = { 0 };

    if (most == NULL && success == NULL && until == NULL) {
        draft_set(draft, "OnExitRemove", setting_expression(draft, own));
        return;
    }

    draft_set_integer(draft, "JobMaxRetries",
                      setting_integer(draft, most, 0, draft->site.usual_retries));
    if (success != NULL) {
        draft_set_integer(draft, "JobSuccessExitCode",
                          setting_integer(draft, success, INT32_MIN, 0));
    }
    buffer_printf(&is_done, "NumJobCompletions > JobMaxRetries || ExitCode =?= %s",
                  success != NULL ? "JobSuccessExitCode" : "0");
    add_retry_until(draft, until, &is_done);

    const struct expr *expr = setting_expression(draft, own);

    if (expr != NULL) {
        add_alternative(&is_done, expr);
    }
    draft_set_formula(draft, "OnExitRemove", buffer_text(&is_done));
    if (draft_lookup(draft, "OnExitHold") == NULL) {
        draft_set_boolean(draft, "OnExitHold", false);
    }
}

static const char *account_name(struct draft *draft, const char *command)
{
    const struct setting *setting = draft_setting(draft, command);

    if (setting != NULL && strpbrk(setting->text, " \t\n") != NULL) {
        draft_refuse(draft, setting, "this name has a blank in it; write it as one word");
    } else if (setting != NULL && strchr(setting->text, '"') != NULL) {
        draft_warn(draft, setting, "the quotes become part of the name; remove them");
    }
    return setting != NULL ? setting->text : NULL;
}

void step_accounting(struct draft *draft)
{
    const char *group = account_name(draft, "accounting_group");
    const char *user = account_name(draft, "accounting_group_user");
    const struct setting *nice = draft_setting(draft, "nice_user");

    if (setting_boolean(draft, nice, false)) {
        if (group != NULL) {
            draft_warn(draft, nice, "this is not used, since accounting_group is set; remove one");
        } else {
            group = draft_knob(draft, "NICE_USER_ACCOUNTING_GROUP_NAME");
        }
        if (draft_lookup(draft, "MaxJobRetirementTime") == NULL) {
            draft_set_integer(draft, "MaxJobRetirementTime", 0);
        }
    }
    if (group == NULL && user == NULL) {
        return;
    }
    user = user != NULL ? user : classad_string(draft->grant, "Owner", "");

    AUTO_FREE char *account = group != NULL ? xasprintf("%s.%s", group, user) : xstrdup(user);

    if (group != NULL) {
        draft_set_string(draft, "AcctGroup", group);
    }
    draft_set_string(draft, "AcctGroupUser", user);
    draft_set_string(draft, "AccountingGroup", account);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* NAME, or NAME:COUNT, which sets `count`. */
static bool read_limit(const char *text, double *count)
{
    const size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_.");

    return length > 0 && (text[length] == '\0' ||
                          (text[length] == ':' && text_to_real(text + length + 1, count)));
}

void step_limits(struct draft *draft)
{
    const struct setting *list = draft_setting(draft, "concurrency_limits");
    const struct setting *formula = draft_setting(draft, "concurrency_limits_expr");
    AUTO_STRINGS limits = { 0 };
    AUTO_BUFFER text = { 0 };

    if ((list != NULL || formula != NULL) && draft_is_local(draft)) {
        draft_warn(draft, list ?: formula,
                   "this limits only jobs that run in slots; use the vanilla universe");
    }
    if (list == NULL) {
        draft_set(draft, "ConcurrencyLimits", setting_expression(draft, formula));
        return;
    }
    if (formula != NULL) {
        draft_refuse(draft, formula, "this does not go with concurrency_limits; remove one");
    }
    text_split(list->text, LIST_SEPARATORS, &limits);
    ARRAY_FOREACH(limit, &limits) {
        double count = 1;

        for (char *letter = *limit; *letter != '\0'; letter++) {
            *letter = (char)tolower((unsigned char)*letter);
        }
        if (!read_limit(*limit, &count)) {
            draft_refuse(draft, list, "%s is not a limit; write NAME or NAME:COUNT", *limit);
        } else if (count <= 0) {
            draft_warn(draft, list, "%s counts as 1; give a count above 0, or remove it", *limit);
        }
    }
    if (limits.count > 1) {
        qsort(limits.items, limits.count, sizeof *limits.items, compare_texts);
    }
    add_joined(&text, &limits);
    draft_set_string(draft, "ConcurrencyLimits", buffer_text(&text));
}

static void set_deferral_figure(struct draft *draft, const char *attribute,
                                const char *cron_command, const char *command, int64_t usual)
{
    const struct setting *setting = draft_setting(draft, cron_command);

    setting = setting != NULL ? setting : draft_setting(draft, command);
    if (setting == NULL) {
        draft_set_integer(draft, attribute, usual);
    } else {
        draft_set(draft, attribute, setting_expression(draft, setting));
    }
}

void step_deferral(struct draft *draft)
{
    static const char *const triggers[] = { "DeferralTime",   "CronMinute", "CronHour",
                                            "CronDayOfMonth", "CronMonth",  "CronDayOfWeek" };
    const struct setting *start = draft_setting(draft, "deferral_time");
    bool is_deferred = false;
    double seconds = 0;

    for (size_t i = 0; i < COUNT_OF(triggers); i++) {
        is_deferred |= draft_lookup(draft, triggers[i]) != NULL;
    }
    if (!is_deferred) {
        return;
    }

    const struct value value = classad_evaluate(draft->ad, "DeferralTime", NULL);

    if (value.type == VALUE_STRING || (value_to_real(value, &seconds) && seconds < 0)) {
        draft_refuse(draft, start, "this is not a time; write the seconds since 1970");
    }
    set_deferral_figure(draft, "DeferralWindow", "cron_window", "deferral_window", 0);
    set_deferral_figure(draft, "DeferralPrepTime", "cron_prep_time", "deferral_prep_time",
                        DEFAULT_PREPARATION_S);
    draft_set_integer(draft, "ScheddInterval", DEFAULT_PREPARATION_S);
}

void parse_checkpoint_code(struct draft *draft, struct setting *setting)
{
    parse_integer(draft, setting);
    draft_set_boolean(draft, "WantFTOnCheckpoint", true);
}
