#include "recording/writer.h"

#include "recording/blocks.h"
#include "recording/encoder.h"

namespace heapsnoop::recording {
namespace {

/// Leaves room for the record that fills the block.
constexpr size_t kFullBlockBytes = kMaxBlockBytes / 4;

}  // namespace

struct Writer::State {
    OutputFile& file;
    Encoder encoder;
    BlockPacker packer;
    std::string records;
    bool has_failed = false;
};

Writer::Writer(OutputFile& file) : state_(new State{file}) {}

Writer::~Writer() = default;

void Writer::accept(const events::Event& event) {
    if (state_->has_failed) return;
    if (const auto* search = std::get_if<events::Retention>(&event)) {
        for (const std::string& record : search_records(*search)) {
            state_->records += record;
            if (state_->records.size() >= kFullBlockBytes) flush();
        }
        return;
    }
    state_->encoder.append(event, state_->records);
    if (state_->records.size() >= kFullBlockBytes) flush();
}

void Writer::flush() {
    if (state_->has_failed || state_->records.empty()) return;
    // A block that followed a partial one would turn a cut file into a damaged one.
    state_->has_failed = true;
    state_->file.write(state_->packer.pack(state_->records));
    state_->has_failed = false;
    // A checkpoint or a burst must not leave its room behind in each of a daemon's writers.
    const bool is_oversized = state_->records.capacity() > 4 * state_->records.size();
    state_->records.clear();
    if (is_oversized) state_->records.shrink_to_fit();
}

}  // namespace heapsnoop::recording
