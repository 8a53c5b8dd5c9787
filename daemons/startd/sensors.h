/* sensors.h - what an owner's policy reads of the machine: the load, the keyboard and the clock. */
#pragma once

#include "lib/classad/classad.h"
#include "lib/config/config.h"

/* The part of the load average that some jobs cause, smoothed over a minute as the kernel's is. */
struct load_meter {
    double average;
    double pending_cpu_s; /* used since the last advance */
};

void load_meter_advance(struct load_meter *meter, int64_t elapsed_ms);

/* Start with a zeroed one. */
struct sensors {
    int64_t first_read_ms;
    int64_t read_ms;
    int64_t elapsed_ms; /* between the last two readings */
    double load;
    struct load_meter jobs;

    int64_t keyboard_slots; /* those up to this id see the keyboard */
    int64_t console_slots;
    int64_t keyboard_idle_s;
    int64_t console_idle_s;
    int64_t disconnected_idle_s; /* what the others see */
    int minute_of_day;
    int day_of_week;
};

void sensors_read(struct sensors *sensors, struct config *config, int64_t now_ms);

/* Sets what is the same for a slot with that id and for the dynamic slots within it. */
void sensors_show_machine(const struct sensors *sensors, int slot_id, struct classad *ad);

/* The part of the machine's load that no job causes. */
double sensors_owners_load(const struct sensors *sensors);

/* Sets a slot's CondorLoadAvg and LoadAvg. */
void sensors_show_load(double jobs_load, double owners_load, struct classad *ad);
