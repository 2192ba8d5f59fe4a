#pragma once

#include <link.h>

#include <span>

#include "cpu.h"
#include "jvmti-map/base/common.h"

namespace helper::off_heap {

/// An executable or a library, as the dynamic linker has it. It is valid only inside dl_iterate_phdr's callback, which
/// keeps it from being unloaded.
class LoadedObject {
public:
    /// A word that the dynamic linker fills with the address of a symbol.
    struct Slot {
        void** place;
        const char* name;
        uint32_t type;               // of the relocation
        const void* own_definition;  // null if this object has none
    };

    explicit LoadedObject(const dl_phdr_info& info);

    bool holds(const void* address, uint32_t segment_flags = 0) const;
    bool defines(const char* name) const;

    void for_each_slot(auto visit) const {
        for (const std::span<const Elf64_Rela> table : {data_relocations_, call_relocations_}) {
            for (const Elf64_Rela& relocation : table) {
                const uint32_t type = ELF64_R_TYPE(relocation.r_info);
                if (type != cpu::kJumpSlot && type != cpu::kGlobalData && type != cpu::kAbsolute) continue;
                const Elf64_Sym& symbol = symbols_[ELF64_R_SYM(relocation.r_info)];
                if (relocation.r_addend != 0 || relocation.r_offset % sizeof(void*) != 0) continue;
                visit(Slot{reinterpret_cast<void**>(base_ + relocation.r_offset), names_ + symbol.st_name, type,
                           symbol.st_shndx != SHN_UNDEF ? reinterpret_cast<void*>(base_ + symbol.st_value) : nullptr});
            }
        }
    }

    /// Changes the slot if it still holds `from`. A page that was read-only is so again afterwards.
    bool replace(const Slot& slot, void* from, void* to) const;

private:
    bool is_definition(uint32_t index, const char* name) const {
        return symbols_[index].st_shndx != SHN_UNDEF && strcmp(names_ + symbols_[index].st_name, name) == 0;
    }

    uintptr_t base_;
    std::span<const Elf64_Phdr> segments_;
    std::span<const Elf64_Rela> data_relocations_, call_relocations_;
    const Elf64_Sym* symbols_ = nullptr;
    const char* names_ = nullptr;
    const uint32_t *gnu_hash_ = nullptr, *sysv_hash_ = nullptr;
};

}  // namespace helper::off_heap
