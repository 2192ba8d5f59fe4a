#include <fmt/core.h>

#include "render/collapsed/frame_text.h"
#include "render/retention/link_labels.h"
#include "render/retention/retention.h"

namespace heapsnoop::render {

void write_retention_collapsed(const analysis::RetentionReport& report, size_t /*top*/, const Output& out) {
    std::vector<std::pair<uint32_t, size_t>> above;  // each branch on the way down, and where its part of `path` ends
    std::string path;
    for (uint32_t index = 0; const events::Branch& branch : report.retention.branches) {
        while (!above.empty() && above.back().first != branch.parent) above.pop_back();
        path.resize(above.empty() ? 0 : above.back().second);
        path += (above.empty() ? "" : ";") + collapsed_frame(link_label(branch.link));
        above.emplace_back(index++, path.size());
        for (const auto& [type, amount] : branch.classes) {
            const bool is_garbage = branch.link.via == events::Via::kGarbage;
            const std::string last = is_garbage ? "" : ';' + collapsed_frame(type.empty() ? "other classes" : type);
            out(fmt::format("{}{} {}\n", path, last, amount.bytes));
        }
    }
}

}  // namespace heapsnoop::render
