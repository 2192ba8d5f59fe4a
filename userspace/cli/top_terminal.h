#pragma once

#include "cli/spool.h"
#include "cli/tracing.h"
#include "render/top/screen.h"
#include "util/terminal/full_screen.h"

namespace heapsnoop::cli {

/// `top` on a terminal. It goes on after the JVM's end, so that the evidence can still be read and saved.
class TopTerminal : private events::Sink {
public:
    /// `jvm` and `standings` must outlive this object.
    TopTerminal(const target::Jvm& jvm, const CaptureOptions& options, analysis::TopModel& standings,
                const render::TopChoice& choice, Overwrite overwrite);

    /// Returns at q, a stop signal or the deadline, once any recording is saved.
    void run(Clock::duration period);

private:
    void accept(const events::Event& event) override;
    void interact(Clock::duration period);
    void collect(FullScreen& terminal);
    void start_saving();
    /// Shows the outcome of a save, if one has just ended.
    bool report_saving();
    void finish_saving();

    analysis::TopModel& standings_;
    Spool spool_;
    Tracing tracing_;
    render::TopScreen screen_;
    Overwrite overwrite_;
    std::future<void> saving_;
    std::string saving_name_;
    std::vector<std::string> saved_names_;
};

}  // namespace heapsnoop::cli
