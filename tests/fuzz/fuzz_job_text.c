/* Reads any text as a job's arguments, its environment, and a string with $$() references. Words
 * that are written into an ad are read back the same. */
#include <stdint.h>

#include "lib/base/text.h"
#include "lib/base/words.h"
#include "lib/job/arguments.h"
#include "lib/job/environment.h"
#include "lib/job/substitution.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_round_trip(const struct strings *words)
{
    AUTO(classad) *job = classad_new();
    AUTO_BUFFER text = { 0 };
    AUTO_STRINGS again = { 0 };
    struct error error;

    ARRAY_FOREACH(word, words) {
        words_add(&text, *word);
    }
    classad_set_string(job, "Arguments", buffer_text(&text));
    ASSERT(arguments_from_ad(job, &again, &error) == 0 && again.count == words->count);
    for (size_t i = 0; i < words->count; i++) {
        ASSERT(text_equal(again.items[i], words->items[i]));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup(size > 0 ? (const char *)data : "", size);
    AUTO(classad) *job = classad_new();
    AUTO(classad) *slot = classad_new();
    AUTO_STRINGS words = { 0 };
    AUTO_STRINGS entries = { 0 };
    struct error error;

    (void)arguments_from_submit(text, &words, &error);
    (void)environment_from_submit(text, &entries, &error);
    classad_set_string(job, "Env", text);
    (void)environment_from_ad(job, &entries, &error);
    check_round_trip(&words);
    check_round_trip(&entries);

    (void)classad_set_text(job, "Formula", text, &error);
    classad_set_string(slot, "Name", text);
    classad_set_integer(slot, "Memory", 1024);
    classad_unref(job_substitute(job, slot, &error));
    return 0;
}
