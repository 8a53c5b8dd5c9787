#include "lib/daemon/runtime.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/daemon/outside_program.h"
#include "lib/daemon/process.h"
#include "lib/daemon/usher_protocol.h"

/* In an image that Apptainer has built, this sets its environment and runs a command. */
#define IMAGE_SETUP "/.singularity.d/actions/exec"

enum {
    COMPLAINT_BYTES = 800
};

#define ADD_WORDS(words, ...) add_words(words, (const char *[]){ __VA_ARGS__, NULL })

static void add_words(struct strings *words, const char *const *list)
{
    while (*list != NULL) {
        strings_add(words, *list++);
    }
}

const char *path_within(const char *path, const char *folder)
{
    const char *rest = text_after(path, folder);

    return rest != NULL && (*rest == '\0' || *rest == '/') ? rest : NULL;
}

void container_plan_release(struct container_plan *plan)
{
    ARRAY_FOREACH(bind, &plan->binds) {
        free(bind->source);
        free(bind->target);
    }
    ARRAY_RELEASE(&plan->binds);
    strings_release(&plan->extra_arguments);
}

void container_plan_bind(struct container_plan *plan, const char *source, const char *target,
                         bool is_read_only)
{
    size_t length = strlen(target);
    size_t place = 0;

    while (length > 1 && target[length - 1] == '/') {
        length--;
    }

    AUTO_FREE char *trimmed = xstrndup(target, length);

    ARRAY_FOREACH(other, &plan->binds) {
        if (text_equal(other->target, trimmed)) {
            return;
        }
        place += strlen(other->target) <= length;
    }
    ARRAY_PUSH(&plan->binds, (struct bind){ 0 });

    struct bind *bind = &plan->binds.items[place];

    memmove(bind + 1, bind, (plan->binds.count - 1 - place) * sizeof(*bind));
    *bind = (struct bind){ xstrdup(source), TAKE(trimmed), is_read_only };
}

/* Apptainer */

static void add_csv_field(struct buffer *out, const char *key, const char *value)
{
    buffer_printf(out, ",\"%s=", key);
    for (; *value != '\0'; value++) {
        buffer_add(out, *value == '"' ? "\"\"" : value, *value == '"' ? 2 : 1);
    }
    buffer_add_char(out, '"');
}

static void add_apptainer_words(const struct container_plan *plan, struct strings *words)
{
    AUTO_FREE char *home = xasprintf("/:%s", plan->home);

    ADD_WORDS(words, "--silent", "--nocolor", "exec", "--contain", "--cleanenv", "--ipc", "--pwd",
              "/", "--no-mount", "home,tmp,cwd", "--home", home);
    /* A personal pool may be root's, whose job would otherwise get every capability. */
    if (geteuid() == 0) {
        ADD_WORDS(words, "--userns");
    }
    if (plan->has_own_pids) {
        ADD_WORDS(words, "--pid", "--no-init");
    }
    if (plan->has_no_network) {
        ADD_WORDS(words, "--net", "--network", "none");
    }
    if (plan->has_gpus) {
        ADD_WORDS(words, "--nv");
    }
    /* It brings in common libraries of the host's, which an image may not be able to load. */
    if (plan->has_gpus && access("/dev/kfd", F_OK) == 0) {
        ADD_WORDS(words, "--rocm");
    }
    ARRAY_FOREACH(bind, &plan->binds) {
        struct buffer mount = { 0 };

        buffer_add_text(&mount, bind->is_read_only ? "type=bind,ro" : "type=bind");
        add_csv_field(&mount, "source", bind->source);
        add_csv_field(&mount, "destination", bind->target);
        strings_add(words, "--mount");
        ARRAY_PUSH(words, buffer_take(&mount));
    }
    ARRAY_FOREACH(word, &plan->extra_arguments) {
        strings_add(words, *word);
    }
    strings_add(words, plan->image);
}

/* Bubblewrap */

static bool image_has(const struct container_plan *plan, const char *path)
{
    AUTO_FREE char *outside = xasprintf("%s%s", plan->image, path);
    struct stat status;

    return lstat(outside, &status) == 0;
}

enum treatment {
    TAKE_WHOLE,
    TAKE_APART, /* it lacks a place for a mount */
    LEAVE_OUT,
};

static enum treatment treatment_of(const struct container_plan *plan, const char *path)
{
    enum treatment treatment = TAKE_WHOLE;

    if (text_equal(path, "/dev") || text_equal(path, "/proc") || text_equal(path, "/sys")) {
        return LEAVE_OUT;
    }
    ARRAY_FOREACH(bind, &plan->binds) {
        const char *rest = path_within(bind->target, path);
        AUTO_FREE char *outside = xasprintf("%s%s", plan->image, bind->target);
        struct stat status;

        if (rest != NULL && *rest == '\0') {
            return LEAVE_OUT;
        }
        if (rest != NULL && (lstat(outside, &status) < 0 || S_ISLNK(status.st_mode))) {
            treatment = TAKE_APART;
        }
    }
    return treatment;
}

static int is_inner(const struct dirent *entry)
{
    return !text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..");
}

/* Nothing can be made in an image. So the root is an empty folder, into which its parts are bound.
 */
