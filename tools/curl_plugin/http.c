/* http:// and https:// URLs, with GET and PUT. A failure that may pass is tried again, and a
 * download goes on from where it stopped if the server can vouch that the file is the same. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/version.h"
#include "lib/job/url.h"
#include "tools/curl_plugin/bearer.h"
#include "tools/curl_plugin/draft.h"
#include "tools/curl_plugin/transfer.h"

enum {
    FIRST_PAUSE_MS = 250,
    LONGEST_PAUSE_MS = 60 * 1000,
    CONNECT_LIMIT_S = 60,
    PIECE_BYTES = 512 * 1024,
};

struct exchange {
    struct transfer *transfer;
    const struct patience *patience;
    CURL *handle;
    CURLU *url;
    int fd;
    int64_t size;   /* of an upload */
    int64_t offset; /* in the local file */
    int file_errno;
    char *version; /* the strong ETag of what has been downloaded, or NULL */
    char *offered; /* that of the response that is coming */
    char complaint[CURL_ERROR_SIZE];
};

static size_t take_header(char *bytes, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
    AUTO_FREE char *line = xstrndup(bytes, size * count);
    char *tag = text_after_nocase(line, "ETag:") ? text_trim(line + strlen("ETag:")) : NULL;

    if (tag != NULL || text_after(line, "HTTP/") != NULL) {
        free(exchange->offered);
        exchange->offered = tag && *tag == '"' ? xstrdup(tag) : NULL;
    }
    return size * count;
}

static size_t take_body(char *bytes, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
    const size_t length = size * count;

    if (exchange->transfer->is_upload) {
        return length;
    }
    if (exchange->offset == 0) {
        free(exchange->version);
        exchange->version = TAKE(exchange->offered);
    }
    if (file_write_all(exchange->fd, bytes, length) < 0) {
        exchange->file_errno = errno;
        return 0;
    }
    exchange->offset += (int64_t)length;
    return length;
}

static size_t give_body(char *room, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
    const size_t wanted = MIN(size * count, (size_t)(exchange->size - exchange->offset));
    const ssize_t length = pread(exchange->fd, room, wanted, exchange->offset);

    if (length < 0 || (length == 0 && wanted > 0)) {
        exchange->file_errno = length < 0 ? errno : ENODATA;
        return CURL_READFUNC_ABORT;
    }
    exchange->offset += length;
    return length;
}

/* For an upload that is redirected. */
static int seek_body(void *context, curl_off_t offset, int origin)
{
    ((struct exchange *)context)->offset = offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
}

static void set_security(CURL *handle, const struct buffer *token)
{
    const char *authorities = getenv("X509_CERT_DIR");
    const char *bundle = getenv("SSL_CERT_FILE");
    const char *proxy = getenv("X509_USER_PROXY");

    if (authorities != NULL) {
        curl_easy_setopt(handle, CURLOPT_CAPATH, authorities);
    }
    if (bundle != NULL) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, bundle);
    }
    /* libcurl does not send a token on to another host. */
    if (token->length > 0) {
        curl_easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, token->data);
    } else if (proxy != NULL) {
        curl_easy_setopt(handle, CURLOPT_SSLCERT, proxy);
    }
}

static void set_options(struct exchange *exchange)
{
    CURL *handle = exchange->handle;
    const struct patience *patience = exchange->patience;

    curl_easy_setopt(handle, CURLOPT_CURLU, exchange->url);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "condor_curl_plugin/Kuntur-" KUNTUR_VERSION);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, exchange->complaint);
    curl_easy_setopt(handle, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(handle, CURLOPT_MAXREDIRS, (long)patience->redirects);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_LIMIT_S);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, (long)patience->lowest_bytes_per_s);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)patience->slow_s);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)PIECE_BYTES);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, exchange);
    if (!exchange->transfer->is_upload) {
        curl_easy_setopt(handle, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)exchange->offset);
        return;
    }
    /* With its length stated, a server can tell an upload that was cut from a whole one. */
    curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, (curl_off_t)exchange->size);
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, give_body);
    curl_easy_setopt(handle, CURLOPT_READDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_SEEKFUNCTION, seek_body);
    curl_easy_setopt(handle, CURLOPT_SEEKDATA, exchange);
}

static int judge_status(struct transfer *transfer, struct error *error)
{
    const long status = transfer->http_status;

    transfer->may_pass =
        status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
    transfer->error_type = status == 401 || status == 403        ? "Authorization"
                           : status < 500 && !transfer->may_pass ? "Specification"
                                                                 : "Transfer";
    return error_set(error, "the server answered with HTTP status %ld%s", status,
                     status == 404   ? " (not found)"
                     : status == 401 ? " (it wants a valid credential)"
                     : status == 403 ? " (forbidden)"
                                     : "");
}

static int judge(struct exchange *exchange, CURLcode code, struct error *error)
{
    static const struct {
        CURLcode code;
        const char *type;
    } passing[] = {
        { CURLE_COULDNT_RESOLVE_HOST, "Resolution" },
        { CURLE_COULDNT_RESOLVE_PROXY, "Resolution" },
        { CURLE_COULDNT_CONNECT, "Contact" },
        { CURLE_SSL_CONNECT_ERROR, "Contact" },
        { CURLE_OPERATION_TIMEDOUT, "Transfer" },
        { CURLE_PARTIAL_FILE, "Transfer" },
        { CURLE_GOT_NOTHING, "Transfer" },
        { CURLE_SEND_ERROR, "Transfer" },
        { CURLE_RECV_ERROR, "Transfer" },
        { CURLE_HTTP2, "Transfer" },
        { CURLE_HTTP2_STREAM, "Transfer" },
        { CURLE_RANGE_ERROR, "Transfer" },
    };
    struct transfer *transfer = exchange->transfer;

    transfer->error_type = "Transfer";
    if (exchange->file_errno != 0) {
        errno = exchange->file_errno;
        return error_set_errno(error, "cannot %s %s", transfer->is_upload ? "read" : "write",
                               transfer->path);
    }
    if (code == CURLE_HTTP_RETURNED_ERROR || (code == CURLE_OK && transfer->http_status >= 300)) {
        return judge_status(transfer, error);
    }
    for (size_t i = 0; i < COUNT_OF(passing); i++) {
        if (passing[i].code == code) {
            transfer->may_pass = true;
            transfer->error_type = passing[i].type;
        }
    }
    return code == CURLE_OK
               ? 0
               : error_set(error, "%s",
                           *exchange->complaint ? exchange->complaint : curl_easy_strerror(code));
}

