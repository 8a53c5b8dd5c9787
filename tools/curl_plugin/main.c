/* curl_plugin - moves a job's files to and from http, https and file URLs, by HTCondor's protocol
 * for transfer plug-ins. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/base/version.h"
#include "lib/classad/ad_reader.h"
#include "lib/classad/evaluate.h"
#include "lib/job/url.h"
#include "tools/curl_plugin/transfer.h"

#define METHODS "http,https,file,dav,davs"

struct settings {
    bool describes;
    bool is_upload;
    const char *in_path;
    const char *out_path;
};

struct session {
    bool is_upload;
    struct patience patience;
    CURL *handle; /* NULL until it is needed */
    int out_fd;
};

#define SETS(name) .field = offsetof(struct settings, name)

/* clang-format off */
static const struct option_row options[] = {
    { .name = "classad", .apply = option_set_flag, SETS(describes),
      .help = "print what this plug-in can do" },
    { .name = "infile", .value = "FILE", .apply = option_set_text, SETS(in_path),
      .help = "the transfers to make: ads with Url and LocalFileName" },
    { .name = "outfile", .value = "FILE", .apply = option_set_text, SETS(out_path),
      .help = "write their results there, and not on standard output" },
    { .name = "upload", .apply = option_set_flag, SETS(is_upload),
      .help = "copy the files to their URLs" },
    { 0 },
};
/* clang-format on */

static int64_t count_in_variable(const char *name, int64_t otherwise)
{
    const char *text = getenv(name);
    int64_t count = otherwise;

    if (text != NULL && !text_to_integer(text, 1, INT32_MAX, &count)) {
        tool_warn("%s is passed over: it has to be a whole number of 1 or more", name);
    }
    return count;
}

static void take_speed_limits(const char *variable, struct patience *patience)
{
    const char *path = getenv(variable);
    struct error error;
    AUTO(ad_reader) *reader = path ? ad_reader_open(path, AD_FORM_AUTO, &error) : NULL;
    AUTO(classad) *ad = NULL;

    if (reader != NULL && ad_reader_next(reader, &ad, &error) > 0) {
        patience->lowest_bytes_per_s =
            classad_integer(ad, "LowSpeedLimit", patience->lowest_bytes_per_s);
        patience->slow_s = classad_integer(ad, "LowSpeedTime", patience->slow_s);
    }
}

static struct patience read_patience(void)
{
    struct patience patience = {
        .attempts = count_in_variable("CONDOR_CURL_MAX_RETRY_ATTEMPTS",
                                      count_in_variable("CURL_MAX_RETRY_ATTEMPTS", 5)),
        .redirects = count_in_variable("CURL_MAX_REDIRS", 20),
        .lowest_bytes_per_s = 1024,
        .slow_s = 30,
    };

    take_speed_limits("_CONDOR_MACHINE_AD", &patience);
    take_speed_limits("_CONDOR_JOB_AD", &patience);
    return patience;
}

static int move(struct session *session, struct transfer *transfer, const char *method,
                struct error *error)
{
    AUTO_FREE char *wanted = xasprintf(",%s,", method);

    if (strstr("," METHODS ",", wanted) == NULL) {
        return error_set(error, "the URL's method has to be one of " METHODS);
    }
    if (text_equal(method, "file")) {
        return transfer_by_copying(transfer, error);
    }
    if (session->handle == NULL && (session->handle = curl_easy_init()) == NULL) {
        return error_set(error, "cannot start libcurl");
    }
    return transfer_by_http(transfer, session->handle, &session->patience, error);
}

static void describe_failure(const struct transfer *transfer, const struct error *error,
                             struct classad *result)
{
    AUTO_FREE char *message = url_hide_secrets(transfer->url, error->message);
    AUTO_FREE char *data = xasprintf("{ [ ErrorType = \"%s\"; Retryable = %d ] }",
                                     transfer->error_type, transfer->may_pass ? 0 : -1);

    classad_set_string(result, "TransferError", message);
    classad_set_formula(result, "TransferErrorData", data);
}

