#pragma once

#include <memory>

#include "analysis/rows/selection.h"
#include "events/events.h"
#include "util/output/text_queue.h"

namespace heapsnoop::render {

/// Turns an event stream into the JSON lines of docs/schema/stream.json. A line for which the queue has no room is
/// dropped and counted. Only the first line and the last two may exceed the room.
class EventLines : public events::Sink {
public:
    /// Of the selection, only patterns for classes and threads apply.
    /// After a drop, lines resume once the queue has `resume_bytes` of room, so that gaps are few.
    EventLines(TextQueue& queue, size_t resume_bytes, const analysis::Selection& selection);
    ~EventLines() override;

    void accept(const events::Event& event) override;

private:
    class Writer;
    std::unique_ptr<Writer> writer_;
};

}  // namespace heapsnoop::render
