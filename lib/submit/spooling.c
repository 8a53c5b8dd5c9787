#include "lib/submit/spooling.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/progress.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/remote_paths.h"
#include "lib/job/spool.h"
#include "lib/job/url.h"
#include "lib/transfer/plan.h"
#include "lib/transfer/sender.h"

/* Until its outputs are fetched, or for ten days. */
#define STAY_IN_QUEUE                                                                              \
    "JobStatus == 4 && StageOutFinish is undefined && time() - CompletionDate < 864000"

enum {
    MOST_UNANSWERED = 16
};

struct upload {
    struct client *client;
    int unanswered;
    bool has_failed;
    struct error failure; /* the schedd's own words */
    struct meter *meter;
    int64_t sent_bytes; /* with those that frame the files */
    int64_t total_bytes;
};

int spooling_begin(struct spooling *spooling, struct client *client, int32_t cluster,
                   struct error *error)
{
    AUTO(classad) *header = message_header("spool-begin");
    AUTO_MESSAGE reply = { 0 };

    classad_set_integer(header, "ClusterId", cluster);
    if (client_call(client, header, NULL, &reply, error) < 0) {
        return -1;
    }
    spooling->next = (struct job_id){ cluster, 0 };
    spooling->folder = xstrdup(classad_string(reply.header, "Folder", ""));
    return 0;
}

static int add_source(struct spooling *spooling, const char *source, struct error *error)
{
    AUTO_FREE char *name = spool_copy_of("", source);

    if (spooling->leaves_inputs || map_put(&spooling->sources, name, spooling) != NULL) {
        return 0;
    }
    return packing_list_add(&spooling->parcels, source, name, error);
}

