#include "tracing/recorder.h"

namespace heapsnoop::tracing {

Recorder::Recorder(OutputFile* file, analysis::Grouping grouping, OnFailure on_failure)
    : profiles_([grouping = std::move(grouping)](bool off_heap) {
          return std::make_unique<analysis::Profile>(grouping, analysis::Selection{.off_heap = off_heap});
      }),
      on_failure_(std::move(on_failure)) {
    if (file != nullptr) writer_.emplace(*file);
}

void Recorder::with_writer(const auto& action) try {
    if (writer_) action(*writer_);
} catch (const Error& error) {
    writer_.reset();
    if (!on_failure_) throw;
    on_failure_(error);
}

void Recorder::accept(const events::Event& event) {
    profiles_.accept(event);
    write(event);
}

void Recorder::write(const events::Event& event) {
    with_writer([&](recording::Writer& writer) {
        writer.accept(event);
        if (!has_begun_ || !recording::is_worth_a_flush(event)) return;
        writer.flush();
        if (const auto* end = std::get_if<events::End>(&event)) written_end_ = *end;
    });
}

void Recorder::begin() {
    has_begun_ = true;
    with_writer([](recording::Writer& writer) { writer.flush(); });
}

bool Recorder::cut_short() {
    if (!writer_ || written_end_) return false;
    write(events::End{profile().history().duration_ns, events::Ending::kInterrupted});
    writer_.reset();
    return true;
}

}  // namespace heapsnoop::tracing
