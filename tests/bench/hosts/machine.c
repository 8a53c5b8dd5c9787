/* machine.c - what a startd says to the collector and to a schedd, with no job behind it. */
#include <inttypes.h>
#include <string.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/base/unique_id.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/policy.h"
#include "lib/wire/service.h"
#include "tests/bench/hosts/fleet.h"

#define ROLLUP_PREFIX "Child"

enum {
    MEMORY_SIZES = 4,
    ROLLUP_MS = 1000,
};

struct machine {
    struct fleet *fleet;
    char *name;
    struct token *token;
    struct classad *startd;
    struct classad *slot;
    struct advertiser *advertiser;
    bool has_connected;
    struct dialer *schedd; /* of the one real schedd, from its first match on */
    char *schedd_address;
    ARRAY(struct claim *) claims; /* NULL for a number that is free */
    struct timer *rollup;
};

static void add_to(struct classad *ad, const char *name, int64_t amount)
{
    classad_set_integer(ad, name, classad_integer(ad, name, 0) + amount);
}

/* Dynamic slots */

static void roll_up(void *context)
{
    struct machine *machine = context;
    const struct model *model = &machine->fleet->model;

    CLASSAD_FOREACH(list, model->slot, CLASSAD_OWN) {
        const char *name = text_after(list.name, ROLLUP_PREFIX);
        AUTO_BUFFER text = { 0 };

        if (name == NULL) {
            continue;
        }
        ARRAY_FOREACH(claim, &machine->claims) {
            if (*claim != NULL) {
                buffer_add_char(&text, text.length > 0 ? ',' : '{');
                value_print(classad_evaluate((*claim)->slot, name, NULL), &text);
            }
        }
        buffer_add_text(&text, text.length > 0 ? "}" : "{}");
        classad_set_formula(machine->slot, list.name, text.data);
    }
    advertiser_update(machine->advertiser, machine->slot, ADVERTISE_NOW);
}

static void give_out(struct machine *machine, struct resources share, int sign)
{
    struct resources left = resources_of_slot(machine->slot);

    resources_add(&left, share, -sign);
    resources_put_in_slot(left, machine->slot);
    add_to(machine->slot, "NumDynamicSlots", sign);
    advertiser_update(machine->advertiser, machine->slot, ADVERTISE_NOW);
    timer_within(machine->rollup, ROLLUP_MS);
}

static struct classad *carve(const struct claim *claim, struct resources share)
{
    struct machine *machine = claim->machine;
    struct classad *slot = classad_copy(machine->fleet->model.dynamic);
    AUTO_FREE char *name = xasprintf("slot1_%zu@%s", claim->number + 1, machine->name);
    AUTO_FREE char *job = xasprintf("%zu.0", fleet_roll(machine->fleet, INT32_MAX));
    AUTO_FREE char *global_job = xasprintf("access.invalid#%s#%" PRId64, job, clock_wall_s());

    classad_set_parent(slot, machine->slot);
    classad_set_string(slot, "Name", name);
    classad_set(slot, "ParentSlotName", classad_lookup(machine->slot, "Name"));
    classad_set_integer(slot, "DSlotId", (int64_t)claim->number + 1);
    classad_set_string(slot, "RemoteUser", token_get(claim->token, "sub", ""));
    classad_set_string(slot, "RemoteOwner", token_get(claim->token, "sub", ""));
    classad_set_string(slot, "JobId", job);
    classad_set_string(slot, "GlobalJobId", global_job);
    classad_set_integer(slot, "EnteredCurrentState", clock_wall_s());
    classad_set_integer(slot, "EnteredCurrentActivity", clock_wall_s());
    resources_put_in_slot(share, slot);
    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
        classad_set_integer(slot, resource_names[kind].slot_total, share.of[kind]);
    }
    give_out(machine, share, 1);
    advertiser_update(machine->advertiser, slot, ADVERTISE_NOW);
    return slot;
}

static struct claim *claim_new(struct machine *machine, struct token *token, struct resources share)
{
    struct claim *claim = NEW(struct claim);

    *claim = (struct claim){ .machine = machine,
                             .token = token,
                             .id = xstrdup(token_get(token, "jti", "")) };
    while (claim->number < machine->claims.count && machine->claims.items[claim->number] != NULL) {
        claim->number++;
    }
    if (claim->number == machine->claims.count) {
        ARRAY_PUSH(&machine->claims, NULL);
    }
    machine->claims.items[claim->number] = claim;
    claim->slot = carve(claim, share);
    return claim;
}

static void claim_accept(struct claim *claim)
{
    struct fleet *fleet = claim->machine->fleet;

    if (!claim->is_simulated) {
        claim->starter = starter_new(TAKE(claim->token), claim->machine->schedd_address);
    }
    token_free(TAKE(claim->token));
    TAILQ_INSERT_TAIL(&fleet->claims, claim, all);
    fleet_count(fleet, &fleet->accepted);
}

