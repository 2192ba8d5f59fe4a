#include "fleet/store/store_entry.h"

#include <dirent.h>
#include <fcntl.h>
#include <rapidjson/document.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>

#include "target/process/kernel_text.h"
#include "util/error.h"
#include "util/fd.h"
#include "util/json.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heapsnoop::fleet {
namespace {

using std::chrono::nanoseconds;
using Time = std::chrono::system_clock::time_point;

int64_t epoch_ns(Time time) { return nanoseconds(time.time_since_epoch()).count(); }
Time time_of(const timespec& time) { return Time(std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec)); }

bool is_locked(int fd) {
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/// A line of an info file. Its readers throw Error unless it is an object with such a member.
class InfoLine {
public:
    explicit InfoLine(std::string_view line) {
        // Iteratively, so that deep nesting cannot overflow the stack.
        json_.Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseValidateEncodingFlag>(line.data(), line.size());
    }

    bool has(const char* name) const { return json_.IsObject() && json_.HasMember(name); }

    std::string text(const char* name) const {
        if (!has(name) || !json_[name].IsString()) throw Error("{} is no text", name);
        const std::string_view value(json_[name].GetString(), json_[name].GetStringLength());
        std::string valid = valid_utf8(value);
        if (valid != value) throw Error("{} has half of a surrogate pair", name);
        return valid;
    }

    template <typename Integer>
    Integer number(const char* name) const {
        if (!has(name) || !json_[name].IsInt64()) throw Error("{} is no whole number", name);
        return static_cast<Integer>(json_[name].GetInt64());
    }

    Time time(const char* name) const { return Time(nanoseconds(number<int64_t>(name))); }

private:
    rapidjson::Document json_;
};

void parse_info(std::string_view text, StoreEntry& entry) try {
    const auto lines = target::split(text, "\n");
    if (lines.empty()) return;
    const InfoLine start(lines[0]);
    entry.labels = {start.text("service"), start.text("host"),      start.text("container"),
                    start.text("pod"),     start.text("namespace"), start.number<uint32_t>("pid")};
    if (start.has("container_name")) entry.labels.container_name = start.text("container_name");
    entry.start = start.time("start_unix_ns");
    if (lines.size() < 2) return;
    const InfoLine end(lines[1]);
    entry.end = end.time("end_unix_ns");
    if (!end.has("ending")) return;
    entry.ending = events::End{.ending = end.number<events::Ending>("ending"), .code = end.number<uint32_t>("code")};
} catch (const Error&) {
    // A power cut or a full disk tore the line. The file's name and times stand in for it.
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
    const auto members = [&](JsonWriter& json) {
        json.member("container", labels.container).member("host", labels.host);
        json.member("namespace", labels.pod_namespace).member("pid", labels.pid).member("pod", labels.pod);
        json.member("service", labels.service).member("start_unix_ns", epoch_ns(entry.start));
        if (!labels.container_name.empty()) json.member("container_name", labels.container_name);
    };
    return encode_json(members).text + '\n';
}

std::string end_line(const StoreEntry& entry) {
    const auto members = [&](JsonWriter& json) {
        if (entry.ending) json.member("code", entry.ending->code);
        json.member("end_unix_ns", epoch_ns(entry.end));
        if (entry.ending) json.member("ending", static_cast<int>(entry.ending->ending));
    };
    return encode_json(members).text + '\n';
}

bool try_lock(int fd) {
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

}  // namespace heapsnoop::fleet
