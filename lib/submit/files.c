#include "lib/submit/files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/submit/advice.h"
#include "lib/submit/values.h"

enum {
    REMEMBERED_PATHS = 1024,
    INTERPRETER_LINE_BYTES = 256, /* as many as Linux reads */
};

enum check {
    CHECK_FOLDER = 1,
    CHECK_PROGRAM = 2,
    CHECK_READABLE = 4,
    CHECK_WRITABLE = 8,
    CHECK_WRITABLE_FOLDER = 16,
    CHECK_CREDENTIAL = 32,
};

char *files_resolve(const char *folder, const char *path)
{
    while (text_after(path, "./") != NULL) {
        path += 1 + strspn(path + 1, "/");
    }
    if (*path == '\0' || text_equal(path, ".")) {
        return xstrdup(folder);
    }
    return url_scheme_length(path) > 0 ? xstrdup(path) : path_join(folder, path);
}

char *files_locate(struct draft *draft, const char *path)
{
    return files_resolve(draft_string(draft, "Iwd", draft->folder), path);
}

static uintptr_t checks_passed(const struct draft *draft, const char *path)
{
    return (uintptr_t)map_get(&draft->checked_paths, path);
}

static bool needs_check(const struct draft *draft, const char *path, enum check check)
{
    return (checks_passed(draft, path) & check) == 0 && strstr(path, "$$(") == NULL &&
           url_scheme_length(path) == 0;
}

static void remember(struct draft *draft, const char *path, enum check check)
{
    if (map_count(&draft->checked_paths) >= REMEMBERED_PATHS) {
        map_release(&draft->checked_paths);
    }
    map_put(&draft->checked_paths, path, (void *)(checks_passed(draft, path) | check));
}

bool files_is_new_credential(struct draft *draft, const char *path)
{
    const bool is_new = (checks_passed(draft, path) & CHECK_CREDENTIAL) == 0;

    remember(draft, path, CHECK_CREDENTIAL);
    return is_new;
}

void files_check_folder(struct draft *draft, const struct setting *setting, const char *path)
{
    if (draft->request->is_sealed || !needs_check(draft, path, CHECK_FOLDER)) {
        return;
    }

    AUTO_FREE char *inside = path_join(path, ".");

    if (access(inside, X_OK) < 0) {
        draft_refuse(draft, setting, "cannot enter the folder %s: %s; create it or mend its name",
                     path, strerror(errno));
    }
    remember(draft, path, CHECK_FOLDER);
}

static void check_interpreter_line(struct draft *draft, const struct setting *setting,
                                   const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char start[INTERPRETER_LINE_BYTES + 1] = "";

    if (fd < 0 || read(fd, start, INTERPRETER_LINE_BYTES) < 0) {
        return;
    }
    if (text_after(start, "\xef\xbb\xbf#!") != NULL) {
        draft_warn(draft, setting,
                   "a byte order mark hides the script's #! line; save it as UTF-8 without one");
    }
    if (text_after(start, "#!") != NULL && start[strcspn(start, "\r\n")] == '\r') {
        (draft->request->allows_crlf_script ? draft_warn : draft_refuse)(
            draft, setting,
            "the script's #! line ends in a carriage return (CRLF, as Windows saves it), so Linux "
            "cannot run it; convert it with dos2unix, or give -allow-crlf-script");
    }
}

void files_check_program(struct draft *draft, const struct setting *setting, const char *path)
{
    struct stat status;

    if (!needs_check(draft, path, CHECK_PROGRAM)) {
        return;
    }
    if (stat(path, &status) < 0) {
        draft_refuse(draft, setting,
                     "cannot find the executable %s: %s; give its path, since PATH is not "
                     "searched, or set transfer_executable = false if only execute hosts have it",
                     path, strerror(errno));
    } else if (!S_ISREG(status.st_mode)) {
        draft_refuse(draft, setting, "%s is not a regular file; name the program itself", path);
    } else if (draft->universe != UNIVERSE_JAVA) {
        check_interpreter_line(draft, setting, path);
        if (!draft->request->is_dry_run && access(path, X_OK) < 0) {
            draft_warn(draft, setting,
                       "you may not execute this file, so the job will go on hold; "
                       "run chmod +x on it");
        }
    }
    remember(draft, path, CHECK_PROGRAM);
}

