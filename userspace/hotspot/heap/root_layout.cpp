#include "hotspot/heap/root_layout.h"

#include <algorithm>
#include <array>

#include "hotspot/heap/frame_walker.h"

namespace heapsnoop::hotspot {
namespace {

// OopStorage's members are not exported. They have been these since JDK 11, and each block names its owner.
struct OopStorage {
    Address name, active_array;
};

struct ActiveArray {
    uint64_t capacity, count, references;  // The blocks' addresses follow.
};

struct StorageBlock {
    std::array<uint64_t, 64> values;
    uint64_t allocated;
    Address owner;
};

constexpr uint64_t kMaxStorageBlocks = 4 << 20;
constexpr uint32_t kHandlesInBlock = 32;
constexpr uint32_t kMaxHandleBlocks = 1 << 17;
constexpr size_t kMaxJniLocals = size_t{kMaxHandleBlocks} * kHandlesInBlock;  // in all threads

std::string storage_name(const vmstructs::Reader& memory, Address storage) {
    std::array<char, 32> buffer;
    return std::string(memory.text_behind(storage, buffer));
}

/// From JDK 14 on the JVM's own roots are in storages too. Only the JNI one is exported, and an array among libjvm's
/// data lists them all.
std::vector<Address> find_jvm_storages(const vmstructs::Reader& memory, Address pointer, Address jni_globals) {
    constexpr Address kPage = 4096, kReach = 2 << 20;
    constexpr std::array<std::string_view, 4> kStrong{"VM Global", "Thread OopStorage", "ThreadService OopStorage",
                                                      "JVMTI OopStorage"};
    std::array<Address, kPage / sizeof(Address)> words;
    std::vector<Address> found;
    for (Address page = (pointer - kReach) / kPage * kPage; page < pointer + kReach; page += kPage) {
        if (!memory.read(page, std::as_writable_bytes(std::span(words)))) continue;
        for (size_t at = 0; at < words.size(); at++) {
            if (words[at] != jni_globals) continue;
            for (size_t near = 0; near <= 2 * kStrong.size(); near++) {
                const Address slot = page + (at + near - kStrong.size()) * sizeof(Address);
                const Address storage = memory.get<Address>(slot).value_or(0);
                if (std::ranges::count(kStrong, storage_name(memory, storage)) != 0 &&
                    std::ranges::count(found, storage) == 0 && found.size() < kStrong.size()) {
                    found.push_back(storage);
                }
            }
        }
    }
    return found;
}

/// Only the blocks up to the first that is not full are in use. PushLocalFrame starts another list, whose first block
/// leads to the earlier one; that member is not exported, and is the second after `_next`.
void add_jni_locals(const Memory& memory, const RootLayout& layout, Address first, std::vector<uint64_t>& values) {
    uint32_t blocks_left = kMaxHandleBlocks;
    for (; first != 0 && blocks_left > 0; first = memory.at(first + layout.block_next + 2 * sizeof(Address))) {
        for (Address block = first; block != 0 && blocks_left > 0 && values.size() < kMaxJniLocals; blocks_left--) {
            const uint32_t count = std::min(memory.at<uint32_t>(block + layout.block_top), kHandlesInBlock);
            std::ranges::copy(memory.array<uint64_t>(block, count), std::back_inserter(values));
            block = count == kHandlesInBlock ? memory.at(block + layout.block_next) : 0;
        }
        if (values.size() >= kMaxJniLocals) return;
    }
}

}  // namespace

RootLayout RootLayout::read(vmstructs::Lookup& in) {
    using enum vmstructs::Id;
    const auto offset = [&](vmstructs::Id id) { return static_cast<uint32_t>(in[id]); };
    const bool object_is_handle = in.prefers(kThreadObjectHandle, kThreadObject);
    RootLayout layout{
        .jni_globals = in.value(kJniGlobals),
        .threads = vmstructs::ThreadList::read(in),
        .anchor = vmstructs::ThreadAnchor::read(in),
        .call_stub_return = in.value(kCallStubReturn),
        .object_is_handle = object_is_handle,
        .object = offset(object_is_handle ? kThreadObjectHandle : kThreadObject),
        .stack_bytes = offset(kStackBytes),
        .tlab_top = offset(kTlab) + offset(kTlabTop),
        .tlab_end = offset(kTlab) + offset(kTlabEnd),
        .handle_blocks = offset(kThreadHandles),
        .block_top = offset(kHandleBlockTop),
        .block_next = offset(kHandleBlockNext),
    };
    in.require(storage_name(in.memory(), layout.jni_globals) == "JNI Global");
    in.require(layout.block_top == kHandlesInBlock * sizeof(Address));
    in.require(layout.stack_bytes == layout.anchor.stack_base + sizeof(Address));
    if (!in.gap()) layout.jvm_globals = find_jvm_storages(in.memory(), in[kJniGlobals], layout.jni_globals);
    return layout;
}

std::optional<std::vector<uint64_t>> read_storage(const Memory& memory, Address storage) {
    const Address array = memory.at<OopStorage>(storage).active_array;
    const auto active = memory.get<ActiveArray>(array);
    if (!active || active->count > std::min(active->capacity, kMaxStorageBlocks)) return std::nullopt;
    std::vector<uint64_t> values;
    for (const Address address : memory.array<Address>(array + sizeof(ActiveArray), active->count)) {
        const auto block = memory.get<StorageBlock>(address);
        if (!block || block->owner != storage) return std::nullopt;
        for (size_t i = 0; i < block->values.size(); i++) {
            if ((block->allocated >> i & 1) != 0 && block->values[i] != 0) values.push_back(block->values[i]);
        }
    }
    return values;
}

std::optional<std::vector<JavaThread>> read_threads(const Memory& memory, const RootLayout& layout) {
    std::vector<JavaThread> threads;
    size_t locals = 0;
    const bool is_whole = layout.threads.for_each(memory, [&](Address thread) {
        const auto word = [&](uint32_t offset) { return memory.at(thread + offset); };
        const Address base = word(layout.anchor.stack_base);
        threads.push_back({
            .address = thread,
            .object = layout.object_is_handle ? memory.at(word(layout.object)) : word(layout.object),
            .stack = {base - std::min(base, word(layout.stack_bytes)), base},
            .anchor = {word(layout.anchor.sp), word(layout.anchor.pc), word(layout.anchor.fp)},
            .unused_tlab = {word(layout.tlab_top), word(layout.tlab_end)},
        });
        if (locals < kMaxJniLocals)
            add_jni_locals(memory, layout, word(layout.handle_blocks), threads.back().jni_locals);
        locals += threads.back().jni_locals.size();
    });
    return is_whole ? std::optional(std::move(threads)) : std::nullopt;
}

/// The call stub's frame leads to a JavaCallWrapper, which starts with the thread and those handles.
void add_outer_jni_locals(const Memory& memory, const RootLayout& layout, std::span<const std::byte> stack,
                          JavaThread& thread) {
    constexpr Address kWord = sizeof(Address);
    const StackCopy copy{thread.stack.end - stack.size(), stack};
    for (Address slot = copy.start; slot < copy.end(); slot += kWord) {
        if (copy.return_address_at(slot) != layout.call_stub_return) continue;
        const Address wrapper = copy.at(copy.at(slot - kWord) + kFrameShape.call_wrapper * kWord);
        if (wrapper <= slot || copy.at(wrapper) != thread.address) continue;
        add_jni_locals(memory, layout, copy.at(wrapper + kWord), thread.jni_locals);
    }
}

}  // namespace heapsnoop::hotspot
