#include "daemons/startd/sensors.h"

#include <glob.h>
#include <math.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"

enum {
    LOAD_PERIOD_MS = 60 * 1000
};

void load_meter_advance(struct load_meter *meter, int64_t elapsed_ms)
{
    if (elapsed_ms > 0) {
        const double kept = exp(-(double)elapsed_ms / LOAD_PERIOD_MS);

        meter->average =
            kept * meter->average + (1 - kept) * 1000 * meter->pending_cpu_s / (double)elapsed_ms;
        meter->pending_cpu_s = 0;
    }
}

/* The kernel touches a terminal's access time when something is typed on it. */
static int64_t least_idle_s(const char *pattern, int64_t least_s)
{
    glob_t found = { 0 };
    struct stat status;

    (void)glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (stat(found.gl_pathv[i], &status) == 0) {
            least_s = MIN(least_s, MAX(0, clock_wall_s() - status.st_atime));
        }
    }
    globfree(&found);
    return least_s;
}

static void read_idleness(struct sensors *sensors, struct config *config)
{
    AUTO_STRINGS devices = { 0 };

    config_list(config, "CONSOLE_DEVICES", &devices);
    sensors->console_idle_s = INT32_MAX;
    ARRAY_FOREACH(device, &devices) {
        AUTO_FREE char *path = path_join("/dev", *device);

        sensors->console_idle_s = least_idle_s(path, sensors->console_idle_s);
    }
    sensors->keyboard_idle_s =
        least_idle_s("/dev/pts/[0-9]*", least_idle_s("/dev/tty[0-9]*", sensors->console_idle_s));
}

void sensors_read(struct sensors *sensors, struct config *config, int64_t now_ms)
{
    const time_t now = clock_wall_s();
    struct tm local = { 0 };

    if (sensors->first_read_ms == 0) {
        sensors->first_read_ms = sensors->read_ms = now_ms;
    }
    sensors->elapsed_ms = now_ms - sensors->read_ms;
    sensors->read_ms = now_ms;
    (void)getloadavg(&sensors->load, 1);
    load_meter_advance(&sensors->jobs, sensors->elapsed_ms);

    sensors->keyboard_slots = config_integer(config, "SLOTS_CONNECTED_TO_KEYBOARD");
    sensors->console_slots = config_integer(config, "SLOTS_CONNECTED_TO_CONSOLE");
    sensors->disconnected_idle_s = (now_ms - sensors->first_read_ms) / 1000 +
                                   config_integer(config, "DISCONNECTED_KEYBOARD_IDLE_BOOST");
    if (sensors->keyboard_slots > 0 || sensors->console_slots > 0) {
        read_idleness(sensors, config);
    }
    (void)localtime_r(&now, &local);
    sensors->minute_of_day = 60 * local.tm_hour + local.tm_min;
    sensors->day_of_week = local.tm_wday;
}

static void set_load(struct classad *ad, const char *name, double load)
{
    classad_set_real(ad, name, round(100 * load) / 100);
}

void sensors_show_machine(const struct sensors *sensors, int slot_id, struct classad *ad)
{
    const int64_t console_s =
        slot_id <= sensors->console_slots ? sensors->console_idle_s : sensors->disconnected_idle_s;

    classad_set_integer(ad, "ConsoleIdle", console_s);
    classad_set_integer(ad, "KeyboardIdle",
                        slot_id <= sensors->keyboard_slots ? sensors->keyboard_idle_s : console_s);
    classad_set_integer(ad, "ClockMin", sensors->minute_of_day);
    classad_set_integer(ad, "ClockDay", sensors->day_of_week);
    set_load(ad, "TotalLoadAvg", sensors->load);
    set_load(ad, "TotalCondorLoadAvg", fmin(sensors->jobs.average, sensors->load));
}

double sensors_owners_load(const struct sensors *sensors)
{
    return fmax(sensors->load - sensors->jobs.average, 0);
}

void sensors_show_load(double jobs_load, double owners_load, struct classad *ad)
{
    set_load(ad, "CondorLoadAvg", jobs_load);
    set_load(ad, "LoadAvg", jobs_load + owners_load);
}
