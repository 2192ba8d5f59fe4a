#include <fmt/core.h>

#include "analysis/views/collection_log.h"
#include "render/labels.h"
#include "render/text/table.h"
#include "render/words.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::CollectionLog;
using analysis::Report;

constexpr size_t kRowsShownPerCollection = 2;

std::string amount_cells(const analysis::Estimate& estimate, bool is_known) {
    return fmt::format("{:>9} {:<11}", is_known ? format_bytes(estimate.bytes.estimate) : "?",
                       error_bar(estimate.bytes));
}

void write_parts(const Report& report, std::string_view verb, const CollectionLog::Amount& amount, const Output& out) {
    for (const auto& part : std::span(amount.largest).first(std::min(kRowsShownPerCollection, amount.largest.size()))) {
        analysis::RowKey key = report.profile.rows()[part.row].key;
        const bool is_stack = report.by() == analysis::By::kStack;
        if (is_stack) key.place = report.grouper.site_of(key.place);
        out(fmt::format("{:>17} {:>9}  {}\n", verb, format_bytes(part.estimate.bytes.estimate),
                        printable(row_label(key, is_stack ? analysis::By::kSite : report.by(), report.names))));
    }
}

}  // namespace

void write_gc_tables(const Report& report, size_t top, const Output& out) {
    const auto& entries = report.profile.collections().entries();
    const bool knows_deaths = report.history.start.liveness == events::Liveness::kTracked;
    const bool knows_moves = analysis::shows_moves(report.history.start);
    uint64_t collections = 0;
    uint64_t paused_ns = 0;
    uint64_t longest_ns = 0;
    for (const CollectionLog::Entry& entry : entries) {
        collections += analysis::ages_objects(entry.collection) ? 1 : 0;
        paused_ns += entry.collection.pause_ns;
        longest_ns = std::max(longest_ns, entry.collection.pause_ns);
    }
    if (entries.empty()) return out("No collections\n");
    out(fmt::format("{}{}: {} paused in all, and {} at most\n", plural(collections, "collection"),
                    collections == entries.size()
                        ? ""
                        : fmt::format(" and {} of concurrent cycles", plural(entries.size() - collections, "pause")),
                    time_label(paused_ns), time_label(longest_ns)));

    const std::string amounts = fmt::format("{:>9} {:<11} {:>9} {:<11}", "freed", "(95%)", "promoted", "(95%)");
    out(fmt::format("{:>6} {:>10} {:<6} {:>9} {}  cause\n", "number", "at", "kind", "pause", amounts));
    for (const CollectionLog::Entry& entry : entries) {
        const analysis::NumberedCollection& collection = entry.collection;
        out(fmt::format("{:>6} {:>9.3f}s {:<6} {:>9} {} {}  {}\n",
                        analysis::ages_objects(collection) ? std::to_string(collection.number) : "",
                        static_cast<double>(collection.start_ns) / 1e9, word_for(collection.kind, kCollectionKinds),
                        collection.kind == events::CollectionKind::kCycle ? "-" : time_label(collection.pause_ns),
                        amount_cells(entry.freed.total, knows_deaths), amount_cells(entry.promoted.total, knows_moves),
                        printable(cause_label(collection, report.names))));
        write_parts(report, "freed", entry.freed, out);
        write_parts(report, "promoted", entry.promoted, out);
    }
    if (report.rows.empty()) return;

    out("\n" + title(report));
    out(fmt::format("{}  {}\n", amounts, subject_heading(report)));
    const auto cells = [&](const Report::Row& row) {
        return amount_cells(row.estimate, knows_deaths) + " " + amount_cells(row.promoted, knows_moves);
    };
    write_rows(report, top, cells, out);
}

}  // namespace heapsnoop::render