static bool wants_checks(struct draft *draft)
{
    return !draft->request->skips_file_checks &&
           !setting_boolean(draft, draft_setting(draft, "skip_filechecks"), false) &&
           (!draft->request->is_dry_run || draft->site.refuses_bad_files);
}

void files_check_input(struct draft *draft, const struct setting *setting, const char *path)
{
    if (!wants_checks(draft)) {
        return;
    }

    AUTO_FREE char *full_path = files_locate(draft, path);

    if (needs_check(draft, full_path, CHECK_READABLE)) {
        if (access(full_path, R_OK) < 0) {
            const char *cause = strerror(errno);

            (draft->site.refuses_bad_files ? draft_refuse : draft_warn)(
                draft, setting, "cannot read %s: %s; the job needs it when it starts", full_path,
                cause);
        }
        remember(draft, full_path, CHECK_READABLE);
    }
}

/* 0 if a file can be made beside `path`, or else the errno. */
static int folder_fault(struct draft *draft, const char *path)
{
    const char *slash = strrchr(path, '/');
    AUTO_FREE char *written = xstrndup(path, slash != NULL ? (size_t)(slash - path) + 1 : 0);
    AUTO_FREE char *folder = files_locate(draft, written);

    if (!needs_check(draft, folder, CHECK_WRITABLE_FOLDER)) {
        return 0;
    }
    if (access(folder, W_OK | X_OK) < 0) {
        return errno;
    }
    remember(draft, folder, CHECK_WRITABLE_FOLDER);
    return 0;
}

/* 0 if the file can be written or made, or else the errno. */
static int writing_fault(struct draft *draft, const char *path)
{
    struct stat status;
    int fault = 0;

    if (!needs_check(draft, path, CHECK_WRITABLE)) {
        return 0;
    }
    if (stat(path, &status) < 0) {
        fault = errno == ENOENT ? folder_fault(draft, path) : errno;
    } else if (S_ISDIR(status.st_mode)) {
        fault = EISDIR;
    } else if (access(path, W_OK) < 0) {
        fault = errno;
    }
    if (fault == 0) {
        remember(draft, path, CHECK_WRITABLE);
    }
    return fault;
}

static const char *writing_remedy(int fault)
{
    return fault == ENOENT ? "create its folder first" : "name a file that you may write";
}

void files_check_output(struct draft *draft, const struct setting *setting, const char *path)
{
    /* Where each job has a file of its own, a folder in order vouches for them all. */
    const bool trusts_folder = setting->varies && !draft->site.refuses_bad_files;

    if (!wants_checks(draft) || (trusts_folder && folder_fault(draft, path) == 0)) {
        return;
    }

    AUTO_FREE char *full_path = files_locate(draft, path);
    const int fault = writing_fault(draft, full_path);

    if (fault != 0) {
        (draft->site.refuses_bad_files ? draft_refuse : draft_warn)(
            draft, setting, "cannot write %s: %s, so the job would go on hold; %s", full_path,
            strerror(fault), writing_remedy(fault));
    }
}

int64_t files_size_kib(const char *path)
{
    AUTO_FREE char *root = xstrdup(path);
    FTS *walk =
        fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    int64_t size_kib = 0;

    if (walk == NULL) {
        return 0;
    }
    for (const FTSENT *entry = NULL; (entry = fts_read(walk)) != NULL;) {
        if (entry->fts_info == FTS_F) {
            size_kib += (entry->fts_statp->st_size + KIB - 1) / KIB;
        }
    }
    (void)fts_close(walk);
    return size_kib;
}

void parse_path(struct draft *draft, struct setting *setting)
{
    AUTO_BUFFER name = { 0 };

    add_unquoted(&name, setting->text);

    AUTO_FREE char *path = files_locate(draft, buffer_text(&name));

    draft_set_string(draft, setting->attribute, path);
}

void parse_log(struct draft *draft, struct setting *setting)
{
    AUTO_FREE char *path = files_locate(draft, setting->text);
    const int fault = wants_checks(draft) ? writing_fault(draft, path) : 0;

    advise_on_file_name(draft, setting);
    if (fault != 0) {
        draft_refuse(draft, setting, "cannot write the log %s: %s; %s", path, strerror(fault),
                     writing_remedy(fault));
    }
    draft_set_string(draft, setting->attribute, path);
}
