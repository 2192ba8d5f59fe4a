#include "export/scrape/scraped_jvm.h"

namespace heapsnoop::exporting {

void ScrapedJvm::update(WindowSummary summary, bool is_wanted, size_t limit_bytes) {
    if (!is_wanted) summary.profile.reset();
    if (summary.profile) cumulative_.add(summary, limit_bytes);
    latest_ = std::move(summary);
    answer_due();
}

void ScrapedJvm::ask(Query query) {
    waiting_.push_back({std::move(query)});
    answer_due();
}

void ScrapedJvm::answer_due() {
    Snapshots snapshots;
    waiting_.remove_if([&](Waiting& waiting) { return try_to_answer(waiting, snapshots); });
}

bool ScrapedJvm::try_to_answer(Waiting& waiting, Snapshots& snapshots) {
    const auto& [default_type, span, reply] = waiting.query;
    if (!latest_.profile) {
        if (latest_.is_last) reply({404, "text/plain", "This JVM is no longer traced.\n"});
        return latest_.is_last;
    }
    using Types = render::PprofHeader::Types;
    render::PprofHeader header{.types = span.count() == 0 && latest_.tracks_live() ? Types::kAll : Types::kAllocated,
                               .default_type = default_type,
                               .program = latest_.start.main,
                               .interval_bytes = latest_.start.interval_bytes};
    if (span.count() == 0) {
        // Not the window's end: Parca adds up the profiles of one time, and may ask for a window more than once.
        header.start_unix_ns = unix_ns(std::chrono::system_clock::now());
        std::string& bytes = snapshots[default_type];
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
