#include "util/output/queued_output.h"

#include <poll.h>

#include <atomic>
#include <climits>
#include <condition_variable>
#include <deque>
#include <thread>

#include "util/output/output_file.h"
#include "util/units.h"
#include "util/wait.h"

namespace heapsnoop {
namespace {

constexpr size_t kChunkBytes = 16 << 10;

}  // namespace

struct QueuedOutput::Queue {
    OutputFile file = OutputFile::standard_output();
    std::atomic<size_t> unwritten_bytes = 0;
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<std::string> chunks;
    std::exception_ptr failure;
    bool is_closed = false;

    std::optional<std::string> take() {
        std::unique_lock lock(mutex);
        changed.wait(lock, [this] { return is_closed || !chunks.empty(); });
        if (is_closed) return std::nullopt;
        std::string chunk = std::move(chunks.front());
        chunks.pop_front();
        return chunk;
    }

    void write_all() try {
        while (const auto chunk = take()) {
            // In small pieces, so that a slow reader can be told from a stopped one.
            for (size_t start = 0; start < chunk->size(); start += PIPE_BUF) {
                const std::string_view piece = std::string_view(*chunk).substr(start, PIPE_BUF);
                file.write(piece);
                unwritten_bytes -= piece.size();
            }
        }
    } catch (const std::exception&) {
        const std::lock_guard lock(mutex);
        failure = std::current_exception();
    }
};

QueuedOutput::QueuedOutput(size_t capacity_bytes) : capacity_bytes_(capacity_bytes), queue_(std::make_shared<Queue>()) {
    // The thread must never be the one that takes a stop signal.
    const StopSignals inherited;
    std::thread([queue = queue_] { queue->write_all(); }).detach();
}

QueuedOutput::~QueuedOutput() {
    const std::lock_guard lock(queue_->mutex);
    queue_->is_closed = true;
    queue_->changed.notify_one();
}

size_t QueuedOutput::room_bytes() const {
    return capacity_bytes_ - std::min(capacity_bytes_, queue_->unwritten_bytes + added_.size());
}

void QueuedOutput::add(std::string_view text) {
    added_ += text;
    if (added_.size() >= kChunkBytes) hand_over();
}

void QueuedOutput::hand_over() {
    if (added_.empty()) return;
    const std::lock_guard lock(queue_->mutex);
    queue_->unwritten_bytes += added_.size();
    queue_->chunks.push_back(added_);
    queue_->changed.notify_one();
    added_.clear();
}

void QueuedOutput::flush() {
    hand_over();
    pollfd output{.fd = STDOUT_FILENO};
    if (poll(&output, 1, 0) == 1 && (output.revents & POLLERR) != 0) throw ClosedPipe("the output's reader has left");
    const std::lock_guard lock(queue_->mutex);
    if (queue_->failure) std::rethrow_exception(queue_->failure);
}

void QueuedOutput::finish(const StopSignals& signals, bool after_signal) {
    using namespace std::chrono_literals;
    hand_over();
    Clock::time_point progress_at = Clock::now();
    for (size_t left_bytes = queue_->unwritten_bytes; left_bytes != 0;) {
        flush();
        wait_readable({signals.fd()}, Clock::now() + 10ms);
        after_signal |= signals.take().has_value();
        if (const size_t before = std::exchange(left_bytes, queue_->unwritten_bytes); before != left_bytes)
            progress_at = Clock::now();
        if (after_signal && Clock::now() - progress_at > 1s) {
            throw Error("the reader has stopped, so the last {} of output is lost; write to a file instead",
                        format_bytes(left_bytes));
        }
    }
}

}  // namespace heapsnoop
