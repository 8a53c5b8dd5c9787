/* jansson.c - for reading ads as JSON. */
#include <jansson.h>

#include "lib/on_demand/on_demand.h"

#define LIBRARY "libjansson.so.4"

ON_DEMAND(json_t *, json_array_get, (array, index), const json_t *array, size_t index)
ON_DEMAND(size_t, json_array_size, (array), const json_t *array)
ON_DEMAND(void, json_delete, (json), json_t *json)
ON_DEMAND(json_int_t, json_integer_value, (integer), const json_t *integer)
ON_DEMAND(json_t *, json_loadb, (buffer, buflen, flags, error), const char *buffer, size_t buflen,
          size_t flags, json_error_t *error)
ON_DEMAND(void *, json_object_iter, (object), json_t *object)
ON_DEMAND(const char *, json_object_iter_key, (iter), void *iter)
ON_DEMAND(void *, json_object_iter_next, (object, iter), json_t *object, void *iter)
ON_DEMAND(json_t *, json_object_iter_value, (iter), void *iter)
ON_DEMAND(double, json_real_value, (real), const json_t *real)
ON_DEMAND(size_t, json_string_length, (string), const json_t *string)
ON_DEMAND(const char *, json_string_value, (string), const json_t *string)
