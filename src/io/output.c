#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char DESCRIPTORS[] = "/proc/self/fd";
static const int interrupts[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
enum { INTERRUPT_COUNT = sizeof interrupts / sizeof *interrupts };

/* Static, for the signal handler. The draft's path is empty while it has no name. */
static char draft[PATH_MAX];
static struct sigaction former_actions[INTERRUPT_COUNT];

static hx_status cannot_write(hx_status status, const char *path)
{
    return hx_fail(status, "cannot write %s: %s", path, strerror(errno));
}

static void restore_interrupts(void)
{
    for (int i = 0; i < INTERRUPT_COUNT; i++)
        sigaction(interrupts[i], &former_actions[i], NULL);
}

static void on_interrupt(int number)
{
    unlink(draft);
    restore_interrupts();
    (void)raise(number);
}

static void catch_interrupts(void)
{
    const struct sigaction action = {.sa_handler = on_interrupt};
    for (int i = 0; i < INTERRUPT_COUNT; i++) {
        sigaction(interrupts[i], NULL, &former_actions[i]);
        if (former_actions[i].sa_handler == SIG_DFL)
            sigaction(interrupts[i], &action, NULL);
    }
    /* Passing `ulimit -f` then fails the write, as a full disk does. */
    (void)signal(SIGXFSZ, SIG_IGN);
}

static char *copy_path(char copy[PATH_MAX], const char *path)
{
    (void)snprintf(copy, PATH_MAX, "%s", path);
    return copy;
}

/* The path without links, of a file that need not exist in a folder that must. Sets errno. */
static bool resolve(const char *path, char resolved[PATH_MAX])
{
    if (realpath(path, resolved))
        return true;
    char copy[PATH_MAX];
    char folder[PATH_MAX];
    if (errno != ENOENT || path[strlen(path) - 1] == '/' ||
        !realpath(dirname(copy_path(copy, path)), folder))
        return false;
    errno = ENAMETOOLONG;
    return snprintf(resolved, PATH_MAX, "%s/%s", folder, basename(copy_path(copy, path))) <
           PATH_MAX;
}

static bool same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_special(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && !S_ISREG(file.st_mode);
}

static bool is_standard_output(const char *path)
{
    struct stat file;
    struct stat standard;
    return stat(path, &file) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
           same_inode(&file, &standard);
}

hx_status output_check(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0) {
        errno = EISDIR;
        if (S_ISDIR(file.st_mode) || access(path, W_OK) != 0)
            return cannot_write(HX_ERROR_ARGUMENT, path);
        if (!S_ISREG(file.st_mode))
            return HX_OK;
    }
    char resolved[PATH_MAX];
    if (!resolve(path, resolved) || access(dirname(resolved), W_OK) != 0)
        return cannot_write(HX_ERROR_ARGUMENT, path);
    return HX_OK;
}

bool output_is_same_file(const char *path, const char *other)
{
    struct stat files[2];
    if (stat(path, &files[0]) == 0 && stat(other, &files[1]) == 0)
        return S_ISREG(files[0].st_mode) && same_inode(&files[0], &files[1]);
    char resolved[2][PATH_MAX];
    return resolve(path, resolved[0]) && resolve(other, resolved[1]) &&
           strcmp(resolved[0], resolved[1]) == 0;
}

/* The old file's permissions, or those that a new file would get. */
static mode_t mode_for(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0)
        return file.st_mode & ACCESSPERMS;
    const mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

static void forget_draft(void)
{
    restore_interrupts();
    draft[0] = '\0';
}

/* Even SIGKILL leaves nothing of a file without a name, but some file systems have none. */
static int create_draft(const char *folder)
{
    const int descriptor =
        access(DESCRIPTORS, X_OK) == 0 ? open(folder, O_TMPFILE | O_WRONLY, S_IRUSR | S_IWUSR) : -1;
    if (descriptor >= 0)
        return descriptor;
    (void)snprintf(draft, sizeof draft, "%s/.hierax-XXXXXX", folder);
    return mkstemp(draft);
}

/* A link cannot replace the old file, so the draft needs a name first. Its inode's is unique. */
static bool name_draft(const output_file *file)
{
    struct stat about;
    if (draft[0])
        return true;
    if (fstat(fileno(file->stream), &about) != 0)
        return false;
    char text[PATH_MAX];
    (void)snprintf(draft, sizeof draft, "%s/.hierax-%ju", dirname(copy_path(text, file->path)),
                   (uintmax_t)about.st_ino);
    (void)snprintf(text, sizeof text, "%s/%d", DESCRIPTORS, fileno(file->stream));
    return linkat(AT_FDCWD, text, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) == 0;
}

static hx_status open_draft(output_file *file)
{
    char copy[PATH_MAX];
    file->is_draft = true;
    catch_interrupts();
    const int descriptor = create_draft(dirname(copy_path(copy, file->path)));
    if (descriptor >= 0) {
        (void)fchmod(descriptor, mode_for(file->path)); /* some file systems have no modes */
        file->stream = fdopen(descriptor, "w");
    }
    if (file->stream)
        return HX_OK;
    const hx_status status = cannot_write(HX_ERROR_SYSTEM, file->path);
    if (descriptor >= 0) {
        close(descriptor);
        unlink(draft);
    }
    forget_draft();
    return status;
}

hx_status output_open(const char *path, output_file *file)
{
    file->stream = NULL;
    file->is_draft = false;
    copy_path(file->path, path);
    if (is_standard_output(path))
        file->stream = stdout;
    else if (is_special(path))
        file->stream = fopen(path, "w");
    else if (resolve(path, file->path))
        return open_draft(file);
    return file->stream ? HX_OK : cannot_write(HX_ERROR_SYSTEM, path);
}

hx_status output_close(output_file *file, hx_status status)
{
    FILE *stream = file->stream;
    if (status == HX_OK && (fflush(stream) != 0 || ferror(stream) ||
                            (file->is_draft && (fsync(fileno(stream)) != 0 || !name_draft(file)))))
        status = cannot_write(HX_ERROR_SYSTEM, file->path);
    if (stream != stdout && fclose(stream) != 0 && status == HX_OK)
        status = cannot_write(HX_ERROR_SYSTEM, file->path);
    if (!file->is_draft)
        return status;
    if (status == HX_OK && rename(draft, file->path) != 0)
        status = cannot_write(HX_ERROR_SYSTEM, file->path);
    if (status != HX_OK)
        unlink(draft);
    forget_draft();
    return status;
}
