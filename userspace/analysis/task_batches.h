#pragma once

#include <deque>
#include <functional>
#include <future>
#include <utility>
#include <vector>

namespace heapsnoop::analysis {

/// Runs tasks in their order on other threads, while a few more batches are collected. One thread calls all of this.
/// What a task throws, a later call throws, and no further task runs.
class TaskBatches {
public:
    /// `bytes` is how much memory the task holds.
    void add(size_t bytes, std::function<void()> task) {
        pending_.push_back(std::move(task));
        bytes_ += bytes + kBytesPerTask;
        if (bytes_ >= kBytesPerBatch) start();
    }

    /// Where no thread can be had, a batch runs when it is waited for.
    void start() {
        bytes_ = 0;
        if (pending_.empty()) return;
        wait_until_at_most(kMostBatches - 1);
        const auto batch = std::make_shared<Batch>(std::exchange(pending_, {}), std::shared_future<void>());
        if (!running_.empty()) batch->second = running_.back();
        running_.push_back(std::async([batch] {
            const auto [tasks, previous] = std::move(*batch);
            if (previous.valid()) previous.get();
            for (const auto& task : tasks) task();
        }));
    }

    void finish() {
        start();
        wait_until_at_most(0);
    }

private:
    using Tasks = std::vector<std::function<void()>>;
    using Batch = std::pair<Tasks, std::shared_future<void>>;  // and the one before it

    static constexpr size_t kBytesPerBatch = 2 << 20;
    static constexpr size_t kBytesPerTask = 256;
    static constexpr size_t kMostBatches = 8;

    void wait_until_at_most(size_t batches) {
        for (; running_.size() > batches; running_.pop_front()) running_.front().get();
    }

    Tasks pending_;
    size_t bytes_ = 0;
    std::deque<std::shared_future<void>> running_;  // their destructors wait
};

}  // namespace heapsnoop::analysis
