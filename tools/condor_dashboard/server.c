#include "tools/condor_dashboard/server.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/plot/embed.h"
#include "lib/plot/plot.h"
#include "tools/condor_dashboard/errands.h"

EMBED(dashboard_css, "tools/condor_dashboard/dashboard.css");
EMBED(dashboard_js, "tools/condor_dashboard/dashboard.js");
EMBED(dashboard_icon, "tools/condor_dashboard/icon.svg");

enum {
    LARGEST_HEADERS = 32 * 1024,
    LARGEST_BODY = 1024,
    PATIENCE_S = 30,
    ACCEPT_PAUSE_US = 100 * 1000,
};

#define HTML "text/html; charset=utf-8"
#define CSS "text/css; charset=utf-8"

static const struct route {
    const char *name;
    const char *type;
    page_fn *page;
    const char *file;
} routes[] = {
    { "metrics", "text/plain; version=0.0.4; charset=utf-8", .page = page_metrics },
    { "", HTML, .page = page_overview },
    { "machines", HTML, .page = page_machines },
    { "machine", HTML, .page = page_machine },
    { "user", HTML, .page = page_user },
    { "job", HTML, .page = page_job },
    { "page.css", CSS, .file = plot_page_css },
    { "chart.css", CSS, .file = plot_chart_css },
    { "dashboard.css", CSS, .file = dashboard_css },
    { "dashboard.js", "text/javascript; charset=utf-8", .file = dashboard_js },
    { "icon.svg", "image/svg+xml", .file = dashboard_icon },
};

static const char *const guarding_headers[][2] = {
    { "Content-Security-Policy", "default-src 'none'; style-src 'self'; script-src 'self'; img-src "
                                 "'self'; connect-src 'self'; "
                                 "form-action 'self'; base-uri 'none'; frame-ancestors 'none'" },
    { "Referrer-Policy", "no-referrer" },
    { "Cache-Control", "no-store" },
    { "X-Content-Type-Options", "nosniff" },
};

struct server {
    const struct server_plan *plan;
    bool is_on_loopback;
    struct errands *errands;
};

static void add_header(struct evhttp_request *request, const char *name, const char *value)
{
    (void)evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

/* It takes as long wherever the first difference is. */
static bool is_secret(const char *secret, const char *shown, size_t length)
{
    unsigned char difference = length != strlen(secret);

    for (size_t i = 0; i < length && secret[i] != '\0'; i++) {
        difference |= shown[i] ^ secret[i];
    }
    return difference == 0;
}

/* What follows the secret in the path, or all of it if the secret came as Prometheus sends one.
 * NULL if it did not come. */
static const char *path_within(const char *secret, struct evhttp_request *request, const char *path)
{
    const char *header =
        evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization");
    const char *token = header ? text_after_nocase(header, "Bearer ") : NULL;

    if (secret != NULL && *path == '/' && is_secret(secret, path + 1, strcspn(path + 1, "/"))) {
        return path + 1 + strlen(secret);
    }
    return secret == NULL || (token && is_secret(secret, token, strlen(token))) ? path : NULL;
}

/* Any web site can have its own name resolve to 127.0.0.1, and its script could then read us. */
static bool is_called_by_local_name(struct evhttp_request *request)
{
    const char *host = evhttp_request_get_host(request) ?: "localhost";
    struct in_addr address;

    return text_equal_nocase(host, "localhost") || *host == '[' ||
           inet_pton(AF_INET, host, &address) == 1;
}

static const struct route *route_of(const struct server *server, const char *path)
{
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        if (*path == '/' && text_equal(path + 1, route->name) &&
            (server->plan->has_pages || route->page == page_metrics)) {
            return route;
        }
    }
    return NULL;
}

static void serve(const struct server *server, struct evhttp_request *request,
                  const struct route *route)
{
    const struct server_plan *plan = server->plan;
    const struct visit visit = {
        .config = plan->config,
        .schedd = plan->schedd,
        .query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request)) ?: "",
    };

    if (route->file != NULL) {
        respond(request, HTTP_OK, route->type, route->file);
    } else {
        errands_ask(server->errands, request, route->type, route->page, &visit);
    }
}

