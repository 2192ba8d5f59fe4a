#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "native/step.h"
#include "target/process/process.h"
#include "util/wait.h"

namespace heapsnoop::native {

class Library;

/// Unwinds copies of a process's native stack by its libraries' unwind tables.
class Unwinder {
public:
    struct Frame {
        std::string function;  // "libx.so+0x1a2b" without a symbol
        std::string library;
    };
    struct Run {
        std::vector<Frame> frames;  // innermost first, without those of the JVM and the helper
        bool whole = false;
        bool starts_thread = false;
    };

    /// `process` must outlive the unwinder.
    Unwinder(const target::Process& process, hotspot::Range interpreter);
    ~Unwinder();

    /// Goes up to `end`, where Java frames or the stack's end are.
    Run unwind(Registers registers, const StackCopy& stack, uint64_t end);

private:
    struct Module {
        target::MappedFile mapping;
        std::unique_ptr<Library> library;
    };

    Module* module_at(uint64_t pc);
    void read_mappings();

    const target::Process& process_;
    hotspot::Range interpreter_;
    std::map<uint64_t, Module> modules_;
    off_t file_budget_bytes_ = off_t{2} << 30;
    Clock::time_point mappings_read_;
};

}  // namespace heapsnoop::native
