#include "export/scrape/scraped_jvm.h"

namespace heapsnoop::exporting {

void ScrapedJvm::update(WindowSummary summary, bool is_wanted, size_t limit_bytes) {
    if (!is_wanted) summary.profile.reset();
    if (summary.profile) cumulative_.add(summary, limit_bytes);
    latest_ = std::move(summary);
    encoded_.clear();
    answer_due();
}

void ScrapedJvm::ask(Query query) {
    waiting_.push_back({std::move(query)});
    answer_due();
}

void ScrapedJvm::answer_due() {
    waiting_.remove_if([this](Waiting& waiting) { return try_to_answer(waiting); });
}

bool ScrapedJvm::try_to_answer(Waiting& waiting) {
    const auto& [default_type, span, reply] = waiting.query;
    if (!latest_.profile) {
        if (latest_.is_last) reply({404, "text/plain", "This JVM is no longer traced.\n"});
        return latest_.is_last;
    }
    using Types = render::PprofHeader::Types;
    render::PprofHeader header{.types = span.count() == 0 && latest_.tracks_live() ? Types::kAll : Types::kAllocated,
                               .default_type = default_type,
                               .program = latest_.start.main,
                               .interval_bytes = latest_.start.interval_bytes,
                               .start_unix_ns = unix_ns(latest_.end)};
    if (span.count() == 0) {
        std::string& bytes = encoded_[default_type];
        if (bytes.empty()) bytes = cumulative_.encode(header, *latest_.profile);
        reply({200, "application/octet-stream", bytes});
        return true;
    }

    const auto now = std::chrono::steady_clock::now();
    if (!waiting.earlier) {
        waiting.earlier = cumulative_.read();
        waiting.since = latest_.end;
        waiting.due = now + span;
    }
    if (!latest_.is_last && (now < waiting.due || latest_.end == waiting.since)) return false;
    header.start_unix_ns = unix_ns(std::min(waiting.since, latest_.end));
    header.duration_ns = unix_ns(latest_.end) - header.start_unix_ns;
    reply({200, "application/octet-stream", cumulative_.encode_since(header, *waiting.earlier)});
    return true;
}

}  // namespace heapsnoop::exporting
