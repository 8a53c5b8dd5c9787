/* frame.c - the markup that pages share. */
#include <event2/http.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "tools/condor_dashboard/pages.h"

enum {
    LONGEST_USER = 40
};

void frame_begin(const struct visit *visit, const char *title)
{
    markup(visit->out,
           "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
           "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
           "<title>%s</title>\n"
           "<link rel='icon' href='icon.svg'>\n"
           "<link rel='stylesheet' href='page.css'>\n"
           "<link rel='stylesheet' href='chart.css'>\n"
           "<link rel='stylesheet' href='dashboard.css'>\n"
           "<script src='dashboard.js' defer></script></head>\n"
           "<body><nav><div><a class='brand' href='.'><img src='icon.svg' alt=''>Kuntur</a>\n"
           "<a href='.'>Pool</a><a href='machines'>Machines</a><a href='metrics'>Metrics</a>\n"
           "<form action='job'><input name='id' placeholder='Job or cluster' "
           "aria-label='Job or cluster' required></form>\n"
           "<span id='pulse' role='status'></span></div></nav>\n"
           "<main><h1>%s</h1>\n",
           title, title);
}

void frame_end(const struct visit *visit)
{
    markup(visit->out, "</main></body></html>\n");
}

void frame_failure(const struct visit *visit, const char *title, const struct error *error)
{
    frame_begin(visit, title);
    markup(visit->out, "<section class='trouble'><p>%s</p></section>\n", error->message);
    frame_end(visit);
}

void frame_section(const struct visit *visit, const char *key, const char *title)
{
    markup(visit->out, "<section id='%s'><header><h2>%s</h2>", key, title);
}

void frame_empty(const struct visit *visit, const char *text)
{
    markup(visit->out, "</header><p class='empty'>%s</p></section>\n", text);
}

void frame_legend(const struct visit *visit, const char *key, const char *label)
{
    markup(visit->out,
           "<li><svg viewBox='0 0 1 1'><rect class='%s' width='1' height='1'/></svg>%s</li>", key,
           label);
}

void frame_pager(const struct visit *visit, const char *address, size_t shown, size_t count)
{
    const size_t from = MIN(visit_offset(visit), count);

    if (from == 0 && count <= shown) {
        return;
    }
    markup(visit->out, "<p class='pager'>%s to %s of %s", label_of_count(MIN(from + 1, count)).text,
           label_of_count(MIN(from + shown, count)).text, label_of_count(count).text);
    if (from > 0) {
        markup(visit->out, "<a href='%sfrom=%zu'>Previous</a>", address, from - MIN(from, shown));
    }
    if (from + shown < count) {
        markup(visit->out, "<a href='%sfrom=%zu'>Next</a>", address, from + shown);
    }
    markup(visit->out, "</p>\n");
}

static char *encoded(const char *text)
{
    char *result = evhttp_uriencode(text, -1, false);

    ASSERT(result != NULL);
    return result;
}

char *address_of_named(const char *page, const char *name)
{
    AUTO_FREE char *value = encoded(name);

    return xasprintf("%s?name=%s", page, value);
}

char *address_of_job(const char *id, const char *schedd)
{
    AUTO_FREE char *job = encoded(id);
    AUTO_FREE char *name = encoded(schedd);

    return xasprintf("job?id=%s%s%s", job, *name ? "&schedd=" : "", name);
}

void frame_user(struct visit *visit, const char *user)
{
    const char *at = strrchr(user, '@');
    const bool is_of_this_site =
        at != NULL && text_equal_nocase(at + 1, config_text(visit->config, "UID_DOMAIN") ?: "");
    AUTO_FREE char *name = xstrndup(user, is_of_this_site ? (size_t)(at - user) : strlen(user));
    AUTO_FREE char *cut = label_cut(name, LONGEST_USER);
    AUTO_FREE char *address = address_of_named("user", user);

    markup(visit->out, "<a class='user user%d' href='%s' title='%s'>%s</a>",
           visit_colour(visit, user), address, user, cut);
}

void frame_count(const struct visit *visit, int64_t count)
{
    markup(visit->out, "<td class='number%s'>%s</td>", count > 0 ? "" : " none",
           label_of_count((size_t)MAX(count, 0)).text);
}

void frame_job_counts(const struct visit *visit, struct job_counts counts, int64_t longest)
{
    const struct {
        const char *key;
        int64_t count;
    } parts[] = { { "running", counts.running },
                  { "queued", counts.idle },
                  { "held", counts.held } };
    double x = 0;

    markup(visit->out, "<td class='long'><svg class='bar'>");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        /* Room is kept so that one job among a million shows. */
        const double width = 1 + 97 * (double)parts[i].count / (double)MAX(longest, 1);

        if (parts[i].count > 0) {
            markup(visit->out, "<rect class='%s' x='%g%%' width='%g%%'/>", parts[i].key, x, width);
            x += width;
        }
    }
    markup(visit->out, "</svg></td>");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        frame_count(visit, parts[i].count);
    }
}
