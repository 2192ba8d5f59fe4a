#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace heapsnoop::http {

/// A thread that takes no signals, and runs tasks in the order of their posting. Clients and servers call back
/// on it, and never wait for a peer.
class Loop {
public:
    /// `report` gets the message of any exception that a task throws.
    explicit Loop(std::function<void(const char*)> report);
    ~Loop();

    void post(std::function<void()> task);
    void post_after(std::chrono::nanoseconds delay, std::function<void()> task);
    /// No task runs after it. Clients and servers must be destroyed in a task or after this, and before the loop.
    void stop();

    struct State;
    State& state() { return *state_; }

private:
    std::unique_ptr<State> state_;
};

}  // namespace heapsnoop::http
