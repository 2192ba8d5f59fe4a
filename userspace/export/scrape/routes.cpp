#include "export/scrape/routes.h"

#include <algorithm>

#include "export/escaping.h"
#include "export/scrape/metrics.h"
#include "render/labels.h"
#include "util/error.h"
#include "util/json.h"
#include "util/numbers.h"
#include "util/units.h"

namespace heapsnoop::exporting {
namespace {

constexpr size_t kMaxWaiting = 128;
constexpr uint32_t kMaxSeconds = 300;
constexpr size_t kMaxJsonTextBytes = 4096;

constexpr std::string_view kIndex = R"(/healthz                      whether the daemon's loop runs, and it can record
/metrics                      for Prometheus
/jvms                         every JVM, and why any is not traced
/jvms/PID/debug/pprof/heap    a profile for pprof; also allocs and offheap, and ?seconds=N
/targets                      the profiles, for HTTP service discovery
/targets/all                  the same, of all peers
)";

http::Response plain(unsigned status, std::string_view text) {
    return {status, "text/plain; charset=utf-8", std::string(text)};
}

http::Response json_response(const std::function<void(JsonWriter&)>& write) {
    http::Response response{200, "application/json"};
    JsonWriter json([&](std::string_view piece) { response.body += piece; });
    write(json);
    response.body += '\n';
    return response;
}

void write_labels(JsonWriter& json, const Labels& labels) {
    for (const auto& [name, value] : label_pairs(labels)) json.member(name, value);
}

}  // namespace

Routes::Routes(http::Loop& loop, SharedState& shared, std::vector<const Pusher*> pushers)
    : loop_(loop), shared_(shared), pushers_(std::move(pushers)) {}

/// An equal share, unless earlier traces have filled more than theirs.
size_t Routes::size_limit_bytes(const ScrapedJvm& jvm) const {
    constexpr size_t kSharedBytes = 32 << 20, kLeastBytes = 256 << 10, kMostBytes = 8 << 20;
    size_t left_bytes = kSharedBytes;
    for (const auto& [id, other] : traces_) left_bytes -= &other == &jvm ? 0 : std::min(left_bytes, other.size_bytes());
    return std::clamp(std::min(left_bytes, kSharedBytes / traces_.size()), kLeastBytes, kMostBytes);
}

void Routes::update(WindowSummary summary) {
    const uint64_t id = summary.trace_id;
    const uint32_t pid = summary.labels.pid;
    const bool is_last = summary.is_last, is_off_heap = summary.is_off_heap();
    std::unique_lock lock(shared_.mutex);
    const bool is_wanted = shared_.stacks_wanted_until[id] > SharedState::Clock::now();
    if (is_last) shared_.stacks_wanted_until.erase(id);
    if (is_last || (is_wanted && summary.profile)) shared_.awaited_traces.erase(id);
    lock.unlock();

    const auto [trace, is_new] = traces_.try_emplace(id);
    if (is_new && !is_off_heap) newest_traces_[pid] = id;
    trace->second.update(std::move(summary), is_wanted, size_limit_bytes(trace->second));
    if (!is_last) return;
    traces_.erase(trace);
    std::erase_if(newest_traces_, [id](const auto& entry) { return entry.second == id; });
}

void Routes::handle(const http::Request& request, const http::Reply& reply) {
    const http::Target& target = request.target;
    const std::string_view path = target.path;
    if (path == "/") return reply(plain(200, kIndex));
    if (path == "/healthz") return reply(health());
    if (path == "/metrics") return reply(metrics());
    if (path == "/jvms") return reply(jvms());
    if (path == "/targets") return reply(targets(request.host));
    if (path == "/targets/all") return peers_.gather_targets(reply);

    constexpr std::string_view kJvms = "/jvms/", kPprof = "/debug/pprof/";
    const size_t at = path.find(kPprof);
    const bool has_pid = at != std::string_view::npos && at > kJvms.size() && path.starts_with(kJvms);
    if (at != 0 && !has_pid) return reply(plain(404, kIndex));
    const std::string pid =
        has_pid ? std::string(path.substr(kJvms.size(), at - kJvms.size())) : target.parameter("pid");
    profile(path.substr(at + kPprof.size()), pid, target, reply);
}