static int lay_out(const struct container_plan *plan, const char *folder, struct strings *words,
                   struct error *error)
{
    AUTO_FREE char *outside = xasprintf("%s%s", plan->image, folder);
    AUTO_FREE struct dirent **entries = NULL;
    const int count = scandir(outside, &entries, is_inner, alphasort);
    int result = count < 0 ? error_set_errno(error, "cannot read the image %s", outside) : 0;

    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *path = xasprintf("%s/%s", folder, entry->d_name);
        AUTO_FREE char *source = xasprintf("%s%s", plan->image, path);
        const enum treatment treatment = treatment_of(plan, path);
        char link[PATH_MAX] = "";

        if (treatment == LEAVE_OUT || result < 0) {
            continue;
        }
        if (readlink(source, link, sizeof(link) - 1) > 0) {
            ADD_WORDS(words, "--symlink", link, path);
        } else if (treatment == TAKE_APART) {
            result = lay_out(plan, path, words, error);
        } else {
            ADD_WORDS(words, "--ro-bind", source, path);
        }
    }
    return result;
}

static int add_bubblewrap_words(const struct container_plan *plan, struct strings *words,
                                struct error *error)
{
    ADD_WORDS(words, "--unshare-ipc", "--clearenv", "--chdir", "/", "--setenv", "PATH",
              "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    if (plan->image != NULL && lay_out(plan, "", words, error) < 0) {
        return -1;
    }
    if (plan->has_own_pids) {
        ADD_WORDS(words, "--unshare-pid", "--as-pid-1", "--proc", "/proc");
    } else {
        ADD_WORDS(words, "--bind", "/proc", "/proc");
    }
    if (plan->has_no_network) {
        ADD_WORDS(words, "--unshare-net");
    }
    ADD_WORDS(words, "--ro-bind-try", "/sys", "/sys", "--dev", "/dev");
    if (plan->shared_memory_bytes > 0) {
        ADD_WORDS(words, "--size");
        ARRAY_PUSH(words, xasprintf("%lld", (long long)plan->shared_memory_bytes));
    }
    ADD_WORDS(words, "--tmpfs", "/dev/shm");
    ARRAY_FOREACH(bind, &plan->binds) {
        const char *writable = path_within(bind->source, "/dev") ? "--dev-bind" : "--bind";

        ADD_WORDS(words, bind->is_read_only ? "--ro-bind" : writable, bind->source, bind->target);
    }
    ADD_WORDS(words, "--remount-ro", "/", "--");
    if (plan->image != NULL && image_has(plan, IMAGE_SETUP) && image_has(plan, "/bin/sh")) {
        ADD_WORDS(words, IMAGE_SETUP);
    }
    return 0;
}

int runtime_command(struct container_plan *plan, const char *role, struct strings *words,
                    struct error *error)
{
    AUTO_FREE char *usher = path_beside_program(USHER_PROGRAM);

    container_plan_bind(plan, usher, USHER_INSIDE, true);
    strings_add(words, plan->runtime);
    if (!plan->is_bubblewrap) {
        add_apptainer_words(plan, words);
    } else if (add_bubblewrap_words(plan, words, error) < 0) {
        return -1;
    }
    ADD_WORDS(words, USHER_INSIDE, role);
    return 0;
}

/* Apptainer looks for its own tools on the PATH. */
void runtime_environment(const char *runtime, const char *folder, struct strings *entries)
{
    static const char *const names[] = { "HOME", "TMPDIR", "APPTAINER_CONFIGDIR",
                                         "APPTAINER_CACHEDIR", "SINGULARITY_CACHEDIR" };
    const char *slash = strrchr(runtime, '/');
    AUTO_STRINGS usual = { 0 };

    outside_program_environment(&usual);
    ARRAY_FOREACH(entry, &usual) {
        if (text_after(*entry, "PATH=") == NULL) {
            strings_add(entries, *entry);
        }
    }
    ARRAY_PUSH(entries, xasprintf("PATH=%.*s:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:"
                                  "/sbin:/bin",
                                  slash ? (int)(slash - runtime) : 0, runtime));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ARRAY_PUSH(entries, xasprintf("%s=%s", names[i], folder));
    }
}

char *runtime_complaint(int fd, int wait_status)
{
    static const char gap[] = " ... ";
    const off_t size = lseek(fd, 0, SEEK_END);
    const size_t half = COMPLAINT_BYTES / 2;
    char text[COMPLAINT_BYTES + 1] = "";
    AUTO_STRINGS words = { 0 };
    struct buffer line = { 0 };

    /* A bad option is named before a page of help, and any other cause after a page of progress. */
    (void)!pread(fd, text, COMPLAINT_BYTES, 0);
    if (size > COMPLAINT_BYTES) {
        memcpy(text + half - strlen(gap), gap, sizeof(gap));
        (void)!pread(fd, text + half, half, size - (off_t)half);
    }
    text_split(text, " \t\r\n", &words);
    ARRAY_FOREACH(word, &words) {
        buffer_add_text(&line, line.length > 0 ? " " : "");
        text_add_printable(&line, *word);
    }
    if (line.length == 0) {
        AUTO_FREE char *how = process_describe_end(wait_status);

        buffer_printf(&line, "it %s, and said nothing", how);
    }
    return buffer_take(&line);
}