static int add_inputs(struct spooling *spooling, const struct classad *job, struct error *error)
{
    AUTO(transfer_plan) *plan = plan_new(job, error);

    if (plan == NULL) {
        return -1;
    }
    ARRAY_FOREACH(route, &plan->inputs) {
        if (url_scheme_length(route->source) == 0 &&
            add_source(spooling, route->source, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* Keeps the old value as SUBMIT_NAME, for condor_transfer_data. */
static void redirect(struct classad *ad, const char *attribute, const char *path)
{
    AUTO_FREE char *original = xasprintf(SPOOL_ORIGINAL "%s", attribute);
    AUTO_FREE char *copy = xstrdup(path);

    classad_set(ad, original, classad_lookup(ad, attribute));
    classad_set_string(ad, attribute, copy);
}

static int add_credentials(struct spooling *spooling, struct classad *ad, struct error *error)
{
    static const char *const attributes[] = { "x509userproxy", "ScitokensFile" };

    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        const char *path = classad_string(ad, attributes[i], "");
        AUTO_FREE char *source = path_join(classad_string(ad, "Iwd", "/"), path);
        AUTO_FREE char *copy = spool_copy_of(spooling->folder, source);

        if (*path != '\0') {
            if (add_source(spooling, source, error) < 0) {
                return -1;
            }
            redirect(ad, attributes[i], copy);
        }
    }
    return 0;
}

static bool names_file(const struct classad *ad, const char *attribute)
{
    const char *path = classad_string(ad, attribute, "");

    return *path != '\0' && !text_equal(path, "/dev/null");
}

static void redirect_streams(struct classad *ad)
{
    static const char *const attributes[PLAN_STREAM_COUNT][2] = { { "Out", "TransferOut" },
                                                                  { "Err", "TransferErr" } };
    const bool are_one = text_equal(classad_string(ad, "Out", ""), classad_string(ad, "Err", ""));

    for (size_t i = 0; i < PLAN_STREAM_COUNT; i++) {
        const char *path = classad_string(ad, attributes[i][0], "");

        if (names_file(ad, attributes[i][0]) && strchr(path, '/') != NULL &&
            classad_boolean(ad, attributes[i][1], true)) {
            redirect(ad, attributes[i][0], plan_stream_names[are_one ? 0 : i]);
        }
    }
}

static void point_at_spool(const struct spooling *spooling, struct classad *ad, int32_t proc)
{
    AUTO_FREE char *outputs = spool_outputs_of(spooling->folder, proc);
    const struct expr *stay = classad_lookup(ad, "LeaveJobInQueue");
    struct value constant;

    redirect(ad, "Iwd", outputs);
    redirect_streams(ad);
    if (names_file(ad, "UserLog")) {
        redirect(ad, "UserLog", SPOOL_LOG_NAME);
    }
    if (stay == NULL || (expr_is_literal(stay, &constant) && !expr_holds(stay, NULL, NULL))) {
        classad_set_formula(ad, "LeaveJobInQueue", STAY_IN_QUEUE);
    }
    classad_set_string(ad, "ShouldTransferFiles", "YES");
    classad_set_string(ad, "SpoolFolder", spooling->folder);
}

static int check(const struct classad *job, struct error *error)
{
    if (job_is_local(job)) {
        return error_set(error, "jobs of the scheduler and local universes run in their submit "
                                "folder; submit them on the schedd's host, without -spool");
    }
    if (job_is_standard(job)) {
        return error_set(error, "a job of the standard universe works in its submit folder; submit "
                                "it on the schedd's host, without -spool");
    }
    if (job_wants_factory(job)) {
        return error_set(error, "max_materialize, max_idle and -factory do not go with -spool, "
                                "whose jobs stay in the queue until they are fetched");
    }
    if (text_equal_nocase(classad_string(job, "ShouldTransferFiles", ""), "NO")) {
        return error_set(error, "should_transfer_files = NO contradicts it; remove one of them");
    }
    return 0;
}

struct classad *spooling_add(struct spooling *spooling, const struct classad *job,
                             struct error *error)
{
    const struct job_id id = { spooling->next.cluster, spooling->next.proc++ };
    AUTO(classad) *whole = classad_flatten(job);

    if (check(job, error) < 0 || add_inputs(spooling, job, error) < 0 ||
        add_credentials(spooling, whole, error) < 0) {
        error_prefix(error, "cannot spool job %d.%d", id.cluster, id.proc);
        return NULL;
    }
    ARRAY_PUSH(&spooling->parcels,
               (struct parcel){ xstrdup(""), spool_outputs_of("", id.proc), S_IFDIR | S_IRWXU, 0 });
    point_at_spool(spooling, whole, id.proc);
    if (spooling->cluster == NULL) {
        spooling->cluster = classad_ref(whole);
    }

    struct classad *differences = classad_difference(spooling->cluster, whole);

    classad_set_parent(differences, spooling->cluster);
    return differences;
}

static int send_piece(struct upload *upload, const struct buffer *piece, struct error *error)
{
    AUTO(classad) *header = message_header("spool-inputs");

    if (piece == NULL) {
        classad_set_boolean(header, "Last", true);
    }
    if (client_send(upload->client, header, piece, error) < 0) {
        return -1;
    }
    for (upload->unanswered++; upload->unanswered > (piece ? MOST_UNANSWERED : 0);
         upload->unanswered--) {
        AUTO_MESSAGE reply = { 0 };

        if (client_receive(upload->client, &reply, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int write_piece(void *context, const void *bytes, size_t length, struct error *error)
{
    struct upload *upload = context;

    if (send_piece(upload, &(struct buffer){ .data = (char *)bytes, .length = length }, error) <
        0) {
        upload->has_failed = true;
        upload->failure = *error;
        return -1;
    }
    upload->sent_bytes += (int64_t)length;
    meter_update(upload->meter, MIN(upload->sent_bytes, upload->total_bytes), upload->total_bytes);
    return 0;
}

int spooling_send(const struct spooling *spooling, struct client *client, struct error *error)
{
    AUTO_METER meter = { .label = "Spooling", .unit = PROGRESS_BYTES };
    struct upload upload = { .client = client, .meter = &meter };
    AUTO_STREAM stream = { .conduit = { .context = &upload, .write = write_piece },
                           .side = "on this host",
                           .is_one_way = true };

    ARRAY_FOREACH(parcel, &spooling->parcels) {
        upload.total_bytes += S_ISREG(parcel->mode) ? parcel->size : 0;
    }
    meter_update(&meter, 0, upload.total_bytes);
    if (transfer_send(&stream, &spooling->parcels, false, error) < 0 ||
        send_piece(&upload, NULL, error) < 0) {
        *error = upload.has_failed ? upload.failure : *error;
        return error_prefix(error, "no job was queued, as their inputs cannot be spooled");
    }
    return 0;
}

void spooling_release(struct spooling *spooling)
{
    free(TAKE(spooling->folder));
    classad_unref(TAKE(spooling->cluster));
    packing_list_release(&spooling->parcels);
    map_release(&spooling->sources);
}
