#pragma once

#include <memory>
#include <string>

#include "util/output/text_queue.h"
#include "util/signals/stop_signals.h"

namespace heapsnoop {

/// Standard output behind a bounded queue and a thread of its own, so that its user never waits for the reader.
class QueuedOutput : public TextQueue {
public:
    explicit QueuedOutput(size_t capacity_bytes);
    QueuedOutput(const QueuedOutput&) = delete;
    QueuedOutput& operator=(const QueuedOutput&) = delete;
    /// Does not wait: what is still queued may be lost.
    ~QueuedOutput() override;

    size_t room_bytes() const override;
    void add(std::string_view text) override;

    /// Hands what was added to the thread. Throws if a write has failed, or ClosedPipe if the reader has left.
    void flush();

    /// Waits until all is written. After a signal, earlier or now, it throws if the reader takes nothing for a second.
    void finish(const StopSignals& signals, bool after_signal);

private:
    struct Queue;
    void hand_over();

    size_t capacity_bytes_;
    std::string added_;
    std::shared_ptr<Queue> queue_;  // the thread may outlive this object, in a write that never ends
};

}  // namespace heapsnoop
