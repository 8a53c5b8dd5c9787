/* pcre2.c - for patterns in ClassAds and the configuration. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "lib/on_demand/on_demand.h"

#define LIBRARY "libpcre2-8.so.0"

ON_DEMAND(void, pcre2_code_free, (code), pcre2_code *code)
ON_DEMAND(pcre2_code *, pcre2_compile, (pattern, length, options, failure, offset, context),
          PCRE2_SPTR pattern, PCRE2_SIZE length, uint32_t options, int *failure, PCRE2_SIZE *offset,
          pcre2_compile_context *context)
ON_DEMAND(int, pcre2_get_error_message, (failure, text, room), int failure, PCRE2_UCHAR *text,
          PCRE2_SIZE room)
ON_DEMAND(PCRE2_SIZE *, pcre2_get_ovector_pointer, (match), pcre2_match_data *match)
ON_DEMAND(int, pcre2_match, (code, subject, length, offset, options, match, context),
          const pcre2_code *code, PCRE2_SPTR subject, PCRE2_SIZE length, PCRE2_SIZE offset,
          uint32_t options, pcre2_match_data *match, pcre2_match_context *context)
ON_DEMAND(pcre2_match_context *, pcre2_match_context_create, (context),
          pcre2_general_context *context)
ON_DEMAND(pcre2_match_data *, pcre2_match_data_create, (pairs, context), uint32_t pairs,
          pcre2_general_context *context)
ON_DEMAND(pcre2_match_data *, pcre2_match_data_create_from_pattern, (code, context),
          const pcre2_code *code, pcre2_general_context *context)
ON_DEMAND(void, pcre2_match_data_free, (match), pcre2_match_data *match)
ON_DEMAND(int, pcre2_pattern_info, (code, what, where), const pcre2_code *code, uint32_t what,
          void *where)
ON_DEMAND(int, pcre2_set_callout, (context, callout, data), pcre2_match_context *context,
          int (*callout)(pcre2_callout_block *, void *), void *data)
ON_DEMAND(int, pcre2_set_heap_limit, (context, kib), pcre2_match_context *context, uint32_t kib)
