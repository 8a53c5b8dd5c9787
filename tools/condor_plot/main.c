/* condor_plot - draws what the jobs of a cluster, a DAG or a log did. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/terminal.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/eventlog/splitter.h"
#include "lib/plot/plot.h"
#include "lib/plot/sources.h"
#include "lib/report/fetch.h"

enum {
    MOST_WARNINGS = 5,
    PIECE_SIZE = 64 * 1024,
};

enum form {
    FORM_UNSAID,
    FORM_TEXT,
    FORM_HTML,
    FORM_SVG,
};

static const struct {
    const char *name; /* of its option, or a file's ending */
    enum form form;
} form_names[] = {
    { "text", FORM_TEXT }, { "txt", FORM_TEXT }, { "html", FORM_HTML },
    { "htm", FORM_HTML },  { "svg", FORM_SVG },
};

struct settings {
    struct strings logs;
    ARRAY(struct job_id) jobs;
    struct buffer subject; /* the operands, as a title */
    struct destination schedd;
    enum form form;
    const char *output;
    const char *title;
    int64_t width;
};

static enum form form_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(form_names); i++) {
        if (text_equal_nocase(name, form_names[i].name)) {
            return form_names[i].form;
        }
    }
    return FORM_UNSAID;
}

static int take_form(struct option_use *use, struct error *error)
{
    enum form *form = use->target;

    if (*form != FORM_UNSAID && *form != form_named(use->row->name)) {
        return error_set(error, "give only one of -text, -html and -svg");
    }
    *form = form_named(use->row->name);
    return 0;
}

static int take_width(struct option_use *use, struct error *error)
{
    if (!text_to_integer(use->value, PLOT_LEAST_COLUMNS, PLOT_MOST_COLUMNS, use->target)) {
        return error_set(error, "-width needs a number from %d to %d, not \"%s\"",
                         PLOT_LEAST_COLUMNS, PLOT_MOST_COLUMNS, use->value);
    }
    return 0;
}

static int take_operand(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;
    AUTO_FREE char *nodes_log = xasprintf("%s.nodes.log", use->value);
    struct job_id id;

    (void)error;
    if (job_id_parse(use->value, &id)) {
        ARRAY_PUSH(&settings->jobs, id);
    } else {
        strings_add(&settings->logs, access(nodes_log, F_OK) == 0 ? nodes_log : use->value);
    }
    buffer_printf(&settings->subject, "%s%s", settings->subject.length > 0 ? ", " : "",
                  basename(use->value));
    return 0;
}

#define AT(member) .field = offsetof(struct settings, member)

/* clang-format off */
static const struct option_row options[] = {
    { "output", 1, .value = "FILE", .apply = option_set_text, AT(output),
      .help = "write to that file, in the form that its ending names" },
    { "html", 2, .apply = take_form, AT(form), .help = "make a web page" },
    { "svg", 1, .apply = take_form, AT(form), .help = "make a picture" },
    { "text", 2, .apply = take_form, AT(form), .help = "draw in characters, as by default" },
    { "title", 2, .value = "TEXT", .apply = option_set_text, AT(title),
      .help = "what stands above the charts" },
    { "width", 1, .value = "COLUMNS", .apply = take_width, AT(width),
      .help = "how wide the text is, in place of the terminal's width" },
    { "name", 1, .value = "NAME", .apply = option_set_text, AT(schedd.name),
      .help = "ask that schedd" },
    { "pool", 1, .value = "HOST[:PORT]", .apply = option_set_text, AT(schedd.pool),
      .help = "look for it in that pool" },
    { 0 },
};
/* clang-format on */

