#include "native/unwinder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "hotspot/frame_shape.h"
#include "target/attach/helper_file.h"
#include "target/process/kernel_text.h"
#include "util/text.h"

namespace heapsnoop::native {
namespace {

using namespace std::chrono_literals;

std::string link_to(const target::MappedFile& mapping) {
    return fmt::format("map_files/{:x}-{:x}", mapping.start, mapping.end);
}

/// libelf reads whole sections, so the sizes of the files are taken out of a budget.
Fd open_mapped_file(const target::Process& process, const target::MappedFile& mapping, off_t& budget_bytes,
                    struct stat& opened) {
    const Fd place(openat(process.directory(), link_to(mapping).c_str(), O_PATH | O_CLOEXEC));
    struct stat status {};
    if (fstat(place.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > budget_bytes) return {};
    budget_bytes -= status.st_size;
    opened = status;
    return Fd(open(target::descriptor_path(place).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

}  // namespace

const Unwinder::CallSite& Unwinder::Module::call_site(uint64_t offset) {
    constexpr size_t kMaxCallSites = 1 << 14;
    if (const auto known = call_sites.find(offset); known != call_sites.end()) return known->second;
    if (call_sites.size() == kMaxCallSites) call_sites.clear();
    const std::string name = valid_utf8(target::base_name(mapping.path));
    const bool is_jvms = name == "libjvm.so";
    std::shared_ptr<const Frame> frame;
    if (name.find(target::kHelperNamePart) == std::string::npos) {
        const std::string nameless = is_jvms ? "[JVM]" : fmt::format("{}+{:#x}", name, offset + 1);
        frame = std::make_shared<Frame>(Frame{library->function_at(offset).value_or(nameless), name, is_jvms});
    }
    return call_sites.emplace(offset, CallSite{std::move(frame), library->rules_at(offset)}).first->second;
}

Unwinder::Unwinder(const target::Process& process, hotspot::Range interpreter)
    : process_(process), interpreter_(interpreter) {
    read_mappings();
    for (auto& [start, module] : modules_) module.first_seen = {};
}

/// A library may have been unloaded, replaced or overwritten, and loaded again at the same address.
bool Unwinder::is_unchanged(const Module& module) const {
    const struct stat& was = module.file;
    if (was.st_size == 0) return true;
    struct stat now {};
    if (fstatat(process_.directory(), link_to(module.mapping).c_str(), &now, 0) != 0) {
        // A process that is ending loses all its mappings.
        return fstatat(process_.directory(), "exe", &now, 0) != 0;
    }
    return now.st_ino == was.st_ino && now.st_mtim.tv_sec == was.st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == was.st_mtim.tv_nsec;
}

bool Unwinder::has_lost_library() const {
    return !std::ranges::all_of(
        modules_, [&](const auto& entry) { return entry.second.call_sites.empty() || is_unchanged(entry.second); });
}

void Unwinder::read_mappings() {
    std::map<uint64_t, Module> modules;
    for (target::MappedFile& mapping : process_.mapped_files()) {
        Module& module = modules[mapping.start];
        if (const auto old = modules_.find(mapping.start);
            old != modules_.end() && old->second.mapping.path == mapping.path &&
            old->second.mapping.inode == mapping.inode && is_unchanged(old->second))
            module = std::move(modules_.extract(old).mapped());
        module.mapping = std::move(mapping);
        // It may have been away just when it was to be opened.
        if (module.library && !module.library->has_code()) module.library.reset();
    }
    if (modules.empty()) return;
    for (const auto& [start, gone] : modules_) file_budget_bytes_ += gone.file.st_size;
    modules_ = std::move(modules);
}

void Unwinder::read_mappings_if_due() {
    constexpr int kRestPerRead = 500, kRestInDoubt = 50;
    const Clock::time_point now = Clock::now();
    const Clock::duration rest = are_mappings_in_doubt_ ? kRestInDoubt * mappings_cost_
                                                        : std::max<Clock::duration>(1s, kRestPerRead * mappings_cost_);
    if (now < mappings_read_at_ + rest) return;
    read_mappings();
    mappings_read_at_ = now;
    mappings_cost_ = Clock::now() - now;
    are_mappings_in_doubt_ = false;
    unknown_pages_.clear();
}

Unwinder::Module* Unwinder::module_at(uint64_t pc) {
    const auto after = modules_.upper_bound(pc);
    if (after == modules_.begin()) return nullptr;
    Module& module = std::prev(after)->second;
    if (!module.library) {
        module.library =
            std::make_unique<Library>(open_mapped_file(process_, module.mapping, file_budget_bytes_, module.file));
        if (!module.library->has_code()) file_budget_bytes_ += std::exchange(module.file, {}).st_size;
    }
    return module.library->has_code_at(pc - module.mapping.start) ? &module : nullptr;
}

Unwinder::Run Unwinder::unwind(Registers registers, const StackCopy& stack, uint64_t end) {
    // A stub pushes a few words between its frame and a call. The interpreter on aarch64 leaves any number.
    constexpr uint64_t kCallSlackBytes = 64;
    constexpr int kMaxFrames = 256;
    constexpr size_t kMostRereads = 4;
    read_mappings_if_due();
    const Clock::time_point now = Clock::now();

    Run run;
    for (int depth = 0; depth < kMaxFrames; depth++) {
        registers.pc = hotspot::without_signature(registers.pc);
        // A return address can lie just past its function.
        const uint64_t pc = registers.pc - 1;
        Module* module = module_at(pc);
        run.starts_thread = registers.pc == 0;
        run.whole = run.starts_thread || interpreter_.contains(pc) ||
                    (module == nullptr && registers.sp + kCallSlackBytes >= end);
        if (run.whole) break;
        if (module == nullptr && unknown_pages_.size() < kMostRereads && unknown_pages_.insert(pc >> 16).second) {
            read_mappings();
            module = module_at(pc);
        }
        if (module == nullptr) break;

        run.has_new_library |= now - module->first_seen < 2s;
        const CallSite& site = module->call_site(pc - module->mapping.start);
        if (site.frame) run.frames.push_back(site.frame);
        const auto caller = site.rules ? step_out(site.rules.get(), registers, stack) : std::nullopt;
        if (!caller) break;
        registers = *caller;
    }
    return run;
}

}  // namespace heapsnoop::native
