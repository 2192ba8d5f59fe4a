#include "render/json/rows.h"

#include <utility>

#include "analysis/views/collection_log.h"
#include "analysis/views/lifetimes.h"
#include "render/json/json_parts.h"
#include "render/words.h"

namespace heapsnoop::render {
namespace {

using analysis::By;
using analysis::Report;
using analysis::rounded;
using analysis::View;

void append_estimate_members(std::string& json, const analysis::Estimate& estimate) {
    json += R"("bytes":)";
    append_interval(json, estimate.bytes);
    json += R"(,"objects":)";
    append_interval(json, estimate.objects);
    append(json, R"(,"samples":)", estimate.samples);
}

// Each of these appends one member to the open object.

void append_name(std::string& json, std::string_view name) { append_item(json, '"', name, "\":"); }

void append_estimate(std::string& json, std::string_view name, const std::optional<analysis::Estimate>& estimate) {
    append_name(json, name);
    if (!estimate) return append(json, "null");
    json += '{';
    append_estimate_members(json, *estimate);
    json += '}';
}

void append_share(std::string& json, std::string_view name, const std::optional<analysis::Share>& share) {
    struct Brief {
        float estimate, low, high;
    };
    append_name(json, name);
    if (!share) return append(json, "null");
    append_interval(json, Brief{static_cast<float>(share->estimate), static_cast<float>(share->low),
                                static_cast<float>(share->high)});
}

void append_histogram(std::string& json, std::string_view name, std::span<const double> histogram,
                      std::span<const uint64_t> bounds) {
    append_name(json, name);
    json += '[';
    for (size_t index = 0; index < histogram.size(); ++index) {
        if (histogram[index] == 0) continue;
        append_item(json, R"({"up_to":)");
        bounds[index] == analysis::kForever ? append(json, "null") : append(json, bounds[index]);
        append(json, R"(,"bytes":)", rounded(histogram[index]), '}');
    }
    json += ']';
}

void append_spaces(std::string& json, std::string_view name, const analysis::Flow::BySpace& by_space) {
    append_name(json, name);
    json += '{';
    for (const auto& [word, space] : kSpaceWords) {
        const uint64_t bytes = rounded(by_space[static_cast<size_t>(space)]);
        if (bytes != 0) append_item(json, '"', word, "\":", bytes);
    }
    json += '}';
}

void append_lifetime_members(std::string& json, const analysis::LifetimeSummary& summary) {
    append_share(json, "tlab_share", summary.in_tlab);
    append_share(json, "died_young_share", summary.died_young);
    append_share(json, "promoted_share", summary.promoted);
    append_estimate(json, "freed", summary.freed);
    append_spaces(json, "born_bytes", summary.parts.born);
    append_histogram(json, "lifetime_ns", summary.parts.lifetime, analysis::kLifetimeBoundsNs);
    append_histogram(json, "age_at_death", summary.parts.age_at_death, analysis::kAgeBounds);
    append_histogram(json, "age_at_promotion", summary.parts.age_at_promotion, analysis::kAgeBounds);
}

void append_flow_members(std::string& json, const analysis::Flow& flow) {
    append_spaces(json, "born", flow.born);
    json += R"(,"moved":{)";
    for (const auto& [word, space] : kSpaceWords) {
        const analysis::Flow::BySpace& targets = flow.moved[static_cast<size_t>(space)];
        if (std::ranges::max(targets) != 0) append_spaces(json, word, targets);
    }
    json += '}';
    append_spaces(json, "freed", flow.freed);
}

void append_growth_members(std::string& json, const analysis::Growth& growth) {
    if (growth.doubt == analysis::Doubt::kNone) {
        json += R"(,"verdict":"leak","doubt":null)";
    } else {
        append(json, R"(,"verdict":"suspect","doubt":")", word_for(growth.doubt, kDoubts), '"');
    }
    append_name(json, "bytes_per_second");
    append_interval(json, growth.bytes_per_s);
    append(json, R"(,"since_ns":)", growth.since_ns);
}

class RowWriter {
public:
    RowWriter(const Report& report, const Output& out)
        : report_(report),
          names_(report.names),
          out_(out),
          unsampled_(analysis::Tally().bounds(report.profile.live_blindness())) {
        if (report.view == View::kLifetimes) lifetimes_.emplace(report.profile);
    }

