#pragma once

#include "render/top/screen.h"
#include "tracing/spool.h"
#include "tracing/tracer.h"
#include "util/terminal/full_screen.h"

namespace heapsnoop::tracing {

/// `top` on a terminal. It goes on after the JVM's end, so that the evidence can still be read and saved.
class TopTerminal : private events::Sink {
public:
    /// `jvm` and `model` must outlive this object.
    TopTerminal(const target::Jvm& jvm, const Settings& settings, analysis::TopModel& model,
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

    analysis::TopModel& model_;
    Spool spool_;
    Tracer tracer_;
    render::TopScreen screen_;
    Overwrite overwrite_;
    std::future<void> saving_;
    std::string saving_name_;
    std::vector<std::string> saved_names_;
};

}  // namespace heapsnoop::tracing
