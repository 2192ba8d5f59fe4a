#pragma once

#include <optional>

#include "analysis/profile.h"
#include "export/labels.h"
#include "fleet/store/store.h"
#include "recording/writer.h"

namespace heapsnoop::fleet {

/// One stretch of a JVM's stream: a file in the store, and the profile that the exporters read. A file that cannot be
/// written is given up, and the profile goes on.
class Segment : public events::Sink {
public:
    /// `store` must outlive the segment.
    Segment(Store& store, const exporting::Labels& labels);
    Segment(const Segment&) = delete;
    Segment& operator=(const Segment&) = delete;
    ~Segment() override;

    void accept(const events::Event& event) override;

    const analysis::Profile& profile() const { return profile_; }
    bool has_file() const { return writer_.has_value(); }

    /// Whether its file or its tables are as large as they may be.
    bool is_full(uint64_t rotate_bytes) const;

private:
    void write(const events::Event& event);

    Store& store_;
    uint32_t pid_;
    std::optional<OutputFile> file_;
    std::optional<recording::Writer> writer_;
    std::optional<events::End> written_end_;
    analysis::Profile profile_{{analysis::By::kStack, {}}};
    std::optional<size_t> checkpoint_definitions_;
};

}  // namespace heapsnoop::fleet
