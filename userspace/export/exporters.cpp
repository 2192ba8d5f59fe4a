#include "export/exporters.h"

#include <atomic>
#include <future>
#include <utility>

#include "export/scrape/routes.h"
#include "util/error.h"
#include "util/log.h"

namespace heapsnoop::fleet {
namespace {

/// Excerpts that wait for the loop's thread. Beyond it, a window's allocations are left for the next window.
constexpr size_t kMaxBacklog = 128;

void throw_if(const std::optional<SettingMistake>& mistake, std::string_view table) {
    if (mistake) throw Error("{}{}: {}", table, mistake->key, mistake->problem);
}

}  // namespace

struct Exporters::Parts {
    ~Parts() { loop.stop(); }

    std::shared_ptr<Pusher::Destination> destination(const Protocol& protocol,
                                                     const std::optional<ReceiverConfig>& receiver) {
        if (!receiver) return nullptr;
        throw_if(find_mistake(*receiver), fmt::format("{}.", protocol.name));
        return std::make_shared<Pusher::Destination>(loop, protocol, *receiver);
    }

    Digester::Needs needs_of(const Window& window) {
        const std::lock_guard lock(notices.mutex);
        const auto now = Notices::Clock::now();
        const auto wanted = notices.stacks_wanted_until.find(window.trace_id);
        const bool is_scraped = wanted != notices.stacks_wanted_until.end() && wanted->second > now;
        Digester::Needs needs{is_scraped || config.pyroscope || config.otlp, config.top_sites,
                              notices.metrics_wanted_until > now && !window.is_last};
        if (needs.excerpt && backlog >= kMaxBacklog) {
            needs.excerpt = false;
            ++notices.skipped_windows;
        }
        return needs;
    }

    void note_idle() {
        if (flushed && pyroscope.is_idle() && otlp.is_idle()) std::exchange(flushed, nullptr)->set_value();
    }

    http::Loop loop{[](const char* what) { log_line("cannot export: {}", what); }};
    Notices notices;
    std::atomic<size_t> backlog = 0;

    // Of the daemon's thread.
    ExportConfig config{.listen = ""};
    std::string address;
    std::map<uint64_t, Digester> digesters;

    // Of the loop's thread.
    Pusher pyroscope{loop, kPyroscope, [this] { note_idle(); }};
    Pusher otlp{loop, kOtlp, [this] { note_idle(); }};
    Routes routes{loop, notices, {&pyroscope, &otlp}};
    std::shared_ptr<http::Server> server;
    std::shared_ptr<std::promise<void>> flushed;
};

Exporters::Exporters(const ExportConfig& config) : parts_(std::make_unique<Parts>()) { reconfigure(config); }

Exporters::~Exporters() = default;

void Exporters::reconfigure(const ExportConfig& config) {
    Parts& parts = *parts_;
    throw_if(find_listen_mistake(config.listen), "");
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
    parts.loop.post([&parts, pyroscope = std::move(pyroscope), otlp = std::move(otlp)] {
        parts.pyroscope.aim(pyroscope);
        parts.otlp.aim(otlp);
    });
}

void Exporters::publish(const Window& window) {
    Parts& parts = *parts_;
    auto digest = std::make_shared<Digest>(parts.digesters[window.trace_id].digest(window, parts.needs_of(window)));
    if (window.is_last) parts.digesters.erase(window.trace_id);
    if (digest->excerpt) ++parts.backlog;
    parts.loop.post([&parts, digest = std::move(digest)] {
        if (digest->excerpt) --parts.backlog;
        parts.pyroscope.push(*digest);
        parts.otlp.push(*digest);
        parts.routes.update(std::move(*digest));
    });
}

void Exporters::set_untraced(std::vector<Untraced> untraced) {
    const std::lock_guard lock(parts_->notices.mutex);
    parts_->notices.untraced = std::move(untraced);
    parts_->notices.heartbeat = Notices::Clock::now();
}

void Exporters::set_storage(const Storage& storage) {
    const std::lock_guard lock(parts_->notices.mutex);
    parts_->notices.storage = storage;
}

void Exporters::flush(std::chrono::steady_clock::time_point deadline) {
    const auto flushed = std::make_shared<std::promise<void>>();
    const std::future<void> done = flushed->get_future();
    parts_->loop.post([&parts = *parts_, flushed] {
        parts.flushed = flushed;
        parts.pyroscope.hurry();
        parts.otlp.hurry();
    });
    done.wait_until(deadline);
}

std::string Exporters::address() const { return parts_->address; }

}  // namespace heapsnoop::fleet
