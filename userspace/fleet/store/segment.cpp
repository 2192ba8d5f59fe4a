#include "fleet/store/segment.h"

#include "util/log.h"

namespace heapsnoop::fleet {
namespace {

size_t definitions_in(const analysis::Names& names) {
    return names.texts.size() + names.frames.size() + names.stacks.size() + names.threads.size();
}

}  // namespace

Segment::Segment(Store& store, const exporting::Labels& labels) : store_(store), pid_(labels.pid) {
    try {
        writer_.emplace(file_.emplace(store.create(labels)));
    } catch (const Error& error) {
        log_line("not recording process {}: {}", pid_, error.what());
    }
}

Segment::~Segment() {
    if (!file_) return;
    const std::string path = file_->path();
    writer_.reset();
    file_.reset();
    store_.finished(path, written_end_);
}

void Segment::accept(const events::Event& event) {
    profile_.accept(event);
    if (!checkpoint_definitions_ && std::holds_alternative<events::Gauges>(event)) {
        checkpoint_definitions_ = definitions_in(profile_.names());
    }
    if (writer_) write(event);
}

void Segment::write(const events::Event& event) try {
    writer_->accept(event);
    if (recording::is_worth_a_flush(event) || std::holds_alternative<events::Start>(event)) writer_->flush();
    if (std::holds_alternative<events::Start>(event)) log_line("recording process {} into {}", pid_, file_->path());
    if (const auto* end = std::get_if<events::End>(&event)) written_end_ = *end;
} catch (const Error& error) {
    log_line("not recording process {}: {}", pid_, error.what());
    writer_.reset();
}

bool Segment::is_full(uint64_t rotate_bytes) const {
    // About 2 MB of memory. Twice the checkpoint's share, so that a large live set does not make it rotate at once.
    constexpr size_t kMaxNewDefinitions = 30'000;
    const size_t allowed = 2 * checkpoint_definitions_.value_or(0) + kMaxNewDefinitions;
    return definitions_in(profile_.names()) > allowed || (writer_ && store_.is_full(file_->path(), rotate_bytes));
}

}  // namespace heapsnoop::fleet
