/* machines.c - machines, with their cores and memory as they are carved up. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/plot/plot.h"
#include "tools/condor_dashboard/fleet.h"

enum {
    MACHINES_A_PAGE = 96,
    SLOTS_A_PAGE = 256,
    /* A card with more claims than it has room for has a piece for each user instead. */
    ROOM_IN_SMALL_CARD = 24,
    ROOM_IN_WIDE_CARD = 128,
};

static const char *const stuff_labels[STUFF_COUNT] = { "Cores", "Memory", "GPUs" };

static struct label label_of_amount(enum stuff stuff, double amount)
{
    return stuff == STUFF_MEMORY ? label_of_memory(amount)
                                 : label_of_count((size_t)fmin(round(amount), 1e15));
}

void tiles_of_amounts(const struct visit *visit, const struct amounts *amounts)
{
    for (enum stuff stuff = 0; stuff < STUFF_COUNT; stuff++) {
        AUTO_FREE char *remark =
            xasprintf("claimed of %s", label_of_amount(stuff, amounts->all[stuff]).text);

        if (stuff != STUFF_GPUS || amounts->all[stuff] > 0) {
            plot_add_tile(visit->out, stuff_labels[stuff],
                          label_of_amount(stuff, amounts->claimed[stuff]).text, remark);
        }
    }
}

static int compare_claims(const void *left, const void *right)
{
    const struct classad *a = *(const struct classad *const *)left;
    const struct classad *b = *(const struct classad *const *)right;

    return strcmp(slot_user(a), slot_user(b))
               ?: strverscmp(classad_string(a, "Name", ""), classad_string(b, "Name", ""));
}

/* One claim, or several of one user. */
struct piece {
    const struct classad *slot; /* the first */
    size_t count;
    double amount;
    double used;
};

static struct piece piece_at(const struct machine *machine, size_t first, enum stuff stuff,
                             size_t room)
{
    struct piece piece = { .slot = machine->claims.items[first] };

    do {
        const struct classad *slot = machine->claims.items[first + piece.count++];
        const double amount = fmax(classad_real(slot, stuff_attributes[stuff], 0), 0);

        piece.amount += amount;
        piece.used += stuff == STUFF_MEMORY ? classad_real(slot, "MemoryUsage", 0) : amount;
    } while (
        machine->claims.count > room && first + piece.count < machine->claims.count &&
        text_equal(slot_user(machine->claims.items[first + piece.count]), slot_user(piece.slot)));
    return piece;
}

static void draw_piece(struct visit *visit, struct piece piece, enum stuff stuff, double x,
                       double scale)
{
    const char *user = slot_user(piece.slot);
    const char *job = piece.count == 1 ? classad_string(piece.slot, "JobId", NULL) : NULL;
    AUTO_FREE char *address =
        job ? address_of_job(job, classad_string(piece.slot, "RemoteScheddName", ""))
            : address_of_named("user", user);

    markup(visit->out, "<a class='piece user%d' href='%s' tabindex='-1'><title>%s, %s\n%s: %s",
           visit_colour(visit, user), address, user,
           job ?: label_of_things(piece.count, "slot").text, stuff_labels[stuff],
           label_of_amount(stuff, piece.amount).text);
    if (stuff == STUFF_MEMORY) {
        markup(visit->out, ", of which it has used %s", label_of_memory(piece.used).text);
    }
    markup(visit->out, "</title>");
    if (stuff == STUFF_MEMORY && piece.used > 0) {
        markup(visit->out, "<rect class='peak' x='%g%%' width='%g%%'/>", x,
               fmin(piece.used, piece.amount) * scale);
    }
    markup(visit->out, "<rect class='%s' x='%g%%' width='%g%%'/>",
           stuff == STUFF_MEMORY ? "unused" : "used", x, piece.amount * scale);
    markup(visit->out, "</a>");
}

static void draw_gauge(struct visit *visit, const struct machine *machine, enum stuff stuff,
                       size_t room)
{
    const double all = machine->amounts.all[stuff];
    double taken = 0;

    markup(visit->out, "<div class='gauge'><span>%s</span><span>%s of %s</span><svg class='bar'>",
           stuff_labels[stuff], label_of_amount(stuff, machine->amounts.claimed[stuff]).text,
           label_of_amount(stuff, all).text);
    for (size_t i = 0; i < machine->claims.count;) {
        const struct piece piece = piece_at(machine, i, stuff, room);

        if (piece.amount > 0) {
            draw_piece(visit, piece, stuff, 100 * taken / all, 100 / all);
        }
        taken += piece.amount;
        i += piece.count;
    }
    if (stuff == STUFF_MEMORY || all > (double)room) {
        markup(visit->out, "<rect class='free' x='%g%%' width='%g%%'/>", 100 * taken / all,
               fmax(100 - 100 * taken / all, 0));
    } else {
        for (int unit = (int)fmin(ceil(taken), all); unit < (int)all; unit++) {
            markup(visit->out, "<rect class='free' x='%g%%' width='%g%%'/>", 100 * unit / all,
                   100 / all);
        }
    }
    markup(visit->out, "</svg></div>\n");
}

