/* condor_watch_q - shows the progress of jobs as it happens, and can exit with their status. */
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/tool.h"
#include "lib/report/fetch.h"
#include "tools/condor_watch_q/frame.h"
#include "tools/condor_watch_q/job_log.h"
#include "tools/condor_watch_q/screen.h"

enum {
    /* Between reckonings: at least so long, and so many times what the last one took. */
    SHORTEST_REST_MS = 100,
    REST_FACTOR = 20,
    LONGEST_REST_MS = 2000,
    WATCHING = -2,
};

struct watch {
    struct wishes wishes;
    struct config *config;
    struct classad *request;
    struct cluster_feed *feed; /* may be NULL */
    ARRAY(struct job_log *) logs;
    struct board board;
    struct layout layout;
    bool refreshes;
    bool has_begun;
    bool is_unreckoned;
    uint64_t shown_fingerprint;
    int64_t next_frame_ms;
};

static int open_sources(struct watch *watch, struct error *error)
{
    const struct wishes *wishes = &watch->wishes;

    ARRAY_FOREACH(path, &wishes->files) {
        struct job_log *log = job_log_open(*path, wishes, error);

        if (log == NULL) {
            return -1;
        }
        ARRAY_PUSH(&watch->logs, log);
    }
    if (!wishes_need_schedd(wishes)) {
        return 0;
    }
    if (config_require(&watch->config, error) < 0 ||
        (watch->request = wishes_request(wishes, error)) == NULL ||
        (watch->feed = cluster_feed_open(watch->config, &wishes->schedd, watch->request, error)) ==
            NULL) {
        return -1;
    }
    ARRAY_FOREACH(cluster, &wishes->clusters) {
        cluster_feed_expect(watch->feed, *cluster);
    }
    return 0;
}

static bool is_on(enum choice choice, bool by_default)
{
    return choice == UNCHOSEN ? by_default : choice == CHOSEN_ON;
}

/* With -wait a status of 0 speaks for the jobs, so neither a key nor Ctrl-C may give one. */
static void open_screen(struct watch *watch)
{
    const struct wishes *wishes = &watch->wishes;
    const bool is_lively = terminal_is_lively(STDOUT_FILENO);
    const bool reads_keys = isatty(STDIN_FILENO) &&
                            is_on(wishes->exits_on_key, isatty(STDOUT_FILENO) && !wishes->waits);

    watch->refreshes = isatty(STDOUT_FILENO) && is_on(wishes->refreshes, is_lively);
    watch->layout = (struct layout){
        .style = { is_on(wishes->colours, is_lively), is_lively && terminal_has_unicode() },
        .is_confined = isatty(STDOUT_FILENO),
        .hint = watch->refreshes && reads_keys ? "Press any key to exit" : NULL,
    };
    screen_open(watch->refreshes, reads_keys, !wishes->waits);
}

static int take_news(struct watch *watch, struct error *error)
{
    watch->is_unreckoned |= watch->feed != NULL && cluster_feed_advance(watch->feed);
    ARRAY_FOREACH(log, &watch->logs) {
        AUTO_STRINGS warnings = { 0 };
        const int status = job_log_advance(*log, &warnings, error);

        ARRAY_FOREACH(warning, &warnings) {
            screen_clear();
            tool_warn("%s", *warning);
            watch->next_frame_ms = 0;
        }
        if (status < 0) {
            return -1;
        }
        watch->is_unreckoned |= status > 0;
    }
    return 0;
}

static bool is_in_feed(const struct watch *watch, int32_t cluster)
{
    return watch->feed != NULL && cluster_feed_knows(watch->feed, cluster);
}

static void reckon(struct watch *watch)
{
    board_begin(&watch->board);
    if (watch->feed != NULL) {
        ARRAY_FOREACH(cluster, cluster_feed_states(watch->feed)) {
            board_add(&watch->board, *cluster);
        }
    }
    ARRAY_FOREACH(log, &watch->logs) {
        ARRAY_FOREACH(cluster, job_log_states(*log)) {
            if (!is_in_feed(watch, (*cluster)->id)) {
                board_add(&watch->board, *cluster);
            }
        }
    }
    board_end(&watch->board);
    watch->is_unreckoned = false;
}

/* What is not refreshed in place is shown only when it has changed. */
static bool has_more_to_show(const struct watch *watch)
{
    return watch->refreshes ||
           watch->shown_fingerprint != watch->board.fingerprint + (watch->layout.trouble != NULL);
}

static void show(struct watch *watch)
{
    AUTO_BUFFER frame = { 0 };

    if (!has_more_to_show(watch)) {
        return;
    }
    watch->layout.size = terminal_size(STDOUT_FILENO);
    watch->layout.size.rows *= watch->refreshes;
    frame_write(&watch->board, &watch->layout, &frame);
    screen_show(&frame);
    watch->shown_fingerprint = watch->board.fingerprint + (watch->layout.trouble != NULL);
    watch->next_frame_ms = clock_steady_ms() + watch->wishes.interval_ms;
}

static void show_last(struct watch *watch)
{
    watch->layout.hint = NULL;
    show(watch);
}

