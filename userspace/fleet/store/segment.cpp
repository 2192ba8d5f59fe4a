#include "fleet/store/segment.h"

#include "util/log.h"

namespace heapsnoop::fleet {

Segment::Segment(Store& store, const exporting::Labels& labels)
    : store_(store),
      pid_(labels.pid),
      file_(create_file(labels)),
      recorder_(file_ ? &*file_ : nullptr, {analysis::By::kStack, {}}, std::bind_front(&Segment::log_failure, this)) {}

Segment::~Segment() {
    if (file_) store_.finished(file_->path(), recorder_.written_end());
}

std::optional<OutputFile> Segment::create_file(const exporting::Labels& labels) try {
    return store_.create(labels);
} catch (const Error& error) {
    log_failure(error);
    return std::nullopt;
}

void Segment::log_failure(const Error& error) const { log_line("not recording process {}: {}", pid_, error.what()); }

void Segment::accept(const events::Event& event) {
    recorder_.accept(event);
    if (std::holds_alternative<events::Start>(event)) {
        recorder_.begin();
        if (has_file()) log_line("recording process {} into {}", pid_, file_->path());
    }
    if (!checkpoint_definitions_ && std::holds_alternative<events::Gauges>(event)) {
        checkpoint_definitions_ = profile().names().size();
    }
}

bool Segment::is_full(uint64_t rotate_bytes) const {
    // About 2 MB of memory. Twice the checkpoint's share, so that a large live set does not make it rotate at once.
    constexpr size_t kMaxNewDefinitions = 30'000;
    const size_t allowed = 2 * checkpoint_definitions_.value_or(0) + kMaxNewDefinitions;
    return profile().names().size() > allowed || (has_file() && store_.is_full(file_->path(), rotate_bytes));
}

}  // namespace heapsnoop::fleet
