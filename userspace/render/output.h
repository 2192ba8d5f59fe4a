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

inline std::span<const analysis::Report::Row> first_rows(const analysis::Report& report, size_t top) {
    return std::span(report.rows).first(top < report.rows.size() ? top : report.rows.size());
}

}  // namespace heapsnoop::render
