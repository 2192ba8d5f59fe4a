#pragma once

#include <functional>
#include <future>
#include <utility>
#include <vector>

namespace heapsnoop::analysis {

/// Runs tasks in their order on another thread, one batch while the next is collected. One thread calls all of this.
class TaskBatches {
public:
    /// `items` is how many objects the task is about.
    void add(size_t items, std::function<void()> task) {
        pending_.push_back(std::move(task));
        items_ += items + kItemsPerTask;
    }
    bool is_full() const { return items_ >= kItemsPerBatch; }

    /// Waits for the running batch, and throws what it threw.
    void wait() {
        if (running_.valid()) running_.get();
    }

    /// Only after `wait`. Where no thread can be had, the batch runs in the next `wait`.
    void start() {
        items_ = 0;
        if (pending_.empty()) return;
        running_ = std::async([tasks = std::make_shared<Tasks>(std::exchange(pending_, {}))] {
            for (const auto& task : *tasks) task();
        });
    }

private:
    using Tasks = std::vector<std::function<void()>>;

    static constexpr size_t kItemsPerBatch = 1 << 15;
    static constexpr size_t kItemsPerTask = 4;

    Tasks pending_;
    size_t items_ = 0;
    std::future<void> running_;  // its destructor waits
};

}  // namespace heapsnoop::analysis