static void draw_card(struct visit *visit, struct machine *machine, size_t room)
{
    AUTO_FREE char *address = address_of_named("machine", machine->name);

    if (machine->claims.count > 1) {
        qsort(machine->claims.items, machine->claims.count, sizeof(struct classad *),
              compare_claims);
    }
    markup(visit->out, "<article class='machine'><h3><a href='%s'>%s</a>", address, machine->name);
    if (machine->trouble != NULL) {
        markup(visit->out, "<span class='badge warning'>%s</span>", machine->trouble);
    }
    markup(visit->out, "</h3>\n");
    for (enum stuff stuff = 0; stuff < STUFF_COUNT; stuff++) {
        if (machine->amounts.all[stuff] > 0) {
            draw_gauge(visit, machine, stuff, room);
        }
    }
    markup(visit->out, "</article>\n");
}

static void begin_cards(const struct visit *visit, const char *title)
{
    frame_section(visit, "machines", title);
    markup(visit->out, "<small>Each piece is a claim, in its user's colour. Memory is pale where "
                       "it has gone unused.</small></header>\n<div class='machines'>\n");
}

int section_machines(struct visit *visit, struct fleet *fleet, size_t most, struct error *error)
{
    const size_t first = visit_offset(visit);

    if (fleet->machines.count == 0) {
        frame_section(visit, "machines", "Machines");
        frame_empty(visit, "No machine has joined the pool.");
        return 0;
    }
    if (fleet_fetch_claims(visit, fleet, first, most, error) < 0) {
        return -1;
    }
    begin_cards(visit, "Machines");
    for (size_t i = first; i < MIN(first + most, fleet->machines.count); i++) {
        draw_card(visit, fleet->machines.items[i],
                  fleet->machines.count > 1 ? ROOM_IN_SMALL_CARD : ROOM_IN_WIDE_CARD);
    }
    markup(visit->out, "</div>\n");
    frame_pager(visit, "machines?", most, fleet->machines.count);
    markup(visit->out, "</section>\n");
    return 0;
}

int page_machines(struct visit *visit, struct error *error)
{
    AUTO_FLEET fleet = { 0 };

    if (fleet_fetch(visit, &fleet, error) < 0) {
        return -1;
    }
    frame_begin(visit, label_of_things(fleet.machines.count, "machine").text);
    markup(visit->out, "<div class='tiles'>");
    tiles_of_amounts(visit, &fleet.amounts);
    markup(visit->out, "</div>\n");
    if (section_machines(visit, &fleet, MACHINES_A_PAGE, error) < 0) {
        return -1;
    }
    frame_end(visit);
    return 0;
}

static void list_claim(struct visit *visit, const struct classad *slot)
{
    const char *name = classad_string(slot, "Name", "");
    const char *job = classad_string(slot, "JobId", "");
    const int64_t start_s = MIN(classad_integer(slot, "JobStart", 0), clock_wall_s());
    AUTO_FREE char *short_name = xstrndup(name, strcspn(name, "@"));
    AUTO_FREE char *address = address_of_job(job, classad_string(slot, "RemoteScheddName", ""));

    markup(visit->out, "<tr><td>%s</td><td>", short_name);
    frame_user(visit, slot_user(slot));
    markup(visit->out, "</td><td><a href='%s'>%s</a></td><td>%s</td><td class='number'>%s</td>",
           address, job, classad_string(slot, "Activity", ""),
           label_of_duration(start_s > 0 ? 1000 * (clock_wall_s() - start_s) : -1).text);
    markup(visit->out, "<td class='number'>%g of %g</td><td class='number'>%s of %s</td></tr>\n",
           classad_real(slot, "CpusUsage", 0), classad_real(slot, "Cpus", 0),
           label_of_memory(classad_real(slot, "MemoryUsage", 0)).text,
           label_of_memory(classad_real(slot, "Memory", 0)).text);
}

static void section_claims(struct visit *visit, const struct machine *machine)
{
    const size_t first = visit_offset(visit);
    AUTO_FREE char *own = address_of_named("machine", machine->name);
    AUTO_FREE char *address = xasprintf("%s&", own);

    frame_section(visit, "claims", "Claimed slots");
    if (machine->claims.count == 0) {
        frame_empty(visit, "None is claimed.");
        return;
    }
    markup(visit->out, "</header><div class='wide'><table><tr><th>Slot<th>User<th>Job<th>Activity"
                       "<th class='number'>Run so far<th class='number'>Cores used"
                       "<th class='number'>Memory used</tr>\n");
    for (size_t i = first; i < MIN(first + SLOTS_A_PAGE, machine->claims.count); i++) {
        list_claim(visit, machine->claims.items[i]);
    }
    markup(visit->out, "</table></div>");
    frame_pager(visit, address, SLOTS_A_PAGE, machine->claims.count);
    markup(visit->out, "</section>\n");
}

int page_machine(struct visit *visit, struct error *error)
{
    AUTO_FREE char *name = visit_parameter(visit, "name");
    AUTO_FLEET fleet = { 0 };
    size_t place = 0;

    if (fleet_fetch(visit, &fleet, error) < 0) {
        return -1;
    }
    while (place < fleet.machines.count && !text_equal(fleet.machines.items[place]->name, name)) {
        place++;
    }
    if (place == fleet.machines.count) {
        error_format(error, ENOENT, "the pool has no machine named \"%s\"", name);
        return -1;
    }
    if (fleet_fetch_claims(visit, &fleet, place, 1, error) < 0) {
        return -1;
    }
    frame_begin(visit, name);
    section_explanation(visit, name, NULL);
    begin_cards(visit, "As it is carved up");
    draw_card(visit, fleet.machines.items[place], ROOM_IN_WIDE_CARD);
    markup(visit->out, "</div></section>\n");
    section_claims(visit, fleet.machines.items[place]);
    frame_end(visit);
    return 0;
}
