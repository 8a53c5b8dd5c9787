#include "tools/condor_status/totals.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

static struct expr *compile(const char *text, struct references *needed)
{
    struct error error;
    struct expr *expr = expr_parse(text, SYNTAX_OLD, &error);

    ASSERT(expr != NULL);
    references_add_expr(needed, expr, NULL);
    return expr;
}

void totals_start(struct totals *totals, const struct totals_spec *spec, struct references *needed)
{
    totals->spec = spec;
    totals->kind = compile(spec->kind ? spec->kind : "\"\"", needed);
    for (const struct sum_spec *sum = spec->sums; sum->heading != NULL; sum++) {
        ARRAY_PUSH(&totals->terms, compile(sum->expression, needed));
    }
}

void totals_add(struct totals *totals, const struct classad *ad)
{
    const struct value kind = expr_evaluate(totals->kind, ad, NULL);
    AUTO_BUFFER name = { 0 };

    text_add_printable(&name, kind.type == VALUE_STRING ? kind.string : "?");
    double *sums = map_get(&totals->rows, buffer_text(&name));

    if (sums == NULL) {
        sums = xcalloc(totals->terms.count, sizeof *sums);
        map_put(&totals->rows, buffer_text(&name), sums);
    }
    for (size_t i = 0; i < totals->terms.count; i++) {
        double term = 0;

        if (value_to_real(expr_evaluate(totals->terms.items[i], ad, NULL), &term)) {
            sums[i] += term;
        }
    }
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void print_row(const struct totals *totals, int width, const char *name, const double *sums)
{
    printf("%*s", width, name);
    for (size_t i = 0; i < totals->terms.count; i++) {
        printf(" %*.0f", totals->spec->sums[i].width - 1, sums[i]);
    }
    putchar('\n');
}

void totals_print(const struct totals *totals)
{
    AUTO_FREE double *all = xcalloc(totals->terms.count, sizeof *all);
    AUTO_STRINGS names = { 0 };
    int width = totals->spec->kind_width;

    MAP_FOREACH(entry, &totals->rows) {
        strings_add(&names, map_key(entry));
        width = MAX(width, (int)strlen(map_key(entry)));
    }
    if (names.count == 0) {
        return;
    }
    qsort(names.items, names.count, sizeof *names.items, compare_names);
    printf("\n%*s", width, "");
    for (const struct sum_spec *sum = totals->spec->sums; sum->heading != NULL; sum++) {
        printf("%*s", sum->width, sum->heading);
    }
    fputs("\n\n", stdout);
    ARRAY_FOREACH(name, &names) {
        const double *sums = map_get(&totals->rows, *name);

        for (size_t i = 0; i < totals->terms.count; i++) {
            all[i] += sums[i];
        }
        if (totals->spec->kind != NULL) {
            print_row(totals, width, *name, sums);
        }
    }
    putchar('\n');
    print_row(totals, width, "Total", all);
}

void totals_release(struct totals *totals)
{
    expr_unref(totals->kind);
    exprs_release(&totals->terms);
    MAP_FOREACH(entry, &totals->rows) {
        free(map_value(entry));
    }
    map_release(&totals->rows);
}