    void write(size_t top) {
        if (lifetimes_) {
            json_ += R"("lifetimes":{)";
            append_lifetime_members(json_, lifetimes_->total());
            json_ += "},\n\"flow\":{";
            append_flow_members(json_, report_.profile.lifetimes().flow());
            json_ += "},\n";
        }
        if (report_.view == View::kGc) {
            write_lines("gc", report_.profile.collections().entries());
            json_ += ",\n";
        }
        write_lines("rows", first_rows(report_, top));
        out_(json_);
    }

private:
    void write_lines(std::string_view name, const auto& items) {
        constexpr size_t kPieceBytes = 128 * 1024;
        append(json_, '"', name, "\":[");
        for (std::string_view separator = "\n"; const auto& item : items) {
            if (json_.size() > kPieceBytes) {
                out_(json_);
                json_.clear();
            }
            json_ += std::exchange(separator, ",\n");
            append_line(item);
        }
        json_ += "\n]";
    }

    void append_line(const Report::Row& row) {
        const View view = report_.view;
        begin_row(row.key, row.estimate);
        if (view == View::kLive || view == View::kPeak || view == View::kLeaks) {
            append_estimate(json_, "unchecked", row.unchecked);
        }
        if (view == View::kGc) append_amount("promoted", row.promoted, true);
        if (view == View::kLeaks) append_growth_members(json_, row.growth);
        if (lifetimes_) append_lifetime_members(json_, lifetimes_->of(row.index));
        json_ += '}';
    }

    void append_line(const analysis::CollectionLog::Entry& entry) {
        const events::Start& start = report_.history.start;
        append(json_, '{', collection_members(entry.collection, report_.names));
        append_amount("freed", entry.freed.total, start.liveness == events::Liveness::kTracked);
        append_amount("promoted", entry.promoted.total, analysis::shows_moves(start));
        append_amount("copied", entry.copied, analysis::shows_moves(start));
        append_parts("freed_rows", entry.freed.largest);
        append_parts("promoted_rows", entry.promoted.largest);
        json_ += '}';
    }

    void append_parts(std::string_view name, std::span<const analysis::CollectionLog::Part> parts) {
        append_name(json_, name);
        json_ += '[';
        for (const analysis::CollectionLog::Part& part : parts) {
            append_item(json_);
            begin_row(report_.profile.rows()[part.row].key, part.estimate);
            json_ += '}';
        }
        json_ += ']';
    }

    /// With no sample, there may still have been a little.
    void append_amount(std::string_view name, const analysis::Estimate& estimate, bool is_known) {
        append_estimate(json_, name,
                        is_known ? std::optional(estimate.samples == 0 ? unsampled_ : estimate) : std::nullopt);
    }

    void begin_row(analysis::RowKey key, const analysis::Estimate& estimate) {
        json_ += '{';
        if (report_.by() == By::kSite) append(json_, R"("site":)", names_.frame(key.place), ',');
        if (report_.by() == By::kStack) {
            json_ += R"("stack":[)";
            for (const events::FrameId frame : report_.names.frames_of(key.place)) {
                append_item(json_, names_.frame(frame));
            }
            json_ += "],";
        }
        if (report_.by() == By::kThread) {
            const events::Thread& thread = report_.names.threads[key.place];
            append(json_, R"("thread":{"id":)", thread.java_id, R"(,"name":)", names_.text(thread.name), "},");
        } else {
            append(json_, R"("class":)", names_.text(key.type), ',');
        }
        append_estimate_members(json_, estimate);
    }

    const Report& report_;
    JsonNames names_;
    const Output& out_;
    analysis::Estimate unsampled_;
    std::optional<analysis::LifetimeTable> lifetimes_;
    std::string json_;  // not yet written
};

}  // namespace

std::string estimate_json(const analysis::Estimate& estimate) {
    std::string json = "{";
    append_estimate_members(json, estimate);
    return json + "}";
}

std::string collection_members(const analysis::NumberedCollection& collection, const analysis::Names& names) {
    return concat(R"("number":)", collection.number, R"(,"kind":")", word_for(collection.kind, kCollectionKinds),
                  R"(","cause":)", json_text(names.texts[collection.cause]), R"(,"start_ns":)", collection.start_ns,
                  R"(,"pause_ns":)", collection.pause_ns, R"(,"forced":)", collection.forced ? "true" : "false");
}

void write_json_rows(const Report& report, size_t top, const Output& out) { RowWriter(report, out).write(top); }

}  // namespace heapsnoop::render
