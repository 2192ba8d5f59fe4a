// The pieces of JSON that the report's page and the comparison's share. page/src/data.d.ts describes them.
// The page shows texts as they are, so each one from a JVM or a user must be made printable.
#pragma once

#include <array>
#include <ranges>

#include "render/html/page_writer.h"
#include "render/output.h"
#include "util/text.h"

namespace heapsnoop::render {

auto page_interval(const auto& interval) { return std::array{interval.estimate, interval.low, interval.high}; }

inline auto page_texts(const std::vector<std::string>& texts) { return std::views::transform(texts, printable); }

int64_t page_number(double amount);
/// In hundredths, since the page adds up many counts that are little over 1.
inline int64_t page_objects(double objects) { return page_number(100 * objects); }

/// One member of each item, in whole numbers.
std::vector<int64_t> page_column(const auto& items, auto member) {
    std::vector<int64_t> column;
    column.reserve(items.size());
    for (const auto& item : items) column.push_back(page_number(static_cast<double>(std::invoke(member, item))));
    return column;
}

/// "tree": the frames, stacks and allocating stacks of a profile by stack.
void write_page_tree(PageWriter& page, const analysis::Profile& stacks);
/// "weights": what each of those allocating stacks weighs in a view.
void write_page_weights(JsonWriter& json, const analysis::ViewTallies& stacks);
/// "timeline", of a profile that keeps the Timeline and the CollectionLog.
void write_page_timeline(JsonWriter& json, const analysis::Profile& profile);

}  // namespace heapsnoop::render
