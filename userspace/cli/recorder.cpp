#include "cli/recorder.h"

#include <ctime>

#include "render/labels.h"
#include "render/text/summary.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::cli {

std::string default_recording_name(pid_t pid) {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    char stamp[32];
    std::strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
    return fmt::format("heapsnoop-{}-{}.hsnp", stamp, pid);
}

std::function<void(events::StackId, events::StackId)> Recorder::difference_log() {
    return [this](events::StackId walked, events::StackId jvmti) {
        constexpr int kMostShown = 5;
        if (differences_shown_++ >= kMostShown) return;
        print_stack("the walked stack", walked);
        print_stack("differs from JVMTI's", jvmti);
    };
}

void Recorder::print_stack(std::string_view title, events::StackId stack) const {
    fmt::print(stderr, "{}\n", title);
    for (const events::FrameId frame : profile_.names().frames_of(stack)) {
        fmt::print(stderr, "    {}\n", printable(render::frame_label(frame, profile_.names())));
    }
}

void Recorder::accept(const events::Event& event) {
    const std::lock_guard lock(mutex_);
    profile_.accept(event);
    if (is_abandoned_) return;
    writer_.accept(event);
    if (recording::is_worth_a_flush(event) && has_begun_) writer_.flush();
}

void Recorder::begin() {
    has_begun_ = true;
    writer_.flush();
    fmt::print(stderr, "recording process {} into {}\n", profile_.history().start.pid, printable(file_.path()));
}

std::string Recorder::progress() const {
    const analysis::History& history = profile_.history();
    return fmt::format("{}: {}, {} allocated, {}. Ctrl-C stops.", render::time_label(history.length_ns()),
                       render::plural(history.allocated.samples(), "sample"),
                       format_bytes(analysis::rounded(history.allocated.bytes())),
                       render::plural(history.collections, "collection"));
}

void Recorder::conclude(bool collected) {
    if (!collected) {
        fmt::print(
            stderr,
            "the JVM did not collect for --gc; Epsilon never does, nor Shenandoah with -XX:+DisableExplicitGC\n");
    }
    const std::string text = fmt::format("{}\nRecording: {}\n", render::summary(profile_), printable(file_.path()));
    OutputFile(file_.is_at("/dev/stdout") ? "/dev/stderr" : "-", Overwrite::kNo).write(text);
}

void Recorder::abandon() {
    // The file may be a pipe that is itself the cause of the wait.
    const std::unique_lock lock(mutex_, std::chrono::seconds(1));
    if (!lock || profile_.history().end) return;
    is_abandoned_ = true;
    writer_.accept(events::End{profile_.history().duration_ns, events::Ending::kInterrupted});
    writer_.flush();
    fmt::print(stderr, "Recording: {}\n", printable(file_.path()));
}

}  // namespace heapsnoop::cli
