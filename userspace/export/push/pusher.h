#pragma once

#include <map>
#include <set>

#include "export/config.h"
#include "export/push/protocol.h"
#include "http/client.h"

namespace heapsnoop::exporting {

struct PushCounts {
    std::string_view receiver;
    // What became of each profile.
    uint64_t sent = 0, rejected = 0, abandoned = 0, expired = 0, overflowed = 0;
    uint64_t thinned = 0;
    uint64_t failed_requests = 0;
    uint64_t queued_bytes = 0;
};

/// Sends profiles to one receiver, in order for each JVM, and one at a time unless the last was accepted. A
/// profile that is refused again and again holds up no other JVM's. It belongs to the loop's thread, and must live
/// until the loop has stopped.
class Pusher {
public:
    struct Destination {
        /// On any thread. The settings must be valid.
        Destination(http::Loop& loop, const Protocol& protocol, const ReceiverConfig& config);

        ReceiverConfig config;
        http::Route route;
        std::vector<http::Client> idle_clients;
    };

    /// `on_idle` is called whenever the queue has become empty.
    Pusher(http::Loop& loop, const Protocol& protocol, std::function<void()> on_idle);

    /// Null turns it off, and empties the queue.
    void set_destination(std::shared_ptr<Destination> destination);
    void push(const WindowSummary& summary);
    /// Ends a pause between tries, unless the receiver asked for it.
    void skip_backoff();

    bool is_on() const { return destination_ != nullptr; }
    bool is_idle() const { return queue_.empty() && sending_.empty(); }
    const PushCounts& counts() const { return counts_; }

private:
    enum class State : uint8_t { kReady, kBackingOff, kAskedToWait };

    struct QueuedProfile {
        uint64_t number;
        std::vector<std::string> bodies;  // of the requests that are left
        WallTime start, end;
        uint64_t trace_id;
        uint32_t tries = 0;  // of the first of them
        bool is_partly_rejected = false;

        size_t bytes() const;
    };
    using Queue = std::map<uint64_t, QueuedProfile>;  // by number, so the oldest is first

    void enqueue(QueuedProfile queued);
    QueuedProfile dequeue(Queue::iterator entry);
    bool is_expired(const QueuedProfile& queued) const;
    void trim();
    Queue::iterator next_to_send();
    void send();
    void send_request(QueuedProfile profile);
    void handle_answer(QueuedProfile queued, const http::Answer& answer);
    void back_off(const std::string& retry_after);
    void log_change(const std::string& failure);

    http::Loop& loop_;
    const Protocol& protocol_;
    std::function<void()> on_idle_;
    std::shared_ptr<Destination> destination_;
    uint64_t pushed_ = 0;
    Queue queue_;                 // without those that are being sent
    std::set<uint64_t> sending_;  // their traces
    bool last_was_accepted_ = false;
    State state_ = State::kReady;
    uint64_t backoffs_ = 0;
    uint32_t failures_in_a_row_ = 0;
    std::string logged_failure_;
    PushCounts counts_;
    std::mt19937_64 random_{std::random_device()()};
};

}  // namespace heapsnoop::exporting
