// The pieces of JSON that the report's page and the comparison's share. page/src/data.d.ts describes them.
#pragma once

#include <string>

#include "render/json/json_parts.h"
#include "render/output.h"

namespace heapsnoop::render {

/// Printable, quoted, and safe inside a script element. All text reaches the page through this.
std::string page_text(std::string_view text);

std::string page_interval(const auto& interval) {
    return concat('[', interval.estimate, ',', interval.low, ',', interval.high, ']');
}

/// A list of one member of each item, in whole numbers.
std::string page_column(const auto& items, auto member) {
    return json_flat_list(items, [member](std::string& json, const auto& item) {
        const auto amount = static_cast<double>(std::invoke(member, item));
        append_item(json, amount <= -1 ? "-" : "", analysis::rounded(amount <= -1 ? -amount : amount));
    });
}

/// The frames, stacks and allocating stacks of a profile by stack.
std::string page_tree(const analysis::Profile& stacks);
/// What each of those allocating stacks weighs in a view.
std::string page_weights(const analysis::Report& report);
/// Of a profile that keeps the timeline and the collections.
std::string page_timeline(const analysis::Profile& profile);

void write_page(std::string_view data, const Output& out);

}  // namespace heapsnoop::render
