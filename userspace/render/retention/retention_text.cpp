#include <fmt/core.h>

#include "analysis/rows/grouping.h"
#include "render/labels.h"
#include "render/retention/link_labels.h"
#include "render/retention/retention.h"
#include "render/retention/tree_text.h"
#include "render/text/table.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::RetentionReport;
using Subject = RetentionReport::Subject;

constexpr size_t kChainsShown = 8;
constexpr size_t kChainIndent = 8;
constexpr size_t kHoldersBesideSites = 3;

/// A chain that is too long for a line is wrapped, under its last field in a class of the user's.
std::string chain_text(const events::Chain& chain, const analysis::Grouper& grouper) {
    std::string text = wrapped_links(chain_label(chain), kChainIndent);
    const auto own = std::find_if(chain.rbegin(), chain.rend(), [&](const events::Link& link) {
        return (link.via == events::Via::kField || link.via == events::Via::kStatic) && grouper.is_own(link.type);
    });
    if (own == chain.rend() || text.find('\n') == std::string::npos) return text;
    return fmt::format("held by {}, through\n{:{}}{}", printable(link_label(*own)), "", kChainIndent, text);
}

std::string row_text(const analysis::ChainRow& row, const analysis::Grouper& grouper) {
    const uint64_t held_bytes = row.held.bytes.estimate;
    std::string text =
        row.site.empty()
            ? fmt::format("{}\n  {} held, {}\n", printable(row.type), format_bytes(held_bytes),
                          plural(row.held.objects.estimate, "object"))
            : fmt::format("{} from {}\n  {} held ({}), {}\n", printable(row.type), printable(row.site),
                          format_bytes(held_bytes), bytes_range(row.held.bytes), plural(row.held.samples, "sample"));
    uint64_t rest_bytes = 0;
    for (const analysis::ChainRow::Part& part : row.parts) {
        if (static_cast<size_t>(&part - row.parts.data()) < kChainsShown) {
            text += fmt::format("  {:>4}  {}\n", percent(part.held.bytes.estimate, held_bytes),
                                chain_text(part.chain, grouper));
        } else {
            rest_bytes += part.held.bytes.estimate;
        }
    }
    if (rest_bytes != 0) text += fmt::format("  {:>4}  other chains\n", percent(rest_bytes, held_bytes));
    return text + '\n';
}

void write_chain_rows(const RetentionReport& report, const Output& out) {
    const analysis::Grouper grouper({.app_packages = report.app_packages});
    for (const analysis::ChainRow& row : report.rows) out(row_text(row, grouper));
    if (!report.rows.empty()) return;
    out(paragraph("Result",
                  report.subject == Subject::kClass
                      ? "No chain of references leads to an instance."
                      : "Nothing that was sampled is held. Sample for longer with -d, or more finely with -i.") +
        (report.subject == Subject::kClass ? "" : "\n"));
}

void write_histogram(const RetentionReport& report, size_t top, const Output& out) {
    events::Amount total;
    for (const events::ClassAmount& row : report.classes) total += row.amount;
    out(fmt::format(
        "{} in {} objects, {}\n\n{:>10}  {:>7}  CLASS\n", format_bytes(total.bytes), format_count(total.objects),
        report.has_garbage ? "garbage included; --gc leaves that out" : "without garbage", "BYTES", "OBJECTS"));
    for (const auto& [type, amount] : first_of(report.classes, top)) {
        const bool is_filler = type.starts_with("jdk.internal.vm.Filler");
        out(fmt::format("{:>10}  {:>7}  {}{}\n", format_bytes(amount.bytes), format_count(amount.objects),
                        printable(type), is_filler ? "  (padding that the JVM puts in unused parts of the heap)" : ""));
    }
    out("\n");
}

}  // namespace

void write_retention_text(const RetentionReport& report, size_t top, const Output& out) {
    if (report.subject == Subject::kHistogram) write_histogram(report, top, out);
    if (report.subject == Subject::kSites || report.subject == Subject::kClass) write_chain_rows(report, out);
    if (report.subject == Subject::kSites) write_holders_text(report.retention, kHoldersBesideSites, out);
    if (report.subject == Subject::kTree) {
        write_holders_text(report.retention, top, out);
        write_tree_text(report.retention, top, out);
    }
    const events::Pauses& pauses = report.retention.pauses;
    out(paragraph("Paused", fmt::format("{} in {}{}.", time_label(pauses.total_ns), plural(pauses.count, "pause"),
                                        pauses.count > 1 ? ", the longest " + time_label(pauses.longest_ns) : "")));
}

}  // namespace heapsnoop::render
