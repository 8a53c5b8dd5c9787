/* condor_advertise - gives the collector ads from a file, or has it drop some.
 *
 * The whole file is read and checked before anything is sent. */

#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/report/fetch.h"
#include "lib/wire/address.h"

enum deed {
    PUT,
    MERGE,
    DROP,
};

static const struct update {
    const char *name;
    enum deed deed;
    const char *type; /* NULL if the ad has to say */
} updates[] = {
    { "UPDATE_STARTD_AD", PUT, "Machine" },
    { "UPDATE_STARTD_AD_WITH_ACK", PUT, "Machine" },
    { "UPDATE_SCHEDD_AD", PUT, "Scheduler" },
    { "UPDATE_MASTER_AD", PUT, "DaemonMaster" },
    { "UPDATE_SUBMITTOR_AD", PUT, "Submitter" },
    { "UPDATE_COLLECTOR_AD", PUT, "Collector" },
    { "UPDATE_NEGOTIATOR_AD", PUT, "Negotiator" },
    { "UPDATE_AD_GENERIC", PUT, NULL },
    { "MERGE_STARTD_AD", MERGE, "Machine" },
    { "INVALIDATE_STARTD_ADS", DROP, "Machine" },
    { "INVALIDATE_SCHEDD_ADS", DROP, "Scheduler" },
    { "INVALIDATE_MASTER_ADS", DROP, "DaemonMaster" },
    { "INVALIDATE_SUBMITTOR_ADS", DROP, "Submitter" },
    { "INVALIDATE_COLLECTOR_ADS", DROP, "Collector" },
    { "INVALIDATE_NEGOTIATOR_ADS", DROP, "Negotiator" },
    { "INVALIDATE_ADS_GENERIC", DROP, NULL },
};

struct advertisement {
    const char *pool;
    bool has_many;
    bool uses_tcp; /* as it always does */
    const struct update *update;
    struct ad_file file;

    size_t count;            /* of the ads in the file */
    struct classad *only_ad; /* without -multiple: the file's parts, put together */
    struct ad_list queries;  /* to be dropped: those that select by Requirements */
    struct ad_list ads;      /* to be sent; they take less memory than their text */
};

static void advertisement_release(struct advertisement *advertisement)
{
    classad_unref(advertisement->only_ad);
    ad_list_release(&advertisement->queries);
    ad_list_release(&advertisement->ads);
}

/* The command line */

static int add_operand(struct option_use *use, struct error *error)
{
    struct advertisement *advertisement = use->target;

    if (advertisement->file.path != NULL) {
        return error_set(error, "\"%s\" is one word too many; give one file", use->value);
    }
    if (advertisement->update != NULL) {
        advertisement->file.path = use->value;
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(updates); i++) {
        if (text_equal_nocase(use->value, updates[i].name)) {
            advertisement->update = &updates[i];
            return 0;
        }
    }
    return error_set(error, "Kuntur has no update command %s; condor_advertise(1) lists them",
                     use->value);
}

#define AT(member) .field = offsetof(struct advertisement, member)

static const struct option_row options[] = {
    { "pool", 1, .value = "HOST[:PORT]", .apply = option_set_text, AT(pool),
      .help = "send to this central manager" },
    { "multiple", 1, .apply = option_set_flag, AT(has_many),
      .help = "the file holds many ads, between blank lines" },
    { "tcp", 1, .apply = option_set_flag, AT(uses_tcp),
      .help = "use a connection, as is always done" },
    { "udp", 1, .apply = option_refuse },
    { "debug", 1, .has_modifiers = true, .apply = option_refuse },
    { 0 },
};

/* Reading the file */

static int accept_ad(struct advertisement *advertisement, struct classad *ad, struct error *error)
{
    const struct update *update = advertisement->update;
    const char *attribute = update->deed == DROP ? "TargetType" : "MyType";
    AUTO_FREE char *type = xstrdup(update->type ? update->type : classad_string(ad, attribute, ""));
    const bool has_name = *classad_string(ad, "Name", "") != '\0';

    advertisement->count++;
    if (*type == '\0') {
        return error_set(error, "ad %zu needs a string as its %s", advertisement->count, attribute);
    }
    classad_set_string(ad, "MyType", type);
    if (has_name) {
        return ad_list_take(ad, &advertisement->ads, error);
    }
    if (update->deed == DROP && classad_lookup(ad, "Requirements") != NULL) {
        return ad_list_take(ad, &advertisement->queries, error);
    }
    return error_set(error, "ad %zu needs a string as its Name%s", advertisement->count,
                     update->deed == DROP ? ", or Requirements" : "");
}

