#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace heapsnoop::target {

/// Asks `done` until it says yes or `limit` has passed, often at first and then less so. Gives its last answer.
bool wait_until(std::chrono::milliseconds limit, auto done) {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + limit;
    for (std::chrono::microseconds pause = 200us; !done(); pause = std::min(pause * 3 / 2, 20'000us)) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(pause);
    }
    return true;
}

}  // namespace heapsnoop::target
