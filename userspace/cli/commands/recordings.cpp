#include <algorithm>
#include <array>
#include <memory>

#include "cli/commands.h"
#include "fleet/config/config.h"
#include "fleet/store/store_entry.h"
#include "render/notes/ending.h"
#include "util/json.h"
#include "util/output/output_file.h"
#include "util/terminal/tabulate.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::cli {
namespace {

using fleet::StoreEntry;

enum class ListFormat : uint8_t { kText, kJson };
constexpr auto kListFormats =
    std::to_array<std::pair<const char*, ListFormat>>({{"text", ListFormat::kText}, {"json", ListFormat::kJson}});

struct Options {
    std::string dir = fleet::Config().dir;
    std::optional<std::string> service;
    ListFormat format = ListFormat::kText;
};

std::string_view ending_word(const StoreEntry& entry) {
    if (!entry.ending) return entry.is_open ? "recording" : render::kCutShortWord;
    return render::ending_word(entry.ending->ending);
}

/// The exit status or the signal.
std::optional<uint32_t> ending_code(const StoreEntry& entry) {
    using enum events::Ending;
    if (!entry.ending || (entry.ending->ending != kExited && entry.ending->ending != kSignalled)) return std::nullopt;
    return entry.ending->code;
}

std::string utc(std::chrono::system_clock::time_point time) {
    const time_t seconds = std::chrono::system_clock::to_time_t(time);
    tm parts{};
    char text[32];
    return {text, std::strftime(text, sizeof text, "%FT%TZ", gmtime_r(&seconds, &parts))};
}

std::string path_of(const StoreEntry& entry, const std::string& dir) {
    return dir + (dir.ends_with('/') ? "" : "/") + entry.name + fleet::kRecordingSuffix;
}

std::string as_json(const std::vector<StoreEntry>& entries, const std::string& dir) {
    const auto entry_json = [&](const StoreEntry& entry) {
        return [&](JsonWriter& json) {
            const auto& labels = entry.labels;
            json.member("path", printable(path_of(entry, dir))).member("service", printable(labels.service));
            json.member("host", printable(labels.host)).member("container", printable(labels.container));
            json.member("container_name", printable(labels.container_name));
            json.member("pod", printable(labels.pod)).member("namespace", printable(labels.pod_namespace));
            json.member("pid", labels.pid).member("start", utc(entry.start)).member("end", utc(entry.end));
            json.member("bytes", entry.bytes).member("ending", ending_word(entry)).member("code", ending_code(entry));
        };
    };
    return encode_json(std::views::transform(entries, entry_json)).text + '\n';
}

std::string place_of(const exporting::Labels& labels) {
    if (!labels.pod.empty()) return labels.pod_namespace + (labels.pod_namespace.empty() ? "" : "/") + labels.pod;
    return labels.container.empty() ? "-" : labels.container.substr(0, 12);
}

std::string as_text(const std::vector<StoreEntry>& entries, const std::string& dir) {
    std::vector<std::vector<std::string>> rows{
        {"SERVICE", "POD OR CONTAINER", "PID", "START", "LENGTH", "SIZE", "ENDING", "FILE"}};
    for (const auto& entry : entries) {
        const auto code = ending_code(entry);
        rows.push_back({entry.labels.service, place_of(entry.labels), std::to_string(entry.labels.pid),
                        utc(entry.start), format_duration(entry.end - entry.start), format_bytes(entry.bytes),
                        std::string(ending_word(entry)) + (code ? fmt::format(" {}", *code) : ""),
                        path_of(entry, dir)});
    }
    return tabulate(std::move(rows));
}

int run_recordings(const Options& options) {
    auto entries = fleet::list_store(options.dir);
    std::erase_if(entries, [](const StoreEntry& entry) { return entry.bytes == 0; });
    const bool has_any = !entries.empty();
    std::erase_if(entries, [&](const StoreEntry& entry) {
        return options.service && entry.labels.service.find(*options.service) == std::string::npos;
    });
    std::ranges::stable_sort(entries, {}, [](const StoreEntry& entry) { return std::tie(entry.labels.service); });
    OutputFile::standard_output().write(
        (options.format == ListFormat::kJson ? as_json : as_text)(entries, options.dir));
    if (entries.empty()) {
        fmt::print(stderr, "{} holds no recording {}\n", printable(options.dir),
                   has_any ? "of that service; leave out --service to see the others" : "of `heapsnoop daemon`");
    }
    return 0;
}

}  // namespace

void add_recordings(Command& root) {
    const auto options = std::make_shared<Options>();
    Command command = root.subcommand("recordings", "List what the daemon has kept, by service, time and ending",
                                      "sudo heapsnoop recordings\n"
                                      "sudo heapsnoop recordings --service shop --format json");
    command.option(
        "--dir", "DIR", [options](const std::string& text) { options->dir = text; },
        fmt::format("The daemon's directory (default: {})", options->dir));
    command.option(
        "--service", "NAME", [options](const std::string& text) { options->service = text; },
        "Only the services with this in their name");
    command.choice("--format", kListFormats, options->format, "The output's format (default: text)");
    command.action([options] { return run_recordings(*options); });
}

}  // namespace heapsnoop::cli
