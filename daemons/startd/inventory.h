/* inventory.h - the machine's custom resources, GPUs among them, as the configuration lists them or
 * an inventory program finds them. */
#pragma once

#include "lib/classad/classad.h"
#include "lib/config/config.h"

enum {
    STOCK_LIMIT = 32,   /* kinds of resource */
    DEVICE_LIMIT = 1024 /* named units of one kind */
};

struct device {
    char *id;
    size_t index;               /* in the order of the inventory */
    struct classad *properties; /* with its Id */
    bool is_offline;

    /* Of a GPU: its last sample, and what all its samples add up to. */
    double utilization; /* from 0 to 1, or negative if it is not known */
    int64_t memory_mib; /* likewise */
    double busy_s;
    int64_t peak_memory_mib;
};

/* A device that can be shared appears once for each share. */
struct units {
    ARRAY_FIELDS(struct device *);
};

/* Adds their ids between commas. */
void units_list(const struct units *units, struct buffer *ids);

/* One kind of resource. */
struct stock {
    char *name;
    int64_t amount;
    bool is_named;
    struct units units;
    struct map devices; /* by id */
};

/* GPUs are always the first, if only with an amount of 0. */
struct inventory {
    ARRAY_FIELDS(struct stock);
    struct classad *facts; /* whatever else the programs said, for every slot's ad */
};

/* Runs the programs, and waits for them. */
int inventory_read(struct config *config, struct inventory *inventory, struct error *error);

/* Adds what one program prints to `report`. It is killed if it takes longer than that. */
int inventory_run_program(const char *command, int patience_s, struct classad *report,
                          struct error *error);

/* Adds a resource from what its program printed. */
int inventory_add_report(struct inventory *inventory, const char *name,
                         const struct classad *report, struct error *error);

/* By OFFLINE_MACHINE_RESOURCE_<name>. */
void inventory_mark_offline(struct config *config, const struct inventory *inventory);

/* Adds MachineResources, the facts, and DetectedX, TotalX and OfflineX. */
void inventory_describe(const struct inventory *inventory, struct classad *ad);

void inventory_release(struct inventory *inventory);
