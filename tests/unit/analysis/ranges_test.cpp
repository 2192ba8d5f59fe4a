#include "analysis/ranges/ranges.h"

#include <gtest/gtest.h>

#include <map>

#include "tests/unit/analysis/all_details.h"
#include "tests/unit/analysis/stream.h"
#include "tests/unit/recording/synthetic_service.h"

namespace heapsnoop::analysis {
namespace {

TEST(Ranges, CellsAddUpToTheViewOfTheSameSelection) {
    const synthetic::Shape shape{.samples = 8'000, .stacks = 100, .samples_per_collection = 150};
    Profile whole({}, {}, {kKeep<Ranges>, kKeep<Timeline>, kKeep<CollectionLog>});
    synthetic::run_service(shape, whole, [] {});
    const uint64_t slot_ns = whole.kept<Timeline>().slot_ns();
    for (const auto& [from, to] : {std::pair(0, 30), std::pair(17, 18), std::pair(20, 55), std::pair(40, 128)}) {
        Profile part({}, {.from_ns = from * slot_ns, .to_ns = to * slot_ns - 1}, {kKeep<CollectionLog>});
        synthetic::run_service(shape, part, [] {});
        for (const View& view : {View::kLive, View::kAlloc, View::kGarbage, View::kGc}) {
            std::map<RowKey, double> found, expected;
            const CellTable table = whole.kept<Ranges>().cells({whole, view}, slot_ns);
            for (const Cell& cell : table.cells()) {
                if (cell.span.first >= from && cell.span.since < to && cell.span.until >= to)
                    found[whole.rows()[cell.row].key] += cell.bytes;
            }
            const ViewTallies tallies(part, view);
            for (const RowTallies& row : tallies.found.rows) {
                if (const double bytes = tallies.ranking_tally(row).bytes(); bytes != 0)
                    expected[part.rows()[row.index].key] = bytes;
            }
            EXPECT_TRUE(!expected.empty() || to - from == 1);
            EXPECT_EQ(found, expected) << view.word << " from slot " << from;
        }
    }
}

TEST(CellTable, StaysBoundedAndUnbiased) {
    constexpr uint32_t kRows = 4 * CellTable::kMostCells;
    CellTable table;
    for (uint32_t row = 0; row < kRows; ++row)
        table.add(row, {100, row % 2 == 0 ? 1000U : 3000U}, [] { return SlotSpan(); });
    ASSERT_TRUE(table.is_thinned());
    EXPECT_LT(table.cells().size(), CellTable::kMostCells);

    // The light and the heavy rows of each half. Each has over 5,000 cells, so 7% is five sigmas.
    double objects[2][2] = {};
    for (const Cell& cell : table.cells()) objects[cell.row / (kRows / 2)][cell.row % 2] += cell.objects;
    for (const auto& [light, heavy] : objects) {
        EXPECT_NEAR(light / (10.0 * kRows / 4), 1, 0.07);
        EXPECT_NEAR(heavy / (30.0 * kRows / 4), 1, 0.07);
    }
}

TEST(SplitPools, OneStackHasARowForEachPool) {
    Stream stream({.by = By::kStack, .splits_pools = true});
    for (const char* name : {"http-1", "http-22", "batch-1"}) stream.add(events::Thread{1, stream.text(name)});
    const events::StackId stack = stream.stack({"app.A.work"});
    const events::StackId mounted = stream.stack({"[virtual thread]", "app.A.work"});
    std::vector<events::Sample> samples;
    for (const events::ThreadId thread : {1, 3, 2, 3, 1})
        samples.push_back({.size_bytes = 16, .weight_bytes = kMiB, .stack = stack, .thread = thread});
    samples.push_back({.size_bytes = 16, .weight_bytes = kMiB, .stack = mounted, .thread = 1});
    stream.profile.accept_samples(samples);

    std::map<std::string, uint64_t> counts;
    for (const Profile::Row& row : stream.profile.rows())
        counts[stream.profile.pools()[row.pool]] = row.allocated.samples();
    EXPECT_EQ(counts, (std::map<std::string, uint64_t>{{"http-#", 3}, {"batch-#", 2}, {"[virtual threads]", 1}}));
}

}  // namespace
}  // namespace heapsnoop::analysis
