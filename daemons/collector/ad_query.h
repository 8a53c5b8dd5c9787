/* ad_query.h - answering condor_status. */
#pragma once

#include "daemons/collector/registry.h"

void ad_query_start(const struct registry *registry, struct request *request);
