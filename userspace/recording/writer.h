#pragma once

#include <memory>

#include "events/events.h"
#include "util/output/output_file.h"

namespace heapsnoop::recording {

/// Appends events to a recording, which gives them back exactly. Times take least room as whole microseconds.
///
/// Events reach the file when a block is full and at `flush`, never in the destructor. Both may throw Error. After a
/// failed write the file opens up to its last whole block, and the writer drops all further events.
class Writer : public events::Sink {
public:
    /// `file` must outlive the writer.
    explicit Writer(OutputFile& file);
    ~Writer() override;

    void accept(const events::Event& event) override;
    void flush();

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Whether the writer should be flushed after this event. Gauges come each second, and a JVM that is out of memory may
/// take its container, and the writer's process, with it.
inline bool is_worth_a_flush(const events::Event& event) {
    return std::holds_alternative<events::Gauges>(event) || std::holds_alternative<events::OutOfMemory>(event) ||
           std::holds_alternative<events::Retention>(event) || std::holds_alternative<events::End>(event);
}

}  // namespace heapsnoop::recording
