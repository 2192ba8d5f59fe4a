#include "render/json_rows.h"

#include <fmt/core.h>

#include <utility>

#include "analysis/collection_log.h"
#include "analysis/lifetimes.h"
#include "render/words.h"
#include "util/text.h"

namespace heapsnoop::render {
namespace {

using analysis::By;
using analysis::Report;
using analysis::rounded;
using analysis::View;

std::string interval_json(const analysis::Interval& interval) {
    return fmt::format(R"({{"estimate":{},"low":{},"high":{}}})", interval.estimate, interval.low, interval.high);
}

std::string estimate_members(const analysis::Estimate& estimate) {
    return fmt::format(R"("bytes":{},"objects":{},"samples":{})", interval_json(estimate.bytes),
                       interval_json(estimate.objects), estimate.samples);
}

std::string share_json(const std::optional<analysis::Share>& share) {
    if (!share) return "null";
    const auto brief = [](double fraction) { return static_cast<float>(fraction); };
    return fmt::format(R"({{"estimate":{},"low":{},"high":{}}})", brief(share->estimate), brief(share->low),
                       brief(share->high));
}

std::string histogram_json(std::span<const double> histogram, std::span<const uint64_t> bounds) {
    std::vector<std::string> buckets;
    for (size_t index = 0; index < histogram.size(); ++index) {
        if (histogram[index] == 0) continue;
        buckets.push_back(fmt::format(R"({{"up_to":{},"bytes":{}}})",
                                      bounds[index] == analysis::kForever ? "null" : std::to_string(bounds[index]),
                                      rounded(histogram[index])));
    }
    return "[" + join(buckets, ",") + "]";
}

std::string spaces_json(const analysis::Flow::BySpace& by_space) {
    std::vector<std::string> members;
    for (const auto& [word, space] : kSpaceWords) {
        const uint64_t bytes = rounded(by_space[static_cast<size_t>(space)]);
        if (bytes != 0) members.push_back(fmt::format(R"("{}":{})", word, bytes));
    }
    return "{" + join(members, ",") + "}";
}

std::string lifetime_members(const analysis::LifetimeSummary& summary) {
    return fmt::format(R"("tlab_share":{},"died_young_share":{},"promoted_share":{},"freed":{},"born_bytes":{},)"
                       R"("lifetime_ns":{},"age_at_death":{},"age_at_promotion":{})",
                       share_json(summary.in_tlab), share_json(summary.died_young), share_json(summary.promoted),
                       estimate_json(summary.freed), spaces_json(summary.parts.born),
                       histogram_json(summary.parts.lifetime, analysis::kLifetimeBoundsNs),
                       histogram_json(summary.parts.age_at_death, analysis::kAgeBounds),
                       histogram_json(summary.parts.age_at_promotion, analysis::kAgeBounds));
}

std::string flow_json(const analysis::Flow& flow) {
    std::vector<std::string> sources;
    for (const auto& [word, space] : kSpaceWords) {
        const std::string targets = spaces_json(flow.moved[static_cast<size_t>(space)]);
        if (targets != "{}") sources.push_back(fmt::format(R"("{}":{})", word, targets));
    }
    return fmt::format(R"({{"born":{},"moved":{{{}}},"freed":{}}})", spaces_json(flow.born), join(sources, ","),
                       spaces_json(flow.freed));
}

std::string growth_members(const analysis::Growth& growth) {
    const bool is_leak = growth.doubt == analysis::Doubt::kNone;
    return fmt::format(R"("verdict":"{}","doubt":{},"bytes_per_second":{},"since_ns":{})", is_leak ? "leak" : "suspect",
                       is_leak ? "null" : fmt::format(R"("{}")", word_for(growth.doubt, kDoubts)),
                       interval_json(growth.bytes_per_s), growth.since_ns);
}

class RowWriter {
public:
    RowWriter(const Report& report, const Output& out)
        : report_(report), names_(report.names), out_(out), texts_(names_.texts.size()), frames_(names_.frames.size()) {
        if (report.view == View::kLifetimes) lifetimes_.emplace(report.profile);
    }

