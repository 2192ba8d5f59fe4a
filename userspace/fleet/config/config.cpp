#include "fleet/config/config.h"

#include <algorithm>

#include "bpf/protocol.h"
#include "export/validate_config.h"
#include "fleet/config/config_file.h"
#include "fleet/config/rules.h"
#include "fleet/discovery/labelling.h"
#include "util/error.h"

namespace heapsnoop::fleet {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kKiB = 1 << 10, kGiB = 1 << 30, kTiB = kKiB * kGiB;
constexpr const char* kEmptyDirectory = "the path is empty; give a directory";

ServiceRule read_service(ConfigTable& table) {
    ServiceRule rule;
    table.text("name", rule.name);
    table.text("match", rule.match);
    table.refuse_unknown_keys();
    if (rule.name.empty() || rule.name.size() > kMaxLabelBytes) {
        table.fail("name", fmt::format("it is missing or too long; give a name of 1 to {} bytes", kMaxLabelBytes));
    }
    try {
        check_pattern(rule.match);
    } catch (const UsageError& error) {
        table.fail("match", error.what());
    }
    return rule;
}

exporting::ReceiverConfig read_receiver(ConfigTable& table) {
    exporting::ReceiverConfig receiver;
    table.text("url", receiver.url);
    table.text("ca_file", receiver.ca_file);
    table.text("cert_file", receiver.cert_file);
    table.text("key_file", receiver.key_file);
    table.text("proxy", receiver.proxy);
    table.text("proxy_user", receiver.proxy_user);
    table.text("proxy_password_file", receiver.proxy_password.file);
    table.text("proxy_password_env", receiver.proxy_password.variable);
    table.text("token_file", receiver.token.file);
    table.text("token_env", receiver.token.variable);
    table.text("user", receiver.user);
    table.text("password_file", receiver.password.file);
    table.text("password_env", receiver.password.variable);
    table.text("tenant", receiver.tenant);
    table.duration("timeout", receiver.timeout, 100ms, 10min);
    table.size("queue_size", receiver.queue_bytes, kKiB, kGiB);
    table.duration("queue_age", receiver.queue_age, 1s, 24h);
    table.table("headers", [&](ConfigTable& headers) {
        for (const auto& name : headers.keys()) headers.text(name, receiver.headers[name]);
    });
    table.refuse_unknown_keys();
    if (const auto mistake = exporting::validate_receiver(receiver)) table.fail(mistake->key, mistake->problem);
    return receiver;
}

void read_config(ConfigTable& table, Config& config) {
    table.text("dir", config.dir);
    table.size("quota", config.quota_bytes, 16 * kKiB, 100 * kTiB);
    table.duration("rotate_every", config.rotate_every, 100ms, 24h);
    table.size("rotate_size", config.rotate_bytes, kKiB, kGiB);
    table.duration("window", config.window, 100ms, 1h);
    table.duration("min_age", config.min_age, 0s, 24h);
    table.size("interval", config.interval_bytes, kKiB, kGiB);
    table.count("samples_per_second", config.samples_per_second, 1, 100'000);
    // Whoever sets only a rate means it as the limit.
    if (std::ranges::count(table.keys(), "samples_per_second") != 0) config.cpu_percent = 0;
    table.number("cpu_percent", config.cpu_percent, 0, 100);
    table.count("max_watched", config.max_watched, 128, HS_MAX_WATCHED);
    table.size("table_memory", config.table_bytes, kKiB * kKiB, kTiB);
    table.flag("off_heap", config.off_heap);
    table.flag("beside_other_profilers", config.beside_other_profilers);
    table.texts("include", config.include, check_pattern);
    table.texts("exclude", config.exclude, check_pattern);
    table.count("why_at_percent", config.why_at_percent, 0, 99);
    table.duration("why_max_pause", config.why_max_pause, 1ms, 1h);
    table.text("why_copy_dir", config.why_copy_dir);
    table.text("listen", config.exports.listen);
    table.count("top_sites", config.exports.top_sites, 0, exporting::ExportConfig::kMaxTopSites);
    table.text("peers", config.exports.peers);
    table.tables("service", [&](ConfigTable& rule) { config.services.push_back(read_service(rule)); });
    table.table("pyroscope", [&](ConfigTable& receiver) { config.exports.pyroscope = read_receiver(receiver); });
    table.table("otlp", [&](ConfigTable& receiver) { config.exports.otlp = read_receiver(receiver); });
    if (config.dir.empty()) table.fail("dir", kEmptyDirectory);
    if (const auto mistake = exporting::validate_listen(config.exports.listen)) table.fail("listen", mistake->problem);
    if (const auto mistake = exporting::validate_peers(config.exports.peers)) table.fail("peers", mistake->problem);
}

}  // namespace

Config load_config(const std::optional<std::string>& path) {
    Config config;
    if (path) ConfigTable::read_file(*path, [&](ConfigTable& table) { read_config(table, config); });
    return config;
}

void validate(const Config& config) {
    if (config.dir.empty()) throw UsageError("--dir: {}", kEmptyDirectory);
    if (const auto mistake = exporting::validate_listen(config.exports.listen)) {
        throw UsageError("--listen: {}", mistake->problem);
    }
    try {
        for (const auto& pattern : config.include) check_pattern(pattern);
    } catch (const UsageError& error) {
        throw UsageError("--match: {}", error.what());
    }
}

}  // namespace heapsnoop::fleet
