#include "tracing/console_recorder.h"

#include "render/labels.h"
#include "render/off_heap/off_heap.h"
#include "render/text/summary.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::tracing {

capture::Options ConsoleRecorder::showing_differences(capture::Options options) {
    options.on_difference = [this](events::StackId walked, events::StackId jvmti) {
        constexpr int kMostShown = 5;
        if (differences_shown_++ >= kMostShown) return;
        print_stack("the walked stack", walked);
        print_stack("differs from JVMTI's", jvmti);
    };
    return options;
}

void ConsoleRecorder::print_stack(std::string_view title, events::StackId stack) const {
    fmt::print(stderr, "{}\n", title);
    const auto& names = recorder_.profile().names();
    for (const events::FrameId frame : names.frames_of(stack)) {
        fmt::print(stderr, "    {}\n", printable(render::frame_label(frame, names)));
    }
}

void ConsoleRecorder::accept(const events::Event& event) {
    const std::lock_guard lock(mutex_);
    recorder_.accept(event);
}

void ConsoleRecorder::begin() {
    recorder_.begin();
    fmt::print(stderr, "recording process {} into {}\n", recorder_.profile().history().start.pid,
               printable(file_.path()));
}

std::string ConsoleRecorder::progress() const {
    const analysis::History& history = recorder_.profile().history();
    return fmt::format("{}: {}, {} allocated, {}. Ctrl-C stops.", render::time_label(history.length_ns()),
                       render::plural(history.allocated.samples(), "sample"),
                       format_bytes(analysis::rounded(history.allocated.bytes())),
                       render::plural(history.collections, "collection"));
}

void ConsoleRecorder::conclude(bool collected) {
    if (!collected) {
        fmt::print(
            stderr,
            "the JVM did not collect for --gc; Epsilon never does, nor Shenandoah with -XX:+DisableExplicitGC\n");
    }
    const analysis::Profile* off_heap = recorder_.off_heap_profile();
    const std::string text =
        fmt::format("{}{}\nRecording: {}\n", render::summary(recorder_.profile()),
                    off_heap != nullptr ? render::off_heap_summary(*off_heap) : "", printable(file_.path()));
    OutputFile(file_.is_at("/dev/stdout") ? "/dev/stderr" : "-", Overwrite::kNo).write(text);
}

void ConsoleRecorder::abandon() {
    // The file may be a pipe that is itself the cause of the wait.
    const std::unique_lock lock(mutex_, std::chrono::seconds(1));
    if (lock && recorder_.cut_short()) fmt::print(stderr, "Recording: {}\n", printable(file_.path()));
}

}  // namespace heapsnoop::tracing
