#include "analysis/task_batches.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace heapsnoop::analysis {
namespace {

constexpr size_t kLargeTaskBytes = 1 << 20;

TEST(TaskBatches, RunTasksInTheirOrder) {
    std::vector<int> order;
    TaskBatches batches;
    for (int number = 0; number < 101; ++number) batches.add(kLargeTaskBytes, [&, number] { order.push_back(number); });
    batches.finish();
    EXPECT_EQ(order.size(), 101);
    EXPECT_TRUE(std::ranges::is_sorted(order));
}

TEST(TaskBatches, RunNothingAfterAFailure) {
    int later_tasks = 0;
    const auto run = [&] {
        TaskBatches batches;
        batches.add(0, [] { throw std::runtime_error("the disk is full"); });
        for (int count = 0; count < 100; ++count) batches.add(kLargeTaskBytes, [&] { ++later_tasks; });
        batches.finish();
    };
    EXPECT_THROW(run(), std::runtime_error);
    EXPECT_EQ(later_tasks, 0);
}

}  // namespace
}  // namespace heapsnoop::analysis
