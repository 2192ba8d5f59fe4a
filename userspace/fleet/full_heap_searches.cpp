#include "fleet/full_heap_searches.h"

#include <re2/re2.h>

#include "recording/reader.h"
#include "render/labels.h"
#include "tracing/watched_samples.h"
#include "util/log.h"
#include "util/units.h"

namespace heapsnoop::fleet {
namespace {

retention::CopyLimits copy_limits(const Config& config) { return {config.why_max_pause, config.why_copy_dir}; }

std::vector<retention::SampledObject> samples_in(const std::string& recording) {
    tracing::WatchedSamples watched({});
    recording::replay(recording, watched);
    return watched.samples();
}

}  // namespace

void FullHeapSearches::check(const Config& config) try {
    if (config.why_at_percent != 0) tracing::require_copy_directory(copy_limits(config));
} catch (const Error& error) {
    throw Error("why_copy_dir: {}", error.what());
}

void FullHeapSearches::service(std::list<TracedJvm>& traced, const Config& config) {
    if (running_) {
        const auto jvm = std::ranges::find(traced, latest_pid_, [](const TracedJvm& one) { return one.process().pid; });
        if (jvm == traced.end()) return abandon();
        if (running_->is_done()) keep_result(*jvm);
    }
    if (running_ || config.why_at_percent == 0) return;
    std::erase_if(searched_, [](const auto& entry) { return is_readable(entry.second.pidfd.get()); });
    for (TracedJvm& jvm : traced) {
        if (running_ || searched_.contains(jvm.process().pid)) continue;
        if (!jvm.has_file() || !jvm.session().is_sampling()) continue;
        const uint64_t max_bytes = jvm.segment().profile().history().start.heap_max_bytes;
        const uint64_t left_bytes = jvm.session().heap_after_collection_bytes();
        if (max_bytes == 0 || left_bytes <= max_bytes / 100 * config.why_at_percent) continue;
        log_line("searching the heap of process {}, in which a collection has left {} of {}", jvm.process().pid,
                 format_bytes(left_bytes), format_bytes(max_bytes));
        start(jvm, config);
    }
}

void FullHeapSearches::start(TracedJvm& jvm, const Config& config) try {
    latest_pid_ = jvm.process().pid;
    searched_[latest_pid_] = {target::open_pidfd(latest_pid_)};
    jvm.segment().flush();
    running_.emplace(jvm.jvm(), jvm.session().now_ns(), copy_limits(config),
                     [&] { return samples_in(jvm.segment().path()); });
    jvm.session().set_held(true);
} catch (const Error& error) {
    fail(error.what());
}

void FullHeapSearches::keep_result(TracedJvm& jvm) {
    try {
        const events::Retention result = running_->result();
        jvm.session().add(result);
        if (!jvm.has_file()) throw Error("its file cannot be written; make room on the disk");
        log_line("paused process {} for {}, and kept what retains its heap in {}", latest_pid_,
                 render::time_label(result.pauses.total_ns), jvm.segment().path());
    } catch (const Error& error) {
        fail(error.what());
    }
    running_.reset();
    jvm.session().set_held(false);
}

void FullHeapSearches::fail(std::string cause) {
    RE2::GlobalReplace(&cause, "--(max|copy)-(pause|dir)", R"(why_\1_\2)");
    log_line("no search of process {}: {}", latest_pid_, cause);
    searched_[latest_pid_].has_failed = true;
}

void FullHeapSearches::abandon() {
    if (!running_) return;
    running_.reset();
    fail("its tracing ended first");
}

void FullHeapSearches::forget_failures() {
    std::erase_if(searched_, [](const auto& entry) { return entry.second.has_failed; });
}

}  // namespace heapsnoop::fleet
