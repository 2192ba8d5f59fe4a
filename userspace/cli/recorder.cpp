#include "cli/recorder.h"

#include "render/labels.h"
#include "render/summary.h"
#include "util/text.h"

namespace heapsnoop::cli {

Recorder::Recorder(capture::Programs& programs, std::unique_ptr<target::Jvm> jvm, OutputFile file,
                   capture::Options options)
    : jvm_(std::move(jvm)),
      file_(std::move(file)),
      writer_(file_),
      session_(programs, *jvm_, with_difference_log(std::move(options)), *this) {}

void Recorder::announce() const {
    fmt::print(stderr, "recording process {} into {}\n", jvm_->process().pid(), printable(file_.path()));
}

capture::Options Recorder::with_difference_log(capture::Options options) {
    options.on_difference = [this](events::StackId walked, events::StackId jvmti) {
        constexpr int kMostShown = 5;
        if (differences_shown_++ >= kMostShown) return;
        print_stack("the walked stack", walked);
        print_stack("differs from JVMTI's", jvmti);
    };
    return options;
}

void Recorder::print_stack(std::string_view title, events::StackId stack) const {
    fmt::print(stderr, "{}\n", title);
    for (const events::FrameId frame : profile_.names().frames_of(stack)) {
        fmt::print(stderr, "    {}\n", printable(render::frame_label(frame, profile_.names())));
    }
}

void Recorder::accept(const events::Event& event) {
    writer_.accept(event);
    profile_.accept(event);
    // The gauges come each second. A JVM that is out of memory may take its container, and this process, with it.
    if (std::holds_alternative<events::Gauges>(event) || std::holds_alternative<events::OutOfMemory>(event))
        writer_.flush();
}

void Recorder::service() {
    if (ended()) return;
    session_.service();
    if (ended()) conclude();
}

void Recorder::stop(events::Ending ending) {
    if (ended()) return;
    if (!session_.stop(ending)) {
        fmt::print(
            stderr,
            "the JVM did not collect for --gc; Epsilon never does, nor Shenandoah with -XX:+DisableExplicitGC\n");
    }
    conclude();
}

void Recorder::conclude() {
    writer_.flush();
    const std::string text = fmt::format("{}\nRecording: {}\n", render::summary(profile_), printable(file_.path()));
    OutputFile(file_.is_at("/dev/stdout") ? "/dev/stderr" : "-", Overwrite::kNo).write(text);
}

}  // namespace heapsnoop::cli