/* Each of these returns the exit status, -1 or WATCHING. */
static int begin(struct watch *watch, struct error *error)
{
    const struct wishes *wishes = &watch->wishes;
    const bool is_empty = watch->board.all.sum.total == 0 && !watch->board.all.sum.is_active;

    watch->has_begun = true;
    ARRAY_FOREACH(cluster, &wishes->clusters) {
        if (watch->feed != NULL && !is_in_feed(watch, *cluster) && wishes->waits) {
            return error_set(error, "cluster %d is neither in the queue nor in the history",
                             *cluster);
        }
    }
    if (is_empty && wishes->waits && wishes->files.count + wishes->batches.count > 0) {
        return error_set(error, "there are no such jobs to wait for; for a batch that has left "
                                "the queue, name its clusters");
    }
    if (is_empty && wishes->files.count == 0) {
        tool_warn("No jobs found, exiting...");
        return EXIT_SUCCESS;
    }
    return WATCHING;
}

static int judge(struct watch *watch)
{
    const struct board *board = &watch->board;

    /* A log may have yet to get its first event. */
    if (board->all.sum.total == 0 && !watch->wishes.waits) {
        return WATCHING;
    }
    ARRAY_FOREACH(condition, &watch->wishes.conditions) {
        if (board_meets(board, condition)) {
            AUTO_BUFFER now = { 0 };

            show_last(watch);
            frame_add_time(&now);
            printf("Exiting with code %d because of condition \"%s\" at %s\n", condition->status,
                   condition->name, now.data);
            return condition->status;
        }
    }
    if (!watch->wishes.waits || board->all.sum.is_active) {
        return WATCHING;
    }
    show_last(watch);
    if (board->forgotten_count > 0) {
        tool_warn("the history no longer says how %" PRId64 " of the jobs ended",
                  board->forgotten_count);
    }
    return board->status;
}

static int take_turn(struct watch *watch, struct error *error)
{
    if (take_news(watch, error) < 0) {
        return -1;
    }

    const bool is_current = watch->feed == NULL || cluster_feed_is_current(watch->feed);
    const char *trouble = watch->feed ? cluster_feed_trouble(watch->feed) : NULL;
    int status = WATCHING;

    if (trouble != NULL || is_current) {
        watch->layout.trouble = trouble;
    }
    if (is_current && (watch->is_unreckoned || !watch->has_begun)) {
        reckon(watch);
        status = watch->has_begun ? WATCHING : begin(watch, error);
        status = status == WATCHING ? judge(watch) : status;
    }
    if (status == WATCHING && watch->has_begun && clock_steady_ms() >= watch->next_frame_ms) {
        show(watch);
    }
    return status;
}

/* Returns true if a key was pressed. */
static bool wait_for_news(const struct watch *watch, int64_t busy_ms)
{
    const struct cluster_feed *feed = watch->feed;
    const int fd = feed ? cluster_feed_fd(feed) : -1;
    const bool is_amid_news = fd >= 0 && !cluster_feed_is_current(feed);
    int64_t rest_ms = MAX(MIN(SHORTEST_REST_MS, watch->wishes.interval_ms), REST_FACTOR * busy_ms);
    int64_t timeout_ms = watch->logs.count > 0 ? watch->wishes.interval_ms : INT32_MAX;

    rest_ms = is_amid_news ? 0 : MIN(rest_ms, LONGEST_REST_MS);
    if (rest_ms > 0 && screen_wait(-1, (int)rest_ms)) {
        return true;
    }
    if (feed != NULL && fd < 0) {
        timeout_ms = MIN(timeout_ms, CLUSTER_FEED_RETRY_MS);
    }
    if (watch->has_begun && has_more_to_show(watch)) {
        timeout_ms = MIN(timeout_ms, MAX(0, watch->next_frame_ms - clock_steady_ms()));
    }
    return screen_wait(fd, (int)timeout_ms);
}

static int watch_jobs(struct watch *watch, struct error *error)
{
    open_screen(watch);
    while (true) {
        const int64_t start_ms = clock_steady_ms();
        const int status = take_turn(watch, error);

        if (status != WATCHING || ferror(stdout)) {
            return status == WATCHING ? EXIT_FAILURE : status;
        }
        if (wait_for_news(watch, clock_steady_ms() - start_ms)) {
            show_last(watch);
            return watch->wishes.waits ? EXIT_FAILURE : EXIT_SUCCESS;
        }
    }
}

int main(int argc, char **argv)
{
    struct watch watch = { .board.wishes = &watch.wishes };
    struct error error;

    (void)argc;
    (void)setlocale(LC_CTYPE, "C.UTF-8"); /* for the widths of letters */

    const int status =
        wishes_read(&watch.wishes, argv, &error) < 0 || open_sources(&watch, &error) < 0
            ? -1
            : watch_jobs(&watch, &error);

    screen_close();
    board_release(&watch.board);
    ARRAY_FOREACH(log, &watch.logs) {
        job_log_free(*log);
    }
    ARRAY_RELEASE(&watch.logs);
    cluster_feed_free(watch.feed);
    classad_unref(watch.request);
    config_free(watch.config);
    wishes_release(&watch.wishes);
    return tool_finish(status < 0 ? tool_fail(&error) : status);
}
