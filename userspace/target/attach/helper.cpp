#include "target/attach/helper.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "bpf/protocol.h"
#include "target/attach/attach.h"
#include "target/attach/checks.h"
#include "target/attach/helper_file.h"
#include "target/process/kernel_text.h"
#include "util/error.h"
#include "util/wait.h"

namespace heapsnoop::target {
namespace {

constexpr std::chrono::seconds kDoorLimit{5};
/// A helper lets go a moment after its last command has ended.
constexpr std::chrono::seconds kLettingGoLimit{1};

std::string map_files_entry(const MappedFile& mapping) {
    return fmt::format("map_files/{:x}-{:x}", mapping.start, mapping.end);
}

struct Candidate {
    MappedFile mapping;
    LoadedLibrary library;
    hotspot::Address state_address;
};

/// Mapped helpers of any version.
std::vector<MappedFile> helper_files(const Process& process) {
    constexpr size_t kMaxExamined = 64;
    auto files = process.mapped_files();
    std::erase_if(
        files, [](const auto& file) { return base_name(file.path).find(kHelperNamePart) == std::string_view::npos; });
    files.resize(std::min(files.size(), kMaxExamined));
    return files;
}

/// Mapped helpers of our protocol version, ready or not.
std::vector<Candidate> candidates(const Process& process) {
    std::vector<Candidate> found;
    for (const auto& file : helper_files(process)) {
        const LoadedLibrary library(process, file.start);
        if (const auto state = library.address(HS_STATE_SYMBOL)) found.push_back({file, library, *state});
    }
    return found;
}

/// HotSpot gives its sampler to one library at a time.
bool are_other_versions_idle(const Process& process) {
    constexpr int kMaxVersions = 64;
    constexpr size_t kIntervalOffset = 8;
    static_assert(offsetof(hs_state, jvm_interval_bytes) == kIntervalOffset, "all versions read this of each other");
    for (const auto& file : helper_files(process)) {
        const LoadedLibrary library(process, file.start);
        if (library.address(HS_STATE_SYMBOL)) continue;
        for (int version = 0; version < kMaxVersions; ++version) {
            const auto state = library.address(fmt::format("heapsnoop_state_{}", version));
            if (state && process.get<uint32_t>(*state + kIntervalOffset).value_or(0) != 0) return false;
        }
    }
    return true;
}

void require_other_versions_idle(const Process& process, std::chrono::milliseconds patience) {
    if (wait_until(patience, [&] { return are_other_versions_idle(process); })) return;
    throw Error(
        "another version of heapsnoop holds the allocation sampler of JVM {}; end that command or daemon and try "
        "again, with no need to restart the JVM",
        process.pid());
}

bool is_ready(const Process& process, const Candidate& candidate) {
    const auto state = process.get<hs_state>(candidate.state_address);
    return state && state->control_fd >= 0;
}

bool wait_until_helper_is_ready(const Process& process) {
    return wait_until(kDoorLimit, [&] {
        return process.ended() ||
               std::ranges::any_of(candidates(process), [&](const auto& one) { return is_ready(process, one); });
    });
}

}  // namespace

Helper::Helper(const Process& process, MappedFile mapping, LoadedLibrary library, hotspot::Address state_address)
    : process_(&process),
      mapping_(std::move(mapping)),
      library_(std::move(library)),
      state_address_(state_address),
      inode_(openat(process.directory(), map_files_entry(mapping_).c_str(), O_PATH | O_CLOEXEC)) {}

std::optional<Helper> Helper::find(const Jvm& jvm) {
    for (auto& candidate : candidates(jvm.process())) {
        if (!is_ready(jvm.process(), candidate)) continue;
        return Helper(jvm.process(), candidate.mapping, std::move(candidate.library), candidate.state_address);
    }
    return std::nullopt;
}

Helper Helper::load(const Jvm& jvm, File file) {
    require_other_versions_idle(jvm.process(), kLettingGoLimit);
    return load_without_sampler(jvm, file);
}

Helper Helper::load_without_sampler(const Jvm& jvm, File file) try {
    require_not_stopped(jvm.process());
    if (auto helper = find(jvm)) return std::move(*helper);
    wait_until_started(jvm);
    if (!candidates(jvm.process()).empty()) wait_until_helper_is_ready(jvm.process());
    if (auto helper = find(jvm)) return std::move(*helper);

    Attachment attachment(jvm);
    if (auto helper = find(jvm)) return std::move(*helper);
    TemporaryHelperFile copy(jvm.process());
    attachment.load_agent(copy.path());
    wait_until_helper_is_ready(jvm.process());
    auto helper = find(jvm);
    if (!helper) {
        throw Error("the helper did not start in JVM {}; check that the JVM can open descriptors and start threads",
                    jvm.process().pid());
    }
    if (file == File::kKeep) copy.keep();
    return std::move(*helper);
} catch (const Error&) {
    require_running(jvm);  // Any step fails in its own way on a JVM that is exiting.
    throw;
}

void Helper::require_loadable(const Jvm& jvm) {
    require_other_versions_idle(jvm.process(), {});
    require_not_stopped(jvm.process());
    if (find(jvm)) return;
    require_attachable(jvm);
    require_helper_directory(jvm.process());
}

std::string Helper::probe_path() const {
    if (!inode_) {
        throw Error("cannot open the helper that JVM {} has mapped; run heapsnoop as root with CAP_SYS_ADMIN",
                    process_->pid());
    }
    return descriptor_path(inode_);
}

std::string Helper::public_path() const {
    const std::string_view path = mapping_.path;
    const std::string name(base_name(path));
    const Fd directory = process_->open_directory(std::string(path.substr(0, path.size() - name.size())));
    struct stat named {};
    const bool has_name = !mapping_.deleted && fstatat(directory.get(), name.c_str(), &named, AT_SYMLINK_NOFOLLOW) == 0;
    return fmt::format("/proc/{}/{}", process_->pid(), has_name ? "root" + mapping_.path : map_files_entry(mapping_));
}

uint64_t Helper::file_offset(std::string_view symbol) const {
    if (const auto offset = library_.file_offset(symbol)) return *offset;
    throw Error("the helper in JVM {} has no {}; restart the JVM without {}", process_->pid(), symbol, mapping_.path);
}

}  // namespace heapsnoop::target
