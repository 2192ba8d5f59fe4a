#include "export/exporters.h"

#include <atomic>
#include <future>
#include <utility>

#include "export/scrape/routes.h"
#include "export/validate_config.h"
#include "util/error.h"
#include "util/log.h"

namespace heapsnoop::exporting {
namespace {

/// Profiles that wait for the loop's thread. Beyond it, a window's allocations are left for the next window.
constexpr size_t kMaxBacklog = 128;

/// Pyroscope refuses a profile that began an hour ago. This leaves room for the default queue_age.
constexpr std::chrono::minutes kMaxPushedWindow{20};

void throw_if(const std::optional<SettingError>& error, std::string_view table) {
    if (error) throw Error("{}{}: {}", table, error->key, error->problem);
}

}  // namespace

struct Exporters::Parts {
    ~Parts() { loop.stop(); }

    std::shared_ptr<Pusher::Destination> destination(const Protocol& protocol,
                                                     const std::optional<ReceiverConfig>& receiver) {
        if (!receiver) return nullptr;
        throw_if(validate_receiver(*receiver), fmt::format("{}.", protocol.name));
        return std::make_shared<Pusher::Destination>(loop, protocol, *receiver);
    }

    Summarizer::Needs needs_of(const Window& window) {
        const std::lock_guard lock(shared.mutex);
        const auto now = SharedState::Clock::now();
        const auto wanted = shared.stacks_wanted_until.find(window.trace_id);
        const bool is_scraped = wanted != shared.stacks_wanted_until.end() && wanted->second > now;
        Summarizer::Needs needs{is_scraped || config.pyroscope || config.otlp, config.top_sites,
                                shared.metrics_wanted_until > now && !window.is_last};
        if (needs.profile && backlog >= kMaxBacklog) {
            needs.profile = false;
            ++shared.skipped_windows;
        }
        return needs;
    }

    void note_idle() {
        if (flushed && pyroscope.is_idle() && otlp.is_idle()) std::exchange(flushed, nullptr)->set_value();
    }

    http::Loop loop{[](const char* what) { log_line("cannot export: {}", what); }};
    SharedState shared;
    std::atomic<size_t> backlog = 0;

    // Of the daemon's thread.
    ExportConfig config{.listen = ""};
    std::string address;
    std::map<uint64_t, Summarizer> summarizers;

    // Of the loop's thread.
    Pusher pyroscope{loop, kPyroscope, [this] { note_idle(); }};
    Pusher otlp{loop, kOtlp, [this] { note_idle(); }};
    Routes routes{loop, shared, {&pyroscope, &otlp}};
    std::shared_ptr<http::Server> server;
    std::shared_ptr<std::promise<void>> flushed;
};

Exporters::Exporters(const ExportConfig& config) : parts_(std::make_unique<Parts>()) { reconfigure(config); }

Exporters::~Exporters() = default;

void Exporters::reconfigure(const ExportConfig& config) {
    Parts& parts = *parts_;
    throw_if(validate_listen(config.listen), "");
    throw_if(validate_peers(config.peers), "");
    auto pyroscope = parts.destination(kPyroscope, config.pyroscope);
    auto otlp = parts.destination(kOtlp, config.otlp);
    if (config.listen != parts.config.listen) {
        std::shared_ptr<http::Server> server;
        if (const auto address = http::Address::parse(config.listen)) {
            server = std::make_shared<http::Server>(parts.loop, *address, [&parts](auto& request, const auto& reply) {
                parts.routes.handle(request, reply);
            });
        }
        parts.address = server ? server->address().text() : "";
        parts.loop.post([&parts, server = std::move(server)] { parts.server = server; });
    }
    parts.config = config;
    parts.loop.post(
        [&parts, pyroscope = std::move(pyroscope), otlp = std::move(otlp), peers = http::Address::parse(config.peers)] {
            parts.routes.set_peers(peers);
            parts.pyroscope.set_destination(pyroscope);
            parts.otlp.set_destination(otlp);
        });
}

void Exporters::publish(const Window& window) {
    publish_one_memory(window);
    if (window.off_heap_profile == nullptr) return;
    publish_one_memory({off_heap_trace_id(window.trace_id), window.labels, *window.off_heap_profile, window.segment,
                        window.traced_since, window.start, window.end, window.reading_time, window.is_last});
}

void Exporters::publish_one_memory(const Window& window) {
    Parts& parts = *parts_;
    auto summary =
        std::make_shared<WindowSummary>(parts.summarizers[window.trace_id].summarize(window, parts.needs_of(window)));
    if (window.is_last) parts.summarizers.erase(window.trace_id);
    if (summary->profile) ++parts.backlog;
    parts.loop.post([&parts, summary = std::move(summary)] {
        if (summary->profile) --parts.backlog;
        parts.pyroscope.push(*summary);
        parts.otlp.push(*summary);
        parts.routes.update(std::move(*summary));
    });
}

bool Exporters::wants_window(uint64_t trace_id, std::chrono::nanoseconds age) const {
    if (age >= kMaxPushedWindow && (parts_->config.pyroscope || parts_->config.otlp)) return true;
    const std::lock_guard lock(parts_->shared.mutex);
    const auto& awaited = parts_->shared.awaited_traces;
    return awaited.contains(trace_id) || awaited.contains(off_heap_trace_id(trace_id));
}

void Exporters::set_untraced(std::vector<Untraced> untraced) {
    const std::lock_guard lock(parts_->shared.mutex);
    parts_->shared.untraced = std::move(untraced);
    parts_->shared.heartbeat = SharedState::Clock::now();
}

void Exporters::set_storage(const Storage& storage) {
    const std::lock_guard lock(parts_->shared.mutex);
    parts_->shared.storage = storage;
}

void Exporters::flush(std::chrono::steady_clock::time_point deadline) {
    const auto flushed = std::make_shared<std::promise<void>>();
    const std::future<void> done = flushed->get_future();
    parts_->loop.post([&parts = *parts_, flushed] {
        parts.flushed = flushed;
        parts.pyroscope.skip_backoff();
        parts.otlp.skip_backoff();
    });
    done.wait_until(deadline);
}

std::string Exporters::address() const { return parts_->address; }

}  // namespace heapsnoop::exporting
