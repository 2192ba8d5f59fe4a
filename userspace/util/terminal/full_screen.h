#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "util/output/output_file.h"
#include "util/terminal/keys.h"
#include "util/terminal/terminal.h"

namespace heapsnoop {

/// Takes over the terminal on stdin and stdout, and gives it back when it is destroyed, on Ctrl-Z, and on any fatal
/// signal that can be caught. In the background it leaves the terminal alone. One may exist at a time.
class FullScreen {
public:
    FullScreen();
    FullScreen(const FullScreen&) = delete;
    FullScreen& operator=(const FullScreen&) = delete;
    ~FullScreen();

    /// Gives the terminal back until the next `draw`. Safe in any thread or signal handler.
    static void release();

    /// Whether the window was resized, or has to be taken over, since the last `draw`.
    bool is_stale() const;

    /// Writes the lines that have changed. They may hold colours but no other control characters.
    void draw(const std::vector<std::string>& lines);

    /// Readable when there are keys; negative while the terminal is someone else's.
    int keys_fd() const;

    /// Never blocks. A terminal that has gone gives none, and sets `is_gone`.
    std::vector<Key> take_keys();
    bool is_gone() const { return is_gone_; }

private:
    OutputFile output_ = OutputFile::standard_output();
    std::vector<std::pair<int, struct sigaction>> actions_before_;
    std::vector<std::string> shown_;
    TerminalSize size_;
    bool is_gone_ = false;
};

}  // namespace heapsnoop
