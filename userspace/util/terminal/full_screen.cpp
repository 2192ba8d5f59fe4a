#include "util/terminal/full_screen.h"

#include <termios.h>

#include <atomic>

#include "util/wait.h"

namespace heapsnoop {
namespace {

// The alternate screen, no cursor, and no wrapping, in case the terminal takes some character to be wider than we do.
constexpr std::string_view kTakeOver = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view kGiveBack = "\x1b[m\x1b[?7h\x1b[?25h\x1b[?1049l";

termios shell_modes;
std::atomic<bool> holds_terminal = false;
std::atomic<bool> was_continued = false;

/// Lets the signal take its default course with the terminal released. Only a stop returns from that.
void release_and_obey(int signal) {
    const int saved_errno = errno;
    FullScreen::release();
    const struct sigaction by_default {};
    struct sigaction mine {};
    sigaction(signal, &by_default, &mine);
    raise(signal);
    sigaction(signal, &mine, nullptr);
    errno = saved_errno;
}

void note_continued(int /*signal*/) { was_continued = true; }

class DeferredCtrlZ {
public:
    DeferredCtrlZ() {
        sigset_t stop;
        sigemptyset(&stop);
        sigaddset(&stop, SIGTSTP);
        pthread_sigmask(SIG_BLOCK, &stop, &before_);
    }
    ~DeferredCtrlZ() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

void take_over_modes() {
    if (!holds_terminal) tcgetattr(STDIN_FILENO, &shell_modes);
    holds_terminal = true;
    termios modes = shell_modes;
    modes.c_lflag &= ~(ICANON | ECHO);
    modes.c_iflag &= ~IXON;
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

}  // namespace

FullScreen::FullScreen() {
    const auto handle = [this](int signal, void (*handler)(int)) {
        struct sigaction action {};
        sigaction(signal, nullptr, &action);
        if (action.sa_handler != SIG_DFL) return;
        actions_before_.emplace_back(signal, action);
        action.sa_handler = handler;
        action.sa_flags = SA_NODEFER | SA_RESTART;
        sigaction(signal, &action, nullptr);
    };
    for (const int signal : {SIGTSTP, SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGUSR1, SIGSEGV, SIGUSR2,
                             SIGALRM, SIGXCPU, SIGVTALRM, SIGPROF, SIGIO, SIGPWR, SIGSYS}) {
        handle(signal, release_and_obey);
    }
    // After SIGSTOP, which cannot be caught, the shell has set its own modes and written on the screen.
    handle(SIGCONT, note_continued);
}

FullScreen::~FullScreen() {
    release();
    for (const auto& [signal, action] : actions_before_) sigaction(signal, &action, nullptr);
}

void FullScreen::release() {
    if (!holds_terminal.exchange(false)) return;
    if (write(STDOUT_FILENO, kGiveBack.data(), kGiveBack.size()) < 0) return;
    if (is_foreground(STDIN_FILENO)) tcsetattr(STDIN_FILENO, TCSANOW, &shell_modes);
}

bool FullScreen::is_stale() const {
    return is_foreground(STDIN_FILENO) && (!holds_terminal || was_continued || size_ != terminal_size(STDOUT_FILENO));
}

void FullScreen::draw(const std::vector<std::string>& lines) {
    const DeferredCtrlZ deferred;
    if (!is_foreground(STDIN_FILENO)) return;
    std::string text;
    if (was_continued.exchange(false) || !holds_terminal) {
        take_over_modes();
        text = kTakeOver;
    }
    const TerminalSize size = terminal_size(STDOUT_FILENO);
    if (std::exchange(size_, size) != size || !text.empty() || shown_.size() != lines.size()) {
        text += "\x1b[2J";
        shown_.assign(lines.size(), "");
    }
    for (size_t row = 0; row < lines.size(); ++row) {
        if (lines[row] != shown_[row]) text += fmt::format("\x1b[{};1H\x1b[2K{}", row + 1, lines[row]);
    }
    shown_ = lines;
    if (!text.empty()) output_.write(text);
}

int FullScreen::keys_fd() const { return holds_terminal && is_foreground(STDIN_FILENO) ? STDIN_FILENO : -1; }

std::vector<Key> FullScreen::take_keys() {
    const DeferredCtrlZ deferred;
    if (!is_readable(keys_fd())) return {};
    char input[1024];
    const ssize_t count = read(STDIN_FILENO, input, sizeof input);
    if (count > 0) return parse_keys({input, static_cast<size_t>(count)});
    is_gone_ = count == 0 || errno == EIO;
    return {};
}

}  // namespace heapsnoop
