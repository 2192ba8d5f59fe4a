#pragma once

#include "bpf/protocol/leases.h"
#include "target/jvm.h"
#include "target/process/loaded_library.h"

namespace heapsnoop::target {

/// The helper library inside one JVM, ready for leases. It must not outlive the Jvm, and the Jvm must not move.
class Helper {
public:
    enum class File { kRemove, kKeep };

    /// The helper that the JVM already has, by -agentpath or an earlier attach. Only reads.
    static std::optional<Helper> find(const Jvm& jvm);
    /// The same, but attaches one if there is none. Commands that do this at the same moment end with one helper.
    static Helper load(const Jvm& jvm, File file = File::kRemove);

    /// For what needs no allocation sampler, and so works while another version of heapsnoop has that.
    static Helper load_without_sampler(const Jvm& jvm, File file = File::kRemove);

    /// Throws what `load` would, as far as reading can tell.
    static void require_loadable(const Jvm& jvm);

    const Process& process() const { return *process_; }

    /// Of its `hs_state`.
    hotspot::Address state_address() const { return state_address_; }
    /// Its present state; with no control socket, and all else 0, once the JVM has ended.
    hs_state state() const { return process_->get<hs_state>(state_address_).value_or(hs_state{.control_fd = -1}); }
    /// Leads this process to the very inode that the JVM mapped, even if that is deleted.
    std::string probe_path() const;
    /// Leads other programs there, for as long as the JVM runs.
    std::string public_path() const;
    /// Of an exported function. Throws if there is none.
    uint64_t file_offset(std::string_view symbol) const;

private:
    Helper(const Process& process, MappedFile mapping, LoadedLibrary library, hotspot::Address state_address);

    const Process* process_;
    MappedFile mapping_;
    LoadedLibrary library_;
    hotspot::Address state_address_;
    Fd inode_;
};

}  // namespace heapsnoop::target
