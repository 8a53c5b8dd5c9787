/* visit.c - what a page is asked, and how it asks the pool. */
#include <errno.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <string.h>

#include "lib/base/text.h"
#include "tools/condor_dashboard/pages.h"

char *visit_parameter(const struct visit *visit, const char *name)
{
    struct evkeyvalq parameters;

    if (evhttp_parse_query_str(visit->query, &parameters) < 0) {
        return xstrdup("");
    }

    char *value = xstrdup(evhttp_find_header(&parameters, name) ?: "");

    evhttp_clear_headers(&parameters);
    return value;
}

size_t visit_offset(const struct visit *visit)
{
    AUTO_FREE char *text = visit_parameter(visit, "from");
    int64_t offset = 0;

    (void)text_to_integer(text, 0, INT32_MAX, &offset);
    return (size_t)offset;
}

struct client *visit_connect(struct visit *visit, enum service service, const char *name,
                             struct error *error)
{
    struct destination destination = { service, name, .pool = visit->schedd.pool };

    /* A visitor must not choose where the user's token is shown. */
    if (name != NULL && *name == '<') {
        visit->has_reached_pool = true;
        error_format(error, ENOENT, "a daemon is named here by its name, not by an address");
        return NULL;
    }
    if (name == NULL && service == SERVICE_SCHEDD) {
        destination = visit->schedd;
    }

    struct client *client = client_open(visit->config, &destination, error);

    visit->has_reached_pool = client != NULL;
    return client;
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(classad_string(*(struct classad *const *)left, "Name", ""),
                      classad_string(*(struct classad *const *)right, "Name", ""));
}

void ads_sort_by_name(struct ad_list *ads)
{
    if (ads->count > 1) {
        qsort(ads->items, ads->count, sizeof *ads->items, compare_names);
    }
}

int visit_collect(struct visit *visit, const char *type, const char *projection,
                  const struct expr *constraint, struct ad_list *ads, struct error *error)
{
    AUTO(client) *collector = visit_connect(visit, SERVICE_COLLECTOR, NULL, error);
    AUTO(classad) *request = message_header("query-ads");

    classad_set_string(request, "Type", type);
    classad_set_string(request, "Projection", projection);
    if (constraint != NULL) {
        classad_set(request, "Constraint", constraint);
    }
    if (collector == NULL || client_query(collector, request, ad_list_take, ads, NULL, error) < 0) {
        return -1;
    }
    ads_sort_by_name(ads);
    return 0;
}

int visit_colour(struct visit *visit, const char *user)
{
    uintptr_t colour = (uintptr_t)map_get(&visit->colours, user);
    bool is_taken[USER_COLOURS] = { false };

    if (colour != 0) {
        return (int)colour - 1;
    }
    for (const char *at = user; *at != '\0'; at++) {
        colour = (31 * colour + (unsigned char)*at) % 65521;
    }
    if (map_count(&visit->colours) < USER_COLOURS) {
        MAP_FOREACH(entry, &visit->colours) {
            is_taken[(uintptr_t)map_value(entry) - 1] = true;
        }
    }
    while (is_taken[colour % USER_COLOURS]) {
        colour++;
    }
    map_put(&visit->colours, user, (void *)(colour % USER_COLOURS + 1));
    return (int)(colour % USER_COLOURS);
}
