#include "util/terminal/tabulate.h"

#include <algorithm>

#include "util/terminal/columns.h"
#include "util/text.h"

namespace heapsnoop {

std::string tabulate(std::vector<std::vector<std::string>> rows) {
    constexpr size_t kMaxColumns = 48, kGapColumns = 2;
    std::vector<size_t> widths;
    for (auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (size_t index = 0; index < row.size(); ++index) {
            row[index] = printable(row[index]);
            if (index + 1 < row.size()) widths[index] = std::clamp(columns_of(row[index]), widths[index], kMaxColumns);
        }
    }
    std::string text;
    for (const auto& row : rows) {
        for (size_t index = 0; index + 1 < row.size(); ++index) {
            const size_t spare = widths[index] - std::min(widths[index], columns_of(row[index]));
            text.append(row[index]).append(spare + kGapColumns, ' ');
        }
        text.append(row.empty() ? "" : row.back()) += '\n';
    }
    return text;
}

}  // namespace heapsnoop