/* Makes one transfer, and writes its result. */
static int serve(struct session *session, const char *url, const char *path, struct error *error)
{
    struct transfer transfer = { url, path, session->is_upload, .error_type = "Parameter" };
    AUTO_FREE char *method = url_method(url);
    AUTO(classad) *result = classad_new();
    AUTO_BUFFER text = { 0 };

    classad_set_integer(result, "TransferStartTime", clock_wall_s());

    const int status = move(session, &transfer, method ?: "", error);

    classad_set_integer(result, "TransferEndTime", clock_wall_s());
    classad_set_boolean(result, "TransferSuccess", status == 0);
    classad_set_string(result, "TransferUrl", url);
    classad_set_string(result, "TransferFileName", path);
    classad_set_string(result, "TransferProtocol", method ?: "");
    classad_set_string(result, "TransferType", session->is_upload ? "upload" : "download");
    classad_set_integer(result, "TransferTotalBytes", transfer.bytes);
    classad_set_integer(result, "TransferTries", transfer.attempts);
    if (transfer.http_status != 0) {
        classad_set_integer(result, "TransferHTTPStatusCode", transfer.http_status);
    }
    if (status < 0) {
        describe_failure(&transfer, error, result);
        error_set(error, "%s", classad_string(result, "TransferError", ""));
    }
    value_print_new(classad_value(result), &text);
    buffer_add_char(&text, '\n');
    if (file_write_all(session->out_fd, text.data, text.length) < 0 && status == 0) {
        return error_set_errno(error, "cannot write the results");
    }
    return status;
}

/* Stops at the first failure, since the job cannot go on after one. */
static int serve_all(struct session *session, struct ad_reader *reader, struct error *error)
{
    for (;;) {
        AUTO(classad) *request = NULL;
        const int found = ad_reader_next(reader, &request, error);

        if (found <= 0) {
            return found;
        }

        const char *url = classad_string(request, "Url", NULL);
        const char *path = classad_string(request, "LocalFileName", NULL);

        if ((url == NULL) != (path == NULL)) {
            return error_set(error, "a transfer needs both Url and LocalFileName, as strings");
        }
        if (url != NULL && serve(session, url, path, error) < 0) {
            return -1;
        }
    }
}

static int run(const struct settings *settings, struct error *error)
{
    AUTO(ad_reader) *reader = ad_reader_open(settings->in_path, AD_FORM_AUTO, error);

    if (reader == NULL) {
        return -1;
    }

    /* The caller has set room aside in that file, so it is not emptied. */
    AUTO_CLOSE int out_fd = settings->out_path
                                ? open(settings->out_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)
                                : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);

    if (out_fd < 0) {
        return error_set_errno(error, "cannot write %s", settings->out_path ?: "the results");
    }

    struct session session = { settings->is_upload, read_patience(), NULL, out_fd };
    const int status = serve_all(&session, reader, error);

    if (settings->out_path != NULL && ftruncate(out_fd, lseek(out_fd, 0, SEEK_CUR)) < 0) {
        tool_warn("%s may hold more than the results", settings->out_path);
    }
    curl_easy_cleanup(session.handle);
    return status;
}

int main(int argc, char **argv)
{
    struct settings settings = { 0 };
    const struct command_line line = {
        .usage = "-classad | -infile FILE [-outfile FILE] [-upload]",
        .summary = "Moves a job's files to and from http, https and file URLs.",
        .groups = (const struct option_group[]){ { options, &settings }, { 0 } },
    };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0) {
        return tool_fail(&error);
    }
    if (settings.describes) {
        fputs("MultipleFileSupport = true\n"
              "PluginType = \"FileTransfer\"\n"
              "PluginVersion = \"Kuntur " KUNTUR_VERSION "\"\n"
              "ProtocolVersion = 4\n"
              "SupportedMethods = \"" METHODS "\"\n",
              stdout);
        return tool_finish(EXIT_SUCCESS);
    }
    if (settings.in_path == NULL) {
        error_set(&error, "give -classad, or -infile and the file that lists the transfers");
        return tool_fail(&error);
    }
    (void)signal(SIGXFSZ, SIG_IGN);
    return run(&settings, &error) < 0 ? tool_fail(&error) : EXIT_SUCCESS;
}