    void write(size_t top) {
        if (lifetimes_) {
            out_(fmt::format("\"lifetimes\":{{{}}},\n\"flow\":{},\n", lifetime_members(lifetimes_->total()),
                             flow_json(report_.profile.lifetimes().flow())));
        }
        if (report_.view == View::kGc) {
            out_(R"("gc":)");
            write_list(report_.profile.collections().entries(), "\n");
            out_(",\n");
        }
        out_(R"("rows":)");
        write_list(first_rows(report_, top), "\n");
    }

private:
    void write_list(const auto& items, std::string_view line_break) {
        out_("[");
        std::string_view separator;
        for (const auto& item : items) {
            out_(std::exchange(separator, ","));
            out_(line_break);
            write_item(item);
        }
        out_(line_break);
        out_("]");
    }

    void write_item(const Report::Row& row) {
        const View view = report_.view;
        begin_row(row.key, row.estimate);
        if (view == View::kLive || view == View::kPeak || view == View::kLeaks)
            out_(R"(,"unchecked":)" + estimate_json(row.unchecked));
        if (view == View::kGc) out_(R"(,"promoted":)" + amount_json(row.promoted));
        if (view == View::kLeaks) out_("," + growth_members(row.growth));
        if (lifetimes_) out_("," + lifetime_members(lifetimes_->of(row.index)));
        out_("}");
    }

    void write_item(const analysis::CollectionLog::Entry& entry) {
        const events::Start& start = report_.history.start;
        const bool knows_deaths = start.liveness == events::Liveness::kTracked;
        const bool knows_moves = analysis::shows_moves(start);
        out_(fmt::format(R"({{{},"freed":{},"promoted":{},"copied":{},"freed_rows":)",
                         collection_members(entry.collection, names_),
                         knows_deaths ? amount_json(entry.freed.total) : "null",
                         knows_moves ? amount_json(entry.promoted.total) : "null",
                         knows_moves ? amount_json(entry.copied) : "null"));
        write_list(entry.freed.largest, "");
        out_(R"(,"promoted_rows":)");
        write_list(entry.promoted.largest, "");
        out_("}");
    }

    void write_item(const analysis::CollectionLog::Part& part) {
        begin_row(report_.profile.rows()[part.row].key, part.estimate);
        out_("}");
    }

    void write_item(events::FrameId id) { out_(frame(id)); }

    /// With no sample, there may still have been a little.
    std::string amount_json(const analysis::Estimate& estimate) const {
        return estimate_json(estimate.samples == 0 ? analysis::Tally().bounds(report_.profile.live_blindness())
                                                   : estimate);
    }

    void begin_row(analysis::RowKey key, const analysis::Estimate& estimate) {
        out_("{");
        if (report_.by() == By::kSite) out_(R"("site":)" + frame(key.place) + ",");
        if (report_.by() == By::kStack) {
            out_(R"("stack":)");
            write_list(names_.frames_of(key.place), "");
            out_(",");
        }
        if (report_.by() == By::kThread) {
            const events::Thread& thread = names_.threads[key.place];
            out_(fmt::format(R"("thread":{{"id":{},"name":{}}},)", thread.java_id, text(thread.name)));
        } else {
            out_(R"("class":)" + text(key.type) + ",");
        }
        out_(estimate_members(estimate));
    }

    const std::string& text(events::TextId id) {
        if (texts_[id].empty()) texts_[id] = json_text(names_.texts[id]);
        return texts_[id];
    }

    const std::string& frame(events::FrameId id) {
        if (frames_[id].empty()) {
            const events::Frame& frame = names_.frames[id];
            frames_[id] =
                fmt::format(R"({{"class":{},"method":{},"file":{},"line":{},"kind":"{}"}})", text(frame.type),
                            text(frame.method), text(frame.file), frame.line, word_for(frame.kind, kFrameKinds));
        }
        return frames_[id];
    }

    const Report& report_;
    const analysis::Names& names_;
    const Output& out_;
    std::optional<analysis::LifetimeTable> lifetimes_;
    // As JSON, by id, and empty until first needed.
    std::vector<std::string> texts_;
    std::vector<std::string> frames_;
};

}  // namespace

std::string estimate_json(const analysis::Estimate& estimate) { return "{" + estimate_members(estimate) + "}"; }

std::string collection_members(const analysis::NumberedCollection& collection, const analysis::Names& names) {
    return fmt::format(R"("number":{},"kind":"{}","cause":{},"start_ns":{},"pause_ns":{},"forced":{})",
                       collection.number, word_for(collection.kind, kCollectionKinds),
                       json_text(names.texts[collection.cause]), collection.start_ns, collection.pause_ns,
                       collection.forced);
}

void write_json_rows(const Report& report, size_t top, const Output& out) { RowWriter(report, out).write(top); }

}  // namespace heapsnoop::render