void Routes::profile(std::string_view name, std::string_view pid, const http::Target& target,
                     const http::Reply& reply) {
    if (name != "heap" && name != "allocs" && name != "offheap")
        return reply(plain(404, "The only profiles are heap, allocs and offheap.\n"));
    const auto found = newest_traces_.find(whole_number<uint32_t>(pid).value_or(0));
    if (found == newest_traces_.end()) return reply(plain(404, "No such JVM has ended a window; see /jvms.\n"));
    const uint64_t id = name == "offheap" ? off_heap_trace_id(found->second) : found->second;
    if (!traces_.contains(id)) return reply(plain(404, "Only this JVM's heap is sampled; set off_heap = true.\n"));
    ScrapedJvm& jvm = traces_.at(id);
    if (const std::string host = target.parameter("host"); !host.empty() && host != jvm.latest().labels.host) {
        return reply(plain(404, "That JVM is on another host; behind a Service, discover with /targets/all.\n"));
    }
    const std::string seconds = target.parameter("seconds");
    const std::chrono::seconds span(whole_number<uint32_t>(seconds).value_or(0));
    if (!seconds.empty() && (span.count() == 0 || span.count() > kMaxSeconds)) {
        return reply(plain(400, fmt::format("Give seconds as a whole number from 1 to {}.\n", kMaxSeconds)));
    }
    size_t waiting_count = 0;
    for (const auto& [id, trace] : traces_) waiting_count += trace.waiting_count();
    // Requests for a span can hold their places for minutes, and leave as many again for the others.
    if (waiting_count >= (span.count() != 0 ? kMaxWaiting : 2 * kMaxWaiting))
        return reply(plain(503, "Too many requests are waiting; try later.\n"));

    {
        const std::lock_guard lock(shared_.mutex);
        shared_.stacks_wanted_until[id] = SharedState::Clock::now() + SharedState::kOnDemandPeriod;
        if (!jvm.latest().profile) shared_.awaited_traces.insert(id);
    }
    jvm.ask({name == "allocs" ? "alloc_space" : "", span, reply});
    if (span.count() == 0) return;
    loop_.post_after(span, [this, id] {
        if (const auto trace = traces_.find(id); trace != traces_.end()) trace->second.answer_due();
    });
}

http::Response Routes::metrics() {
    DaemonMetrics figures{.started = started_};
    for (const auto& [pid, id] : newest_traces_) {
        figures.jvms.push_back(&traces_.at(id).latest());
        if (const auto other = traces_.find(off_heap_trace_id(id)); other != traces_.end())
            figures.off_heap.push_back(&other->second.latest());
    }
    for (const Pusher* pusher : pushers_) {
        if (pusher->is_on()) figures.pushes.push_back(pusher->counts());
    }
    {
        const std::lock_guard lock(shared_.mutex);
        shared_.metrics_wanted_until = SharedState::Clock::now() + SharedState::kOnDemandPeriod;
        figures.untraced = shared_.untraced;
        figures.storage = shared_.storage;
        figures.skipped_windows = shared_.skipped_windows;
        figures.heartbeat_age = SharedState::Clock::now() - shared_.heartbeat;
    }
    return {200, "text/plain; version=0.0.4; charset=utf-8", metrics_text(figures)};
}

http::Response Routes::health() const {
    const std::lock_guard lock(shared_.mutex);
    const auto age = SharedState::Clock::now() - shared_.heartbeat;
    if (age > kStalledAfter) {
        return plain(503,
                     fmt::format("The daemon's loop has been stalled for {}; restart it.\n", format_duration(age)));
    }
    // Not 503: a liveness probe would restart the daemon, which makes no room and interrupts the exports.
    const Storage& storage = shared_.storage;
    if (storage.unrecorded_jvms == 0 && !storage.is_disk_short) return plain(200, "ok\n");
    return plain(200,
                 fmt::format("degraded: the disk has {} free, and {} cannot be recorded; see the daemon's log.\n",
                             format_bytes(storage.disk_free_bytes), render::plural(storage.unrecorded_jvms, "JVM")));
}

http::Response Routes::jvms() const {
    const std::lock_guard lock(shared_.mutex);
    return json_response([&](JsonWriter& json) {
        json.object([&] {
            json.objects("traced", newest_traces_ | std::views::values, [&](uint64_t id) {
                const WindowSummary& jvm = traces_.at(id).latest();
                json.member("pid", jvm.labels.pid).member("main", jvm.start.main);
                json.object("labels", [&] { write_labels(json, jvm.labels); });
                json.member("traced_since_unix_ms", unix_ns(jvm.traced_since) / 1'000'000);
                json.member("profile", fmt::format("/jvms/{}/debug/pprof/heap", jvm.labels.pid));
            });
            json.objects("untraced", shared_.untraced, [&](const Untraced& jvm) {
                json.member("pid", jvm.pid).member("main", bounded_text(jvm.main, kMaxJsonTextBytes));
                json.member("kind", jvm.kind).member("reason", bounded_text(jvm.reason, kMaxJsonTextBytes));
            });
        });
    });
}

/// Parca chooses the path itself, whatever the target says, so the JVM goes into parameters. The host is one of them,
/// since an address that is balanced over several daemons could lead to another JVM with that pid.
http::Response Routes::targets(const std::string& host) const {
    if (!http::Address::parse(host, 80)) return plain(400, "Send a Host header with this server's address.\n");
    return json_response([&](JsonWriter& json) {
        json.array([&] {
            for (const auto& trace : newest_traces_) {
                json.object([&] {
                    json.array("targets", [&] { json.value(host); });
                    json.object("labels", [&] {
                        const Labels& labels = traces_.at(trace.second).latest().labels;
                        json.member("__param_host", labels.host).member("__param_pid", std::to_string(labels.pid));
                        write_labels(json, labels);
                    });
                });
            }
        });
    });
}

}  // namespace heapsnoop::exporting