static bool is_same_file(const char *a, const char *b)
{
    struct stat left;
    struct stat right;

    return stat(a, &left) == 0 && stat(b, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}

static int check_output(struct settings *settings, struct error *error)
{
    const char *dot = strrchr(settings->output, '.');

    settings->form = settings->form ?: form_named(dot ? dot + 1 : "");
    if (settings->form == FORM_UNSAID) {
        return error_set(error,
                         "cannot tell what %s is to hold: end its name in .html, .svg or .txt, or "
                         "give -html, -svg or -text",
                         settings->output);
    }
    ARRAY_FOREACH(log, &settings->logs) {
        if (is_same_file(*log, settings->output)) {
            return error_set(error, "-output would overwrite the log %s", *log);
        }
    }
    return 0;
}

static int read_command_line(char **argv, struct settings *settings, struct error *error)
{
    const struct command_line line = {
        .usage = "[OPTION]... [LOG | DAG_FILE]... [CLUSTER[.PROC]]...",
        .summary = "Draws jobs' phases by host, how many ran at once, and how long they took.",
        .groups = (const struct option_group[]){ { options, settings }, { 0 } },
        .operand = take_operand,
    };

    if (options_parse(&line, argv, error) < 0 ||
        (settings->output != NULL && check_output(settings, error) < 0)) {
        return -1;
    }
    if (settings->subject.length == 0) {
        return error_set(error, "name a cluster, a job, a DAG's file or a job log");
    }
    if (settings->logs.count > 0 && (settings->schedd.name || settings->schedd.pool)) {
        return error_set(error, "a log is read with no schedd, so leave out -name and -pool");
    }
    if (settings->width > 0 && settings->form > FORM_TEXT) {
        return error_set(error, "-width is for text; a page or a picture scales to fit");
    }
    return 0;
}

static bool is_selected(const struct settings *settings, struct job_id id)
{
    ARRAY_FOREACH(jobs, &settings->jobs) {
        if (jobs->cluster == id.cluster && (jobs->proc == WHOLE_CLUSTER || jobs->proc == id.proc)) {
            return true;
        }
    }
    return settings->jobs.count == 0;
}

struct reading {
    const char *path;
    struct event_splitter splitter;
    size_t found;
    size_t skipped;
};

static void take_piece(const struct settings *settings, struct reading *reading, const char *piece,
                       size_t length, struct chronicle *chronicle)
{
    const int64_t now_s = clock_wall_s();
    enum event_outcome outcome = EVENT_NOT_YET;
    struct event event;
    struct error damage;

    event_splitter_add(&reading->splitter, piece, length);
    while ((outcome = event_splitter_next(&reading->splitter, &event, &damage)) != EVENT_NOT_YET) {
        reading->found += outcome == EVENT_FOUND;
        if (outcome == EVENT_FOUND && is_selected(settings, event.id)) {
            chronicle_take_event(chronicle, &event, now_s);
        } else if (outcome == EVENT_SKIPPED && ++reading->skipped <= MOST_WARNINGS) {
            tool_warn("%s: %s", reading->path, damage.message);
        }
    }
}

static int read_log(const struct settings *settings, const char *path, struct chronicle *chronicle,
                    struct error *error)
{
    AUTO_CLOSE int fd =
        text_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    struct reading reading = { .path = path };
    char piece[PIECE_SIZE];
    ssize_t length = -1;

    while (fd >= 0 && (length = read(fd, piece, sizeof piece)) > 0) {
        take_piece(settings, &reading, piece, (size_t)length, chronicle);
    }
    if (length < 0) {
        error_set_errno(error, "cannot read the job log %s", path);
    }
    take_piece(settings, &reading, "\n", 1, chronicle); /* which a pasted log may lack */
    event_splitter_release(&reading.splitter);
    if (reading.skipped > MOST_WARNINGS) {
        tool_warn("%zu more parts of %s were passed over", reading.skipped - MOST_WARNINGS, path);
    }
    if (length == 0 && reading.found == 0) {
        return error_set(error,
                         "%s has no events: name the file that a submit file gave as its log, or a "
                         "DAG that has run",
                         path);
    }
    return length < 0 ? -1 : 0;
}

static int read_logs(const struct settings *settings, struct chronicle *chronicle,
                     struct error *error)
{
    /* Without TZ, the C library looks at that file again for each event. */
    (void)setenv("TZ", ":/etc/localtime", 0);
    ARRAY_FOREACH(log, &settings->logs) {
        if (read_log(settings, *log, chronicle, error) < 0) {
            return -1;
        }
    }
    if (chronicle->jobs.count == 0) {
        return error_set(error, "there is nothing to draw of %s: no such job is logged",
                         settings->subject.data);
    }
    return 0;
}

static int ask_schedd(const struct settings *settings, struct chronicle *chronicle,
                      struct error *error)
{
    AUTO(config) *config = NULL;
    AUTO(client) *schedd =
        config_require(&config, error) == 0 ? client_open(config, &settings->schedd, error) : NULL;

    ARRAY_FOREACH(jobs, &settings->jobs) {
        if (schedd == NULL || chronicle_fetch(chronicle, schedd, *jobs, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static void draw(const struct settings *settings, const struct chronicle *chronicle,
                 struct buffer *out)
{
    const int fd = settings->output ? -1 : STDOUT_FILENO;
    const int64_t columns = settings->width ?: terminal_size(fd).columns;
    const struct plot_terminal terminal = {
        .columns = (size_t)MIN(MAX(columns, PLOT_LEAST_COLUMNS), PLOT_MOST_COLUMNS),
        .has_colour = terminal_is_lively(fd),
        .has_unicode = terminal_has_unicode(),
    };

    if (settings->form == FORM_HTML) {
        plot_write_html(chronicle, out);
    } else if (settings->form == FORM_SVG) {
        plot_write_svg(chronicle, out);
    } else {
        plot_write_text(chronicle, terminal, out);
    }
}

static int save(const char *path, const struct buffer *drawing, struct error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);

    if (fd < 0 || file_write_all(fd, drawing->data, drawing->length) < 0 ||
        close(take_fd(&fd)) < 0) {
        close_at(&fd);
        return error_set_errno(error, "cannot write %s", path);
    }
    return 0;
}

static int plot(const struct settings *settings, struct error *error)
{
    AUTO(chronicle) *chronicle = chronicle_new();
    AUTO_BUFFER drawing = { 0 };

    if (settings->title != NULL || settings->logs.count > 0 || settings->jobs.count > 1) {
        chronicle->title = xstrdup(settings->title ?: settings->subject.data);
    }
    if ((settings->logs.count > 0 ? read_logs : ask_schedd)(settings, chronicle, error) < 0) {
        return -1;
    }
    chronicle_close(chronicle);
    draw(settings, chronicle, &drawing);
    if (settings->output != NULL) {
        return save(settings->output, &drawing, error);
    }
    fwrite(drawing.data, 1, drawing.length, stdout);
    return 0;
}

int main(int argc, char **argv)
{
    struct settings settings = { .schedd = { SERVICE_SCHEDD } };
    struct error error;
    const bool has_failed =
        read_command_line(argv, &settings, &error) < 0 || plot(&settings, &error) < 0;

    (void)argc;
    strings_release(&settings.logs);
    ARRAY_RELEASE(&settings.jobs);
    buffer_release(&settings.subject);
    return tool_finish(has_failed ? tool_fail(&error) : EXIT_SUCCESS);
}
