#include "tracing/top_terminal.h"

#include "tracing/file_names.h"
#include "util/text.h"

namespace heapsnoop::tracing {

TopTerminal::TopTerminal(const target::Jvm& jvm, const Settings& settings, analysis::TopModel& model,
                         const render::TopChoice& choice, Overwrite overwrite)
    : model_(model),
      tracer_(jvm, settings, *this, FullScreen::release),
      screen_(model, choice, wants_colour(STDOUT_FILENO),
              [pid = jvm.process().pid()] { return default_recording_name(pid); }),
      overwrite_(overwrite) {}

void TopTerminal::accept(const events::Event& event) {
    model_.accept(event);
    spool_.accept(event);
}

void TopTerminal::run(Clock::duration period) {
    interact(period);
    tracer_.stop();
    if (saving_.valid()) finish_saving();
    for (const std::string& name : saved_names_) fmt::print(stderr, "Recording: {}\n", printable(name));
}

void TopTerminal::interact(Clock::duration period) {
    using enum render::TopScreen::Request;
    FullScreen terminal;
    Clock::time_point refresh_due;
    bool has_told_failure = false;
    while (tracer_.step({terminal.keys_fd()}) && !terminal.is_gone()) {
        const std::vector<Key> keys = terminal.take_keys();
        for (const Key key : keys) {
            const auto request = screen_.press(key);
            if (request == kQuit) return;
            if (request == kSave) start_saving();
            if (request == kCollect) collect(terminal);
        }
        const bool has_saved = report_saving();
        if (!spool_.failure().empty() && !std::exchange(has_told_failure, true)) screen_.say(spool_.failure());

        const bool is_due = Clock::now() >= refresh_due;
        if (is_due) {
            refresh_due = Clock::now() + period;
            model_.take_reading();
            screen_.refresh();
        }
        if (is_due || has_saved || !keys.empty() || terminal.is_stale())
            terminal.draw(screen_.lines(terminal_size(STDOUT_FILENO)));
    }
}

void TopTerminal::collect(FullScreen& terminal) {
    if (tracer_.ended()) return screen_.say("The JVM has ended.");
    screen_.say("Collecting; Ctrl-C quits.");
    terminal.draw(screen_.lines(terminal_size(STDOUT_FILENO)));
    screen_.say(tracer_.collect()
                    ? "Collected."
                    : "The JVM did not collect; Epsilon never does, nor Shenandoah with -XX:+DisableExplicitGC.");
    model_.take_reading();
    screen_.refresh();
}

void TopTerminal::start_saving() try {
    if (saving_.valid()) throw Error("{} is still being saved; try again in a moment", saving_name_);
    OutputFile file(screen_.typed_name(), overwrite_);
    if (file.is_at("/dev/stdout")) throw Error("a recording is not text; give the name of a file");
    saving_name_ = file.path();
    saving_ = spool_.save(std::move(file));
    screen_.say("Saving " + saving_name_);
} catch (const Error& error) {
    screen_.say(error.what());
}

bool TopTerminal::report_saving() {
    if (!saving_.valid() || saving_.wait_for(Clock::duration::zero()) != std::future_status::ready) return false;
    try {
        finish_saving();
    } catch (const Error& error) {
        screen_.say(error.what());
    }
    return true;
}

void TopTerminal::finish_saving() {
    saving_.get();
    saved_names_.push_back(saving_name_);
    screen_.say(fmt::format("Saved {}{}", saving_name_, spool_.failure().empty() ? "" : ", but " + spool_.failure()));
}

}  // namespace heapsnoop::tracing
