#pragma once

#include <optional>

#include "capture/used_names.h"
#include "export/labels.h"
#include "fleet/store/store.h"
#include "tracing/recorder.h"

namespace heapsnoop::fleet {

/// One stretch of a JVM's stream: a file in the store, and the profile that the exporters read. A file that cannot be
/// written is given up, and the profile goes on.
class Segment : private events::Sink {
public:
    /// `store` must outlive the segment.
    Segment(Store& store, const exporting::Labels& labels);
    Segment(const Segment&) = delete;
    Segment& operator=(const Segment&) = delete;
    ~Segment() override;

    /// Takes the session's events.
    capture::UsedNames& input() { return input_; }

    const analysis::Profile& profile() const { return recorder_.profile(); }
    const analysis::Profile* off_heap_profile() const { return recorder_.off_heap_profile(); }
    bool has_file() const { return recorder_.is_writing(); }
    std::string path() const { return file_ ? file_->path() : ""; }
    void flush() { recorder_.begin(); }

    /// Whether its file or its tables are as large as they may be.
    bool is_full(uint64_t rotate_bytes) const;

private:
    void accept(const events::Event& event) override;
    std::optional<OutputFile> create_file(const exporting::Labels& labels);
    void log_failure(const Error& error) const;

    Store& store_;
    uint32_t pid_;
    std::optional<OutputFile> file_;
    tracing::Recorder recorder_;
    capture::UsedNames input_{*this};
    std::optional<size_t> checkpoint_definitions_;
};

}  // namespace heapsnoop::fleet
