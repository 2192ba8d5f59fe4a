#include "target/launch/snapshots.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <deque>
#include <filesystem>
#include <set>

#include "target/attach/helper.h"
#include "target/process/kernel_text.h"
#include "util/output/invoking_user.h"

namespace heapsnoop::target {
namespace {

namespace fs = std::filesystem;

/// A training run for an AOT cache (-XX:AOTMode=record, -XX:AOTCacheOutput) takes agents.
constexpr std::array<std::string_view, 8> kOptions = {"-XX:ArchiveClassesAtExit=",    "-XX:+AutoCreateSharedArchive",
                                                      "-XX:+RecordDynamicDumpInfo",   "-XX:+DumpSharedSpaces",
                                                      "-XX:+DynamicDumpSharedSpaces", "-Xshare:dump",
                                                      "-XX:AOTMode=create",           "-XX:CRaCCheckpointTo="};

constexpr size_t kMaxFiles = 256, kMaxLookUps = 20'000;
constexpr off_t kMaxFileBytes = 1 << 20;

std::optional<std::string> option_in(std::string_view text) {
    for (const std::string_view option : kOptions) {
        // A file that -XX:Flags names has them without the prefix.
        if (text.find(option.substr(option.starts_with("-XX:") ? 4 : 0)) == std::string_view::npos) continue;
        return std::string(option.substr(0, option.size() - (option.ends_with('=') ? 1 : 0)));
    }
    return std::nullopt;
}

/// The part of "$APP_HOME/conf/jvm.options" that can be looked for beside the script.
std::string_view without_variable(std::string_view word) {
    const size_t slash = word.find('/', word.rfind('$') == std::string_view::npos ? 0 : word.rfind('$'));
    const bool is_rooted = word.starts_with('/') || word.find('$') != std::string_view::npos;
    return is_rooted && slash != std::string_view::npos ? word.substr(slash + 1) : word;
}

class Search {
public:
    /// With `is_script` any word may name a file of options or another script; otherwise only the JVM's own ways do.
    void scan(std::string_view text, const std::string& place, const fs::path& directory, bool is_script) {
        if (found_) return;
        if (auto name = option_in(text)) found_ = {std::move(*name), place};
        for (std::string_view word : split(text, " \t\r\n\"'`;|&<>(),")) {
            const bool names_options = word.starts_with('@') || word.find("=@") != std::string_view::npos ||
                                       word.starts_with("-XX:VMOptionsFile=") || word.starts_with("-XX:Flags=");
            if (!names_options && !is_script) continue;
            word.remove_prefix(word.rfind('=') + 1);
            if (word.starts_with('@')) word.remove_prefix(1);
            add_file(word, is_script);
            if (directory.empty()) continue;
            add_file(directory / without_variable(word), is_script);
            add_file(directory.parent_path() / without_variable(word), is_script);
        }
    }

    void add_file(const fs::path& path, bool is_script) {
        struct stat about {};
        if (seen_.size() == kMaxFiles || look_ups_++ >= kMaxLookUps || stat(path.c_str(), &about) != 0) return;
        // The kernel's files have no size, and reading some of them has effects.
        if (!S_ISREG(about.st_mode) || about.st_size == 0 || about.st_size > kMaxFileBytes) return;
        if (seen_.emplace(about.st_dev, about.st_ino).second) files_.emplace_back(path, is_script);
    }

    std::optional<SnapshotOption> finish() {
        for (; !found_ && !files_.empty(); files_.pop_front()) {
            const auto [path, is_script] = files_.front();
            const std::string text = read_kernel_file(AT_FDCWD, path.c_str()).value_or("");
            std::error_code ignored;
            const fs::path directory = fs::canonical(path, ignored).parent_path();
            // A script can have a jar appended.
            for (const auto line : split(std::string_view(text).substr(0, text.find('\0')), "\n")) {
                const size_t first = line.find_first_not_of(" \t");
                if (first != std::string_view::npos && line[first] != '#') scan(line, path, directory, is_script);
            }
        }
        return found_;
    }

private:
    std::optional<SnapshotOption> found_;
    std::deque<std::pair<fs::path, bool>> files_;
    std::set<std::pair<dev_t, ino_t>> seen_;
    size_t look_ups_ = 0;
};

fs::path program_file(const std::string& name) {
    const char* const path = std::getenv("PATH");
    if (name.find('/') != std::string::npos || path == nullptr) return name;
    for (const auto directory : split(path, ":")) {
        if (fs::path file = fs::path(directory) / name; access(file.c_str(), X_OK) == 0) return file;
    }
    return name;
}

}  // namespace

std::optional<SnapshotOption> find_snapshot_option(const std::vector<std::string>& argv) {
    const AsInvokingUser as_user;
    const bool is_script = base_name(argv.front()) != "java";
    Search search;
    search.add_file(program_file(argv.front()), true);
    for (const std::string& word : argv) {
        search.scan(word, "the command", {}, is_script);
        if (word.starts_with('@')) search.add_file(word.substr(1), false);  // whose name may have spaces
    }
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        const std::string name(text.substr(0, text.find('=')));
        if (!name.starts_with("SUDO_")) search.scan(text, name, {}, false);
    }
    return search.finish();
}

bool only_dumps_archive(const Jvm& jvm) {
    if (jvm.flags().boolean("DumpSharedSpaces") == true) return true;
    // From JDK 22 on that is no flag. The JVM that -XX:AOTCacheOutput starts has its options in the environment.
    const std::string words = jvm.process().file("cmdline") + jvm.process().file("environ");
    return std::ranges::any_of(split(words, {"\0", 1}), [](std::string_view word) {
        const bool has_options = word.starts_with("JAVA_TOOL_OPTIONS=") || word.starts_with("JDK_JAVA_OPTIONS=");
        const auto options = has_options ? split(word.substr(word.find('=') + 1), " ") : std::vector{word};
        return std::ranges::count(options, "-Xshare:dump") + std::ranges::count(options, "-XX:AOTMode=create") > 0;
    });
}

bool takes_checkpoints(const Jvm& jvm) { return jvm.flags().has_string("CRaCCheckpointTo"); }

void require_no_snapshot_at_stake(const Jvm& jvm) {
    const pid_t pid = jvm.process().pid();
    if (only_dumps_archive(jvm)) {
        throw Error("JVM {} only writes a CDS archive or AOT cache, and runs no program; trace one that uses it", pid);
    }
    if (takes_checkpoints(jvm) && !Helper::find(jvm)) {
        throw Error(
            "JVM {} is set up for CRaC checkpoints, which the helper's sockets would make fail; start it without "
            "-XX:CRaCCheckpointTo, or with the option from `heapsnoop helper --extract` if it will take no checkpoint",
            pid);
    }
}

}  // namespace heapsnoop::target
