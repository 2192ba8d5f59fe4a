#include "fleet/store/store_entry.h"

#include <dirent.h>
#include <fcntl.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "target/process/kernel_text.h"
#include "util/error.h"
#include "util/fd.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heapsnoop::fleet {
namespace {

using nlohmann::json;
using std::chrono::nanoseconds;
using Time = std::chrono::system_clock::time_point;

int64_t epoch_ns(Time time) { return nanoseconds(time.time_since_epoch()).count(); }
Time time_of(const timespec& time) { return Time(std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec)); }

std::string line_of(const json& object) { return object.dump(-1, ' ', false, json::error_handler_t::replace) + '\n'; }

bool is_locked(int fd) {
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void parse_info(std::string_view text, StoreEntry& entry) {
    const auto lines = target::split(text, "\n");
    try {
        if (lines.empty()) return;
        const json start = json::parse(lines[0]);
        entry.labels = {start.at("service"), start.at("host"),      start.at("container"),
                        start.at("pod"),     start.at("namespace"), start.at("pid")};
        entry.start = Time(nanoseconds(start.at("start_unix_ns")));
        if (lines.size() < 2) return;
        const json end = json::parse(lines[1]);
        entry.end = Time(nanoseconds(end.at("end_unix_ns")));
        if (end.contains("ending")) entry.ending = events::End{.ending = end.at("ending"), .code = end.at("code")};
    } catch (const json::exception&) {
        // A power cut or a full disk tore the line. The file's name and times stand in for it.
    }
}

/// What the name of an info file tells. Capturing the parts would take RE2 a fifth of a listing's time.
std::optional<StoreEntry> entry_named(std::string_view file_name) {
    static const RE2 info_name(std::string(R"([\w.-]+-\d{8}T\d{6}\.\d{3}Z-\d+\)") + kInfoSuffix);
    if (!file_name.ends_with(kInfoSuffix) || !RE2::FullMatch(file_name, info_name)) return std::nullopt;
    const std::string_view name = file_name.substr(0, file_name.rfind('.'));
    const size_t dash = name.rfind('-');
    const auto pid = whole_number<uint32_t>(name.substr(dash + 1));
    if (!pid) return std::nullopt;
    return StoreEntry{std::string(name),
                      {.service = std::string(name.substr(0, name.rfind('-', dash - 1))), .pid = *pid}};
}

/// Fills in an entry that has what its name tells. False if it is not a pair of files.
bool read_entry(const std::string& dir, int directory, StoreEntry& entry) {
    const std::string name = entry.name + kInfoSuffix;
    const Fd info(openat(directory, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (!info && errno == EACCES) throw Error("cannot read {}/{}: permission denied; run it with sudo", dir, name);
    struct stat status {};
    if (fstat(info.get(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
    entry.start = entry.end = time_of(status.st_mtim);
    entry.is_open = is_locked(info.get());  // before the reading, so that a file that ends now does not look cut
    if (fstatat(directory, (entry.name + kRecordingSuffix).c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
        if (!S_ISREG(status.st_mode)) return false;
        entry.bytes = status.st_size;
        entry.end = time_of(status.st_mtim);
    }
    char text[16384];
    parse_info({text, static_cast<size_t>(std::max<ssize_t>(read(info.get(), text, sizeof text), 0))}, entry);
    entry.end = std::max(entry.start, entry.end);
    return true;
}

}  // namespace

std::vector<StoreEntry> list_store(const std::string& dir) {
    const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(dir.c_str()), closedir);
    if (!directory) {
        throw Error("cannot read {}: {}; {}", dir, errno_text(),
                    errno == EACCES ? "run it with sudo" : "give --dir the directory of `heapsnoop daemon`");
    }
    std::vector<StoreEntry> entries;
    while (const dirent* file = readdir(directory.get())) {
        auto entry = entry_named(file->d_name);
        if (entry && read_entry(dir, dirfd(directory.get()), *entry)) entries.push_back(std::move(*entry));
    }
    std::ranges::sort(entries, {}, [](const StoreEntry& entry) { return std::tie(entry.start, entry.name); });
    return entries;
}

std::string entry_name(const exporting::Labels& labels, Time start) {
    constexpr size_t kMaxServiceBytes = 64;
    std::string service = valid_utf8(labels.service);
    RE2::GlobalReplace(&service, R"([^\w.-]+)", "_");
    service.erase(0, service.size() - std::min(service.size(), kMaxServiceBytes));  // the end of a class tells more
    service.erase(0, service.find_first_not_of(".-"));
    const time_t seconds = std::chrono::system_clock::to_time_t(start);
    tm parts{};
    char stamp[32];
    std::strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%S", gmtime_r(&seconds, &parts));
    return fmt::format("{}-{}.{:03}Z-{}", service.empty() ? "_" : service, stamp, epoch_ns(start) / 1'000'000 % 1000,
                       labels.pid);
}

std::string start_line(const StoreEntry& entry) {
    const exporting::Labels& labels = entry.labels;
    return line_of({{"service", labels.service},
                    {"host", labels.host},
                    {"container", labels.container},
                    {"pod", labels.pod},
                    {"namespace", labels.pod_namespace},
                    {"pid", labels.pid},
                    {"start_unix_ns", epoch_ns(entry.start)}});
}

std::string end_line(const StoreEntry& entry) {
    json end{{"end_unix_ns", epoch_ns(entry.end)}};
    if (entry.ending) {
        end["ending"] = entry.ending->ending;
        end["code"] = entry.ending->code;
    }
    return line_of(end);
}

bool try_lock(int fd) {
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

}  // namespace heapsnoop::fleet
