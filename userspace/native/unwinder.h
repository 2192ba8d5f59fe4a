#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "native/library.h"
#include "native/step.h"
#include "target/process/process.h"
#include "util/wait.h"

namespace heapsnoop::native {

/// Unwinds copies of a process's native stack by its libraries' unwind tables.
class Unwinder {
public:
    struct Frame {
        std::string function;  // without a symbol "libx.so+0x1a2b", or in the JVM "[JVM]"
        std::string library;
        bool is_jvms = false;
    };
    struct Run {
        std::vector<std::shared_ptr<const Frame>> frames;  // innermost first, without the helper's
        bool whole = false;
        bool starts_thread = false;
        bool has_new_library = false;  // whose place another may have had a moment ago
    };

    /// `process` must outlive the unwinder.
    Unwinder(const target::Process& process, hotspot::Range interpreter)
        : process_(process), interpreter_(interpreter) {}

    /// Goes up to `end`, where Java frames or the stack's end are.
    Run unwind(Registers registers, const StackCopy& stack, uint64_t end);

    /// For when a library may have been unloaded.
    void forget_mappings() { mappings_due_ = {}; }

private:
    struct CallSite {
        std::shared_ptr<const Frame> frame;  // null in the helper
        Library::FrameRules rules;
    };
    struct Module {
        target::MappedFile mapping;
        Clock::time_point first_seen = Clock::now();
        std::unique_ptr<Library> library;
        std::unordered_map<uint64_t, CallSite> call_sites;  // by offset

        const CallSite& call_site(uint64_t offset);
    };

    Module* module_at(uint64_t pc);
    void read_mappings();

    const target::Process& process_;
    hotspot::Range interpreter_;
    std::map<uint64_t, Module> modules_;
    off_t file_budget_bytes_ = off_t{2} << 30;
    Clock::time_point mappings_due_;
    std::unordered_set<uint64_t>
        unknown_pages_;  // for which the mappings were read in vain, such as compiled Java code
};

}  // namespace heapsnoop::native