static void claim_end(struct claim *claim)
{
    struct machine *machine = claim->machine;

    if (claim->is_simulated) {
        access_point_release(machine->fleet->access_point, claim);
    } else {
        AUTO(classad) *header = message_header("claim-ended");

        classad_set_string(header, "Claim", claim->id);
        channel_send_ad(dialer_channel(machine->schedd), header, NULL);
    }
    if (claim->token == NULL) {
        TAILQ_REMOVE(&machine->fleet->claims, claim, all);
    }
    machine->claims.items[claim->number] = NULL;
    advertiser_withdraw(machine->advertiser, claim->slot);
    give_out(machine, resources_of_slot(claim->slot), -1);
    classad_unref(claim->slot);
    starter_free(claim->starter);
    token_free(claim->token);
    free(claim->id);
    free(claim);
}

void machine_finish_job(struct fleet *fleet)
{
    if (!TAILQ_EMPTY(&fleet->claims)) {
        claim_end(TAILQ_FIRST(&fleet->claims));
    }
}

/* The real schedd */

static void offer(const struct claim *claim)
{
    AUTO(classad) *header = message_header("offer-claim");

    classad_set_string(header, "Token", token_text(claim->token));
    channel_send_ad(dialer_channel(claim->machine->schedd), header, claim->slot);
}

static void on_schedd_connected(void *context)
{
    const struct machine *machine = context;
    AUTO(classad) *header = message_header("startd-here");

    classad_set_string(header, "Name", machine->name);
    classad_set(header, "StartId", classad_lookup(machine->startd, "StartId"));
    channel_send_ad(dialer_channel(machine->schedd), header, NULL);
    ARRAY_FOREACH(claim, &machine->claims) {
        if (*claim != NULL && (*claim)->token != NULL) {
            offer(*claim);
        }
    }
}

static int handle_answer(struct request *request, struct error *error)
{
    const struct machine *machine = request->context;
    const char *command = classad_string(request->header, "Command", "");

    (void)error;
    ARRAY_FOREACH(claim, &machine->claims) {
        if (*claim == NULL ||
            !text_equal((*claim)->id, classad_string(request->header, "Claim", ""))) {
            continue;
        }
        if (text_equal(command, "release-claim")) {
            claim_end(*claim);
        } else if ((*claim)->token != NULL) {
            claim_accept(*claim);
        }
    }
    return 0;
}

static struct dial_plan plan_for(struct machine *machine, enum service service,
                                 const struct command *commands, loop_fn *connected)
{
    return (struct dial_plan){ .config = machine->fleet->config,
                               .server_name = service_names[service].name,
                               .token = machine->token,
                               .commands = commands,
                               .commands_context = machine,
                               .context = machine,
                               .connected = connected };
}

static void offer_to(struct claim *claim, const char *address)
{
    static const struct command commands[] = {
        { .name = "accept-claim", .access = ACCESS_PARTNER, .handle = handle_answer },
        { .name = "release-claim", .access = ACCESS_PARTNER, .handle = handle_answer },
        { 0 },
    };
    struct machine *machine = claim->machine;
    struct dial_plan plan = plan_for(machine, SERVICE_SCHEDD, commands, on_schedd_connected);

    claim->is_simulated = text_equal(address, ACCESS_POINT_ADDRESS);
    if (!claim->is_simulated) {
        plan.address = machine->schedd_address = machine->schedd_address ?: xstrdup(address);
        machine->schedd = machine->schedd ?: dialer_new(&plan);
        offer(claim);
    } else if (access_point_accept(machine->fleet->access_point, claim)) {
        claim_accept(claim);
    } else {
        claim_end(claim);
    }
}

/* The collector */

static int take_match(struct machine *machine, const struct classad *match,
                      const struct classad *job, struct error *error)
{
    AUTO(token) *token = token_parse(classad_string(match, "Token", ""), error);
    struct resources share;

    if (token == NULL) {
        return -1;
    }
    if (!resources_share(machine->slot, job, &share) || !classad_match(job, machine->slot)) {
        return error_set(error, "the job does not fit the slot");
    }
    offer_to(claim_new(machine, TAKE(token), share), classad_string(match, "ScheddAddress", ""));
    return 0;
}

static int handle_take_matches(struct request *request, struct error *error)
{
    struct machine *machine = request->context;
    AUTO(classad) *header = message_header("matches-taken");
    AUTO_BUFFER verdicts = { 0 };

    while (message_has_more(request->message)) {
        AUTO(classad) *match = message_next_ad(request->message, error);
        AUTO(classad) *job = match ? message_next_ad(request->message, error) : NULL;

        if (job == NULL) {
            return -1;
        }
        if (take_match(machine, match, job, error) < 0) {
            classad_set_string(match, "Refusal", error->message);
        }
        classad_remove(match, "Token");
        classad_encode(match, CLASSAD_WHOLE, &verdicts);
    }
    advertiser_flush(machine->advertiser);
    channel_send(request->channel, header, &verdicts);
    return 0;
}

