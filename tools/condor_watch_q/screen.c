#include "tools/condor_watch_q/screen.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "lib/base/terminal.h"

/* Signal handlers need it. */
static struct {
    bool refreshes;
    bool reads_keys;
    bool stops_quietly;
    struct termios original;
    volatile sig_atomic_t has_keyboard;
    volatile sig_atomic_t was_stopped;
    bool has_shown;
    int height; /* of the frame that is to be replaced */
    int columns;
} screen;

void screen_close(void)
{
    if (screen.has_keyboard && !terminal_is_lent(STDIN_FILENO)) {
        (void)tcsetattr(STDIN_FILENO, TCSANOW, &screen.original);
    }
    screen.has_keyboard = false;
}

static void on_end(int number)
{
    screen_close();
    if (screen.stops_quietly && number == SIGINT) {
        _exit(EXIT_SUCCESS);
    }
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void on_change(int number)
{
    screen.was_stopped |= number == SIGCONT;
}

void screen_open(bool refreshes, bool reads_keys, bool stops_quietly)
{
    static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };

    screen.refreshes = refreshes;
    screen.reads_keys = reads_keys;
    screen.stops_quietly = stops_quietly;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction before;

        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
            (void)sigaction(endings[i], &(struct sigaction){ .sa_handler = on_end }, NULL);
        }
    }
    (void)signal(SIGWINCH, on_change);
    (void)signal(SIGCONT, on_change);
}

/* An echo would move the cursor. While we were stopped, the shell had the screen and its modes. */
static void take_keyboard(void)
{
    struct termios modes;

    if (screen.was_stopped) {
        screen_close();
        screen.was_stopped = false;
        screen.height = 0;
    }
    if (!screen.has_keyboard && (screen.refreshes || screen.reads_keys) &&
        !terminal_is_lent(STDIN_FILENO) && tcgetattr(STDIN_FILENO, &modes) == 0) {
        screen.original = modes;
        screen.has_keyboard = true;
        modes.c_lflag &= ~(ECHO | (screen.reads_keys ? ICANON : 0));
        (void)tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
}

/* A window that has narrowed may have folded the last frame into more lines. */
static void add_way_back(struct buffer *out)
{
    const int columns = terminal_size(STDOUT_FILENO).columns;

    if (screen.height > 0 && columns < screen.columns) {
        buffer_add_text(out, "\033[H\033[J");
    } else if (screen.height > 0) {
        buffer_printf(out, "\r\033[%dA", screen.height);
    }
    screen.columns = columns;
    screen.height = 0;
}

static void put(const struct buffer *text)
{
    fwrite(buffer_text(text), 1, text->length, stdout);
    (void)fflush(stdout);
}

void screen_show(const struct buffer *frame)
{
    AUTO_BUFFER out = { 0 };

    take_keyboard();
    if (!screen.refreshes) {
        buffer_printf(&out, "%s%s", screen.has_shown && frame->length > 0 ? "...\n" : "",
                      buffer_text(frame));
    } else if (!terminal_is_lent(STDOUT_FILENO)) {
        add_way_back(&out);
        buffer_add_text(&out, "\033[?7l"); /* no line wraps, however wide its letters are */
        for (const char *line = buffer_text(frame); *line != '\0'; screen.height++) {
            const size_t length = strcspn(line, "\n") + 1;

            buffer_add_text(&out, "\033[K");
            buffer_add(&out, line, length);
            line += length;
        }
        buffer_add_text(&out, "\033[J\033[?7h");
    }
    screen.has_shown = true;
    put(&out);
}

void screen_clear(void)
{
    AUTO_BUFFER out = { 0 };

    if (screen.height > 0 && !screen.was_stopped) {
        add_way_back(&out);
        buffer_add_text(&out, "\033[J");
        put(&out);
    }
}

bool screen_wait(int fd, int timeout_ms)
{
    take_keyboard();

    const bool listens = screen.has_keyboard && screen.reads_keys;
    struct pollfd wanted[] = { { fd, POLLIN, 0 }, { listens ? STDIN_FILENO : -1, POLLIN, 0 } };

    if (poll(wanted, COUNT_OF(wanted), timeout_ms) <= 0 || wanted[1].revents == 0 ||
        terminal_is_lent(STDIN_FILENO)) {
        return false;
    }
    (void)tcflush(STDIN_FILENO, TCIFLUSH);
    return true;
}
