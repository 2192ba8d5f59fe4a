#pragma once

#include <memory>

#include "events/events.h"
#include "util/output_file.h"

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

}  // namespace heapsnoop::recording
