/* Reads any bytes as a DAG file, and as a rescue file of it. What follows the first form feed is
 * every file that it includes or splices. */
#include <stdint.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/dag/description.h"
#include "lib/dag/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *input;
static size_t input_size;
static int opens_left;

static struct lines *open_part(const char *path, struct error *error)
{
    const char *feed = input_size > 0 ? memchr(input, '\f', input_size) : NULL;
    const size_t main_size = feed ? (size_t)(feed - input) : input_size;

    if (opens_left-- <= 0) {
        error_set(error, "cannot open %s", path);
        return NULL;
    }
    return text_equal(path, "main") || feed == NULL
               ? lines_open_text(input, main_size, path)
               : lines_open_text(feed + 1, input_size - main_size - 1, path);
}

static void warn(const char *message)
{
    ASSERT(*message != '\0');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct dag_request request = { open_part, warn, false };
    AUTO_STRINGS paths = { 0 };
    struct error error = { 0 };

    input = (const char *)data;
    input_size = size;
    opens_left = 20;
    strings_add(&paths, "main");

    AUTO(dag) *dag = dag_read(&request, &paths, &error);

    if (dag == NULL) {
        ASSERT(error.message[0] != '\0');
        return 0;
    }
    ARRAY_FOREACH(node, &dag->nodes) {
        AUTO_BUFFER parents = { 0 };

        dag_add_parent_names(dag, node, &parents);
        ASSERT(dag_find_node(dag, node->name) == node && node->source && node->folder);
        ASSERT(node->has_parents == (dag_above(dag, dag_index_of(dag, node)).count > 0));
    }
    (void)dag_read_rescue(&request, dag, "rescue", &error);
    return 0;
}