static void on_connected(void *context)
{
    struct machine *machine = context;

    if (!machine->has_connected) {
        machine->has_connected = true;
        fleet_count(machine->fleet, &machine->fleet->connected);
        machine_start(machine->fleet);
    }
}

/* The free disk space changes too, which every job's requirements read. */
void machine_change_any(struct fleet *fleet)
{
    struct machine *machine = fleet->machines.items[fleet_roll(fleet, fleet->machines.count)];
    const size_t number = fleet_roll(fleet, machine->claims.count + 1);
    const struct claim *claim =
        number < machine->claims.count ? machine->claims.items[number] : NULL;
    struct classad *slot = claim != NULL ? claim->slot : machine->slot;
    const double load = (double)fleet_roll(fleet, 100) / 100;

    classad_set_real(slot, "LoadAvg", load);
    if (claim != NULL) {
        classad_set_real(slot, "CpusUsage", load);
        add_to(slot, "ImageSize", 1024);
        add_to(slot, "ResidentSetSize", 1024);
        add_to(slot, "MemoryUsage", 1);
    } else {
        classad_set_real(slot, "TotalLoadAvg", load);
        add_to(slot, "KeyboardIdle", 5);
        add_to(slot, "ConsoleIdle", 5);
        add_to(slot, "Disk", -1);
    }
    add_to(slot, "SimulatedChanges", 1);
    advertiser_update(machine->advertiser, slot, ADVERTISE_NOW);
}

/* Birth */

static struct classad *named_after(const struct machine *machine, const struct classad *model,
                                   const char *start_id)
{
    struct classad *ad = classad_copy(model);
    AUTO_FREE char *address = xasprintf("<127.0.0.1:0?alias=%s&sock=startd>", machine->name);

    classad_set_string(ad, "Name", machine->name);
    classad_set_string(ad, "Machine", machine->name);
    classad_set_string(ad, "UtsnameNodename", machine->name);
    classad_set_string(ad, "MyAddress", address);
    classad_set_string(ad, "StartdIpAddr", address);
    classad_set_string(ad, "StartId", start_id);
    return ad;
}

/* Machines come in a few sizes, and no two have quite the same memory or disk. */
static void furnish(struct machine *machine)
{
    struct fleet *fleet = machine->fleet;
    AUTO_FREE char *name = xasprintf("slot1@%s", machine->name);
    struct resources size;

    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
        size.of[kind] = classad_integer(machine->slot, resource_names[kind].slot_total, 0);
    }
    size.of[RESOURCE_MEMORY] *= 1 + (int64_t)fleet_roll(fleet, MEMORY_SIZES);
    size.of[RESOURCE_MEMORY] += (int64_t)fleet_roll(fleet, 1000);
    size.of[RESOURCE_DISK] += (int64_t)fleet_roll(fleet, 1000000);
    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
        classad_set_integer(machine->slot, resource_names[kind].slot_total, size.of[kind]);
    }
    resources_put_in_slot(size, machine->slot);
    classad_set_string(machine->slot, "Name", name);
    classad_set_string(machine->slot, "StartdName", machine->name);
    classad_set_integer(machine->slot, "NumDynamicSlots", 0);
}

/* As the collector gives to a host that joins. */
static struct token *host_token(const struct machine *machine)
{
    AUTO_FREE char *subject = xasprintf("condor@%s", machine->name);
    AUTO_FREE char *scope = policy_scope(ACCESS_ADVERTISE_STARTD | ACCESS_ADVERTISE_MASTER);
    const struct unique_id id = unique_id_new();
    const struct token_field fields[] = {
        { "sub", subject },        { "scope", scope }, { "daemon", "execute" },
        { "host", machine->name }, { "jti", id.text }, { 0 },
    };
    struct error error;
    struct token *token = token_issue(machine->fleet->key, fields, &error);

    ASSERT(token != NULL);
    return token;
}

static void refresh(void *context)
{
    (void)context;
}

void machine_start(struct fleet *fleet)
{
    static const struct command commands[] = {
        { .name = "take-matches", .access = ACCESS_PARTNER, .handle = handle_take_matches },
        { 0 },
    };

    if (fleet->machines.count == fleet->wanted_count) {
        return;
    }

    struct machine *machine = NEW(struct machine);
    const struct unique_id start_id = unique_id_new();

    machine->fleet = fleet;
    machine->name = xasprintf("node%zu.invalid", fleet->machines.count);
    machine->token = host_token(machine);
    machine->startd = named_after(machine, fleet->model.startd, start_id.text);
    machine->slot = named_after(machine, fleet->model.slot, start_id.text);
    machine->rollup = timer_new(roll_up, machine);
    furnish(machine);
    ARRAY_PUSH(&fleet->machines, machine);

    const struct dial_plan plan = plan_for(machine, SERVICE_COLLECTOR, commands, on_connected);

    machine->advertiser =
        advertiser_new(&plan, refresh, config_integer(fleet->config, "UPDATE_INTERVAL"));
    advertiser_update(machine->advertiser, machine->startd, ADVERTISE_NOW);
    roll_up(machine);
}