static int take_from_file(struct classad *ad, void *context, struct error *error)
{
    struct advertisement *advertisement = context;

    if (advertisement->has_many) {
        return accept_ad(advertisement, ad, error);
    }
    if (advertisement->only_ad == NULL) {
        advertisement->only_ad = classad_ref(ad);
    } else if (classad_lookup(ad, "Name") && classad_lookup(advertisement->only_ad, "Name")) {
        return error_set(error, "there is more than one ad; give -multiple to send them all");
    } else {
        classad_update(advertisement->only_ad, ad);
    }
    return 0;
}

static int read_ads(struct advertisement *advertisement, struct error *error)
{
    if (advertisement->update == NULL) {
        return error_set(error, "name an update command, such as UPDATE_STARTD_AD");
    }
    if (advertisement->file.path == NULL) {
        advertisement->file.path = "-";
    }
    if (ad_file_read(&advertisement->file, take_from_file, advertisement, error) < 0 ||
        (advertisement->only_ad && accept_ad(advertisement, advertisement->only_ad, error) < 0)) {
        return error_prefix(error, "nothing was sent");
    }
    if (advertisement->count == 0) {
        return error_set(error, "%s holds no ad",
                         text_equal(advertisement->file.path, "-") ? "standard input"
                                                                   : advertisement->file.path);
    }
    return 0;
}

/* Sending */

/* A query's Requirements see the collector's ad as TARGET, which a Constraint does not; so they are
 * tried here, and what they select is dropped by name. */
static int drop_if_selected(struct classad *ad, void *context, struct error *error)
{
    struct advertisement *advertisement = context;
    const char *type = classad_string(ad, "MyType", "");

    ARRAY_FOREACH(query, &advertisement->queries) {
        if (text_equal_nocase(type, classad_string(*query, "MyType", "")) &&
            expr_holds(classad_lookup(*query, "Requirements"), *query, ad)) {
            AUTO(classad) *key = classad_new();

            classad_set_string(key, "MyType", type);
            classad_set_string(key, "Name", classad_string(ad, "Name", ""));
            return ad_list_take(key, &advertisement->ads, error);
        }
    }
    return 0;
}

static int send_ads(struct advertisement *advertisement, struct client *client, struct error *error)
{
    static const char *const commands[] = {
        [PUT] = "put-ads", [MERGE] = "merge-ads", [DROP] = "drop-ads"
    };
    const struct update *update = advertisement->update;
    AUTO(classad) *query = message_header("query-ads");
    const struct ad_list *ads = &advertisement->ads;
    AUTO_BUFFER slice = { 0 };

    if (update->type != NULL) {
        classad_set_string(query, "Type", update->type);
    }
    if (advertisement->queries.count > 0 &&
        client_query(client, query, drop_if_selected, advertisement, NULL, error) < 0) {
        return -1;
    }
    for (size_t done = 0; done < ads->count;) {
        AUTO(classad) *request = message_header(commands[update->deed]);
        AUTO_MESSAGE reply = { 0 };

        buffer_truncate(&slice, 0);
        while (done < ads->count && slice.length < FRAME_SLICE_BYTES) {
            classad_encode(ads->items[done++], CLASSAD_WHOLE, &slice);
        }
        if (update->deed == PUT) {
            classad_set_boolean(request, "Lasting", true);
        }
        if (client_call(client, request, &slice, &reply, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int advertise(struct advertisement *advertisement, struct error *error)
{
    const struct destination collector = { SERVICE_COLLECTOR, .pool = advertisement->pool };
    AUTO(config) *config = NULL;

    if (read_ads(advertisement, error) < 0 || config_require(&config, error) < 0) {
        return -1;
    }
    AUTO(client) *client = client_open(config, &collector, error);
    struct address address;

    if (client == NULL ||
        address_configured_collector(config, collector.pool, &address, error) < 0 ||
        send_ads(advertisement, client, error) < 0) {
        return -1;
    }
    printf("Sent %zu of %zu ad%s to %s.\n", advertisement->count, advertisement->count,
           advertisement->count == 1 ? "" : "s", address.host);
    return 0;
}

int main(int argc, char **argv)
{
    __attribute__((cleanup(advertisement_release))) struct advertisement advertisement = { 0 };
    const struct command_line line = {
        .usage = "[OPTION]... UPDATE_COMMAND [FILE]",
        .summary = "Sends the collector ads from a file, or from standard input.\n"
                   "UPDATE_COMMAND is UPDATE_STARTD_AD, UPDATE_AD_GENERIC, INVALIDATE_STARTD_ADS "
                   "or the like.",
        .groups = (const struct option_group[]){ { options, &advertisement }, { 0 } },
        .operand = add_operand,
    };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0 || advertise(&advertisement, &error) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(EXIT_SUCCESS);
}
