#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

#include "analysis/report.h"

namespace heapsnoop::render {

/// Takes a format's bytes piece by piece, so that no format holds all of a large output.
using Output = std::function<void(std::string_view)>;

inline constexpr size_t kAllRows = SIZE_MAX;

template <typename Item>
std::span<const Item> first_of(const std::vector<Item>& items, size_t top) {
    return std::span(items).first(std::min(top, items.size()));
}

}  // namespace heapsnoop::render
