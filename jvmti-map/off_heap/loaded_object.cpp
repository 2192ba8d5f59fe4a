#include "jvmti-map/off_heap/loaded_object.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>

#include <linux/futex.h>

namespace helper::off_heap {
namespace {

/// Has the kernel add 0 to the word, which is an error and no fault. The object's headers cannot tell: other profilers
/// make its table writable once, and then rely on that.
bool is_writable(void** place) {
    int nobody_waits = 0;
    return syscall(SYS_futex, &nobody_waits, FUTEX_WAKE_OP_PRIVATE, 0, 0, place,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

}  // namespace

LoadedObject::LoadedObject(const dl_phdr_info& info)
    : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {
    const auto dynamic = std::ranges::find(segments_, PT_DYNAMIC, &Elf64_Phdr::p_type);
    if (dynamic == segments_.end()) return;
    std::array<uint64_t, DT_JMPREL + 1> values{};
    uint64_t gnu_hash = 0, relative_count = 0;
    for (const auto* entry = reinterpret_cast<const Elf64_Dyn*>(base_ + dynamic->p_vaddr); entry->d_tag != DT_NULL;
         entry++) {
        if (static_cast<uint64_t>(entry->d_tag) < values.size()) values[entry->d_tag] = entry->d_un.d_val;
        if (entry->d_tag == DT_GNU_HASH) gnu_hash = entry->d_un.d_val;
        if (entry->d_tag == DT_RELACOUNT) relative_count = entry->d_un.d_val;
    }
    // glibc adds the base to these entries where it can write them, and musl never does.
    const auto address = [&]<typename T>(const T*& pointer, uint64_t value) {
        const auto* as_is = reinterpret_cast<const T*>(value);
        pointer = value == 0 || holds(as_is) ? as_is : reinterpret_cast<const T*>(base_ + value);
    };
    const auto relocations = [&](int start, int bytes) {
        const Elf64_Rela* first = nullptr;
        address(first, values[start]);
        return std::span(first, first != nullptr && symbols_ != nullptr ? values[bytes] / sizeof *first : 0);
    };
    address(symbols_, values[DT_SYMTAB]);
    address(names_, values[DT_STRTAB]);
    address(gnu_hash_, gnu_hash);
    address(sysv_hash_, values[DT_HASH]);
    call_relocations_ = relocations(DT_JMPREL, DT_PLTRELSZ);
    data_relocations_ = relocations(DT_RELA, DT_RELASZ);
    data_relocations_ = data_relocations_.subspan(std::min(relative_count, data_relocations_.size()));
}

bool LoadedObject::holds(const void* address, uint32_t segment_flags) const {
    return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
        return segment.p_type == PT_LOAD && (segment.p_flags & segment_flags) == segment_flags &&
               reinterpret_cast<uintptr_t>(address) - base_ - segment.p_vaddr < segment.p_memsz;
    });
}

bool LoadedObject::defines(const char* name) const {
    if (gnu_hash_ == nullptr) {
        const uint32_t symbols = sysv_hash_ != nullptr ? sysv_hash_[1] : 0;
        for (uint32_t index = 0; index < symbols; index++) {
            if (is_definition(index, name)) return true;
        }
        return false;
    }
    uint32_t hash = 5381;
    for (const char* letter = name; *letter != '\0'; letter++) hash = hash * 33 + static_cast<uint8_t>(*letter);
    const uint32_t bucket_count = gnu_hash_[0], first_symbol = gnu_hash_[1], filter_words = gnu_hash_[2];
    const uint32_t* buckets = gnu_hash_ + 4 + size_t{2} * filter_words;
    for (uint32_t index = bucket_count != 0 ? buckets[hash % bucket_count] : 0; index != 0; index++) {
        if (is_definition(index, name)) return true;
        if ((buckets[bucket_count + index - first_symbol] & 1) != 0) break;
    }
    return false;
}

bool LoadedObject::replace(const Slot& slot, void* from, void* to) const {
    if (!holds(slot.place, PF_W) || holds(slot.place, PF_X)) return false;
    const auto page_bytes = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
    void* page = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(slot.place) & -page_bytes);
    const bool was_writable = is_writable(slot.place);
    if (!was_writable && (errno != EFAULT || mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)) return false;
    const bool is_replaced = std::atomic_ref(*slot.place).compare_exchange_strong(from, to);
    if (!was_writable) mprotect(page, page_bytes, PROT_READ);
    return is_replaced;
}

}  // namespace helper::off_heap