static void on_request(struct evhttp_request *request, void *context)
{
    const struct server *server = context;
    const char *secret = server->plan->secret;
    const char *whole_path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)) ?: "";
    const char *path = path_within(secret, request, whole_path);
    const struct route *route = path ? route_of(server, path) : NULL;

    for (size_t i = 0; i < COUNT_OF(guarding_headers); i++) {
        add_header(request, guarding_headers[i][0], guarding_headers[i][1]);
    }
    if (path == NULL) {
        respond(request, HTTP_FORBIDDEN, PLAIN_TEXT,
                "Use the whole address that condor_dashboard printed.\n");
    } else if (secret == NULL && server->is_on_loopback && !is_called_by_local_name(request)) {
        respond(request, HTTP_FORBIDDEN, PLAIN_TEXT,
                "With no secret, this is served only as localhost or by its IP address.\n");
    } else if ((evhttp_request_get_command(request) & (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD)) == 0) {
        add_header(request, "Allow", "GET, HEAD");
        respond(request, HTTP_BADMETHOD, PLAIN_TEXT, "Nothing can be changed from here.\n");
    } else if (*path == '\0' && path != whole_path) {
        AUTO_FREE char *folder = xasprintf("%s/", secret);

        add_header(request, "Location", folder);
        respond(request, HTTP_MOVETEMP, PLAIN_TEXT, "");
    } else if (route == NULL) {
        respond(request, HTTP_NOTFOUND, PLAIN_TEXT, "There is no such page.\n");
    } else {
        serve(server, request, route);
    }
}

static void resume_accepting(evutil_socket_t fd, short what, void *listener)
{
    (void)fd;
    (void)what;
    (void)evconnlistener_enable(listener);
}

/* With no descriptor left, trying again at once would spin. */
static void pause_accepting(struct evconnlistener *listener, void *context)
{
    (void)context;
    (void)evconnlistener_disable(listener);
    (void)event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, resume_accepting,
                          listener, &(struct timeval){ 0, ACCEPT_PAUSE_US });
}

/* Returns the address to open, which the caller frees. */
static char *listen_as_planned(struct server *server, struct event_base *loop, struct evhttp *http,
                               struct error *error)
{
    const struct server_plan *plan = server->plan;
    AUTO(addrinfo) *place = address_resolve(&plan->address, AI_PASSIVE, error);

    if (place == NULL) {
        return NULL;
    }

    struct evconnlistener *listener = evconnlistener_new_bind(
        loop, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, -1,
        place->ai_addr, (int)place->ai_addrlen);
    const bool is_ipv6 = place->ai_family == AF_INET6;
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";

    if (listener == NULL) {
        error_set_errno(error, "cannot listen on port %d of %s", plan->address.port,
                        plan->address.host);
        return NULL;
    }
    ASSERT(evhttp_bind_listener(http, listener) != NULL);
    evconnlistener_set_error_cb(listener, pause_accepting);
    ASSERT(getsockname(evconnlistener_get_fd(listener), place->ai_addr, &place->ai_addrlen) == 0);
    (void)getnameinfo(place->ai_addr, place->ai_addrlen, host, sizeof host, port, sizeof port,
                      NI_NUMERICHOST | NI_NUMERICSERV);
    server->is_on_loopback = text_after(host, "127.") != NULL || text_equal(host, "::1");
    return xasprintf("http://%s%s%s:%s/%s%s%s", is_ipv6 ? "[" : "", host, is_ipv6 ? "]" : "", port,
                     plan->secret ?: "", plan->secret ? "/" : "", plan->has_pages ? "" : "metrics");
}

static void on_signal(evutil_socket_t number, short what, void *loop)
{
    (void)number;
    (void)what;
    (void)event_base_loopbreak(loop);
}

static void run_until_signalled(const struct server *server, struct event_base *loop,
                                const char *url)
{
    struct event *signals[] = { evsignal_new(loop, SIGINT, on_signal, loop),
                                evsignal_new(loop, SIGTERM, on_signal, loop) };

    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        ASSERT(signals[i] != NULL && evsignal_add(signals[i], NULL) == 0);
    }
    if (server->plan->secret == NULL) {
        tool_warn("whoever can connect sees the pool as you do");
    } else if (!server->is_on_loopback) {
        tool_warn("the secret and the pages cross the network unencrypted");
    }
    puts(url);
    (void)fflush(stdout);
    (void)event_base_dispatch(loop);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        event_free(signals[i]);
    }
}

int server_run(const struct server_plan *plan, struct error *error)
{
    struct event_base *loop = event_base_new();
    struct evhttp *http = loop ? evhttp_new(loop) : NULL;

    if (http == NULL) {
        return error_set_errno(error, "cannot set up a web server");
    }

    struct server server = { plan, .errands = errands_new(loop) };
    AUTO_FREE char *url = listen_as_planned(&server, loop, http, error);

    (void)signal(SIGPIPE, SIG_IGN);
    evhttp_set_allowed_methods(http, UINT16_MAX);
    evhttp_set_max_headers_size(http, LARGEST_HEADERS);
    evhttp_set_max_body_size(http, LARGEST_BODY);
    evhttp_set_timeout(http, PATIENCE_S);
    evhttp_set_gencb(http, on_request, &server);
    if (url != NULL) {
        run_until_signalled(&server, loop, url);
    }
    errands_free(server.errands);
    evhttp_free(http);
    event_base_free(loop);
    return url ? 0 : -1;
}
