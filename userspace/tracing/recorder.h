#pragma once

#include <functional>
#include <optional>

#include "analysis/both_memories.h"
#include "analysis/profile.h"
#include "recording/writer.h"

namespace heapsnoop::tracing {

/// Folds one JVM's events into a profile, and writes them to a file. After a failed write only the profile goes on.
class Recorder : public events::Sink {
public:
    using OnFailure = std::function<void(const Error&)>;

    /// `file` may be null, and otherwise must outlive the recorder. Without `on_failure` a failed write throws.
    explicit Recorder(OutputFile* file, analysis::Grouping grouping = {}, OnFailure on_failure = {});

    void accept(const events::Event& event) override;

    /// Flushes the file for the first time, so that a tracing that fails to start leaves it untouched. From now on it
    /// is flushed at each Gauges, OutOfMemory, search and End.
    void begin();

    /// Ends the file as interrupted, and writes no more. False if it has ended or failed before.
    bool cut_short();

    const analysis::Profile& profile() const { return profiles_.heap(); }
    /// Null unless the stream samples that memory.
    const analysis::Profile* off_heap_profile() const { return profiles_.off_heap(); }
    bool is_writing() const { return writer_.has_value(); }
    /// The End event, once it has reached the file.
    const std::optional<events::End>& written_end() const { return written_end_; }

private:
    void write(const events::Event& event);
    void with_writer(const auto& action);

    analysis::BothMemories<analysis::Profile> profiles_;
    std::optional<recording::Writer> writer_;
    OnFailure on_failure_;
    std::optional<events::End> written_end_;
    bool has_begun_ = false;
};

}  // namespace heapsnoop::tracing