static int start_over(struct exchange *exchange, struct error *error)
{
    const bool has_written = !exchange->transfer->is_upload && exchange->offset > 0;

    exchange->offset = 0;
    if (has_written && (ftruncate(exchange->fd, 0) < 0 || lseek(exchange->fd, 0, SEEK_SET) < 0)) {
        return error_set_errno(error, "cannot write %s", exchange->transfer->path);
    }
    return 0;
}

/* The token is read each time, since it may have been renewed. */
static int attempt(struct exchange *exchange, struct error *error)
{
    AUTO_BUFFER token = { 0 };
    struct curl_slist *headers = NULL;

    exchange->transfer->attempts++;
    exchange->transfer->may_pass = false;
    if (bearer_token_for(exchange->transfer->url, &token, error) < 0 ||
        (exchange->version == NULL && start_over(exchange, error) < 0)) {
        return -1;
    }
    if (exchange->version != NULL) {
        AUTO_FREE char *condition = xasprintf("If-Range: %s", exchange->version);

        headers = curl_slist_append(NULL, condition);
    }
    curl_easy_reset(exchange->handle);
    curl_easy_setopt(exchange->handle, CURLOPT_HTTPHEADER, headers);
    set_options(exchange);
    set_security(exchange->handle, &token);

    const bool resumes = exchange->offset > 0;
    CURLcode code = curl_easy_perform(exchange->handle);

    curl_slist_free_all(headers);
    curl_easy_getinfo(exchange->handle, CURLINFO_RESPONSE_CODE, &exchange->transfer->http_status);
    /* libcurl takes a new version that is as long as what we have for a finished download. */
    if (resumes &&
        (exchange->transfer->http_status == 200 || exchange->transfer->http_status == 416)) {
        code = CURLE_RANGE_ERROR;
        free(TAKE(exchange->version));
    }
    return judge(exchange, code, error);
}

static int persist(struct exchange *exchange, struct error *error)
{
    struct transfer *transfer = exchange->transfer;
    int64_t pause_ms = FIRST_PAUSE_MS;

    while (attempt(exchange, error) < 0) {
        curl_off_t asked_s = 0;

        if (!transfer->may_pass || transfer->attempts >= exchange->patience->attempts) {
            return transfer->attempts == 1
                       ? -1
                       : error_prefix(error, "after %" PRId64 " attempts", transfer->attempts);
        }
        curl_easy_getinfo(exchange->handle, CURLINFO_RETRY_AFTER, &asked_s);
        (void)poll(NULL, 0, (int)MAX(pause_ms, MIN(asked_s, LONGEST_PAUSE_MS / 1000) * 1000));
        pause_ms = MIN(pause_ms * 2, LONGEST_PAUSE_MS);
    }
    transfer->bytes = exchange->offset;
    return 0;
}

static int upload(struct exchange *exchange, struct error *error)
{
    mode_t mode = 0;
    AUTO_CLOSE int fd =
        transfer_open_source(exchange->transfer->path, &exchange->size, &mode, error);

    exchange->fd = fd;
    return fd < 0 ? -1 : persist(exchange, error);
}

static int download(struct exchange *exchange, struct error *error)
{
    AUTO_DRAFT(draft);

    if (draft_open(&draft, exchange->transfer->path, 0666, error) < 0) {
        return -1;
    }
    exchange->fd = draft.fd;
    return persist(exchange, error) < 0 ? -1 : draft_commit(&draft, false, error);
}

/* Blanks and bytes beyond ASCII are escaped, as a browser would. */
static int set_url(CURLU *parsed, const char *url, struct error *error)
{
    AUTO_FREE char *method = url_method(url);
    AUTO_BUFFER text = { 0 };

    buffer_add_text(&text,
                    text_equal(method, "https") || text_equal(method, "davs") ? "https" : "http");
    for (const char *rest = strchr(url, ':'); *rest != '\0'; rest++) {
        const unsigned char byte = *rest;

        buffer_printf(&text, byte <= ' ' || byte >= 0x7f ? "%%%02X" : "%c", byte);
    }
    if (curl_url_set(parsed, CURLUPART_URL, text.data, 0) != CURLUE_OK) {
        return error_set(error, "the URL is malformed");
    }
    return 0;
}

int transfer_by_http(struct transfer *transfer, CURL *handle, const struct patience *patience,
                     struct error *error)
{
    struct exchange exchange = {
        .transfer = transfer, .patience = patience, .handle = handle, .url = curl_url()
    };
    int status = set_url(exchange.url, transfer->url, error);

    if (status == 0) {
        status = transfer->is_upload ? upload(&exchange, error) : download(&exchange, error);
    }
    curl_easy_reset(handle);
    curl_url_cleanup(exchange.url);
    free(exchange.version);
    free(exchange.offered);
    return status;
}
