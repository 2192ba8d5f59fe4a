#pragma once

#include <sys/stat.h>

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
    Unwinder(const target::Process& process, hotspot::Range interpreter);

    /// Goes up to `end`, where Java frames or the stack's end are.
    Run unwind(Registers registers, const StackCopy& stack, uint64_t end);

    /// For when a library may have been unloaded. They are read again as soon as their cost allows.
    void doubt_mappings() { are_mappings_in_doubt_ = true; }
    bool are_mappings_in_doubt() const { return are_mappings_in_doubt_; }

    /// For when nothing tells of that. Asks the kernel about each library that has had frames.
    bool has_lost_library() const;

private:
    struct CallSite {
        std::shared_ptr<const Frame> frame;  // null in the helper
        Library::FrameRules rules;
    };
    struct Module {
        target::MappedFile mapping;
        Clock::time_point first_seen = Clock::now();  // long ago if it was there at the start
        std::unique_ptr<Library> library;
        struct stat file {};                                // when that was opened, if it has code
        std::unordered_map<uint64_t, CallSite> call_sites;  // by offset

        const CallSite& call_site(uint64_t offset);
    };

    Module* module_at(uint64_t pc);
    bool is_unchanged(const Module& module) const;
    void read_mappings();
    void read_mappings_if_due();

    const target::Process& process_;
    hotspot::Range interpreter_;
    std::map<uint64_t, Module> modules_;
    off_t file_budget_bytes_ = off_t{2} << 30;
    Clock::time_point mappings_read_at_;
    Clock::duration mappings_cost_{};
    bool are_mappings_in_doubt_ = false;
    std::unordered_set<uint64_t>
        unknown_pages_;  // for which the mappings were read in vain, such as compiled Java code
};

}  // namespace heapsnoop::native
