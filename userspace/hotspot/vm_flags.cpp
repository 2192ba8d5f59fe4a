#include "hotspot/vm_flags.h"

#include <algorithm>

#include "hotspot/cached_memory.h"
#include "util/error.h"
#include "vmstructs/flags.h"

namespace heapsnoop::hotspot {
namespace {

using Value = std::variant<bool, int64_t, uint64_t, double>;

constexpr uint32_t kOriginMask = 15;  // origin 0 is the default
constexpr uint32_t kErgonomicOrigin = 5;
/// It stays set when ergonomics then adjusts the user's value, as when it aligns a size.
constexpr uint32_t kWasOnCommandLine = 1 << 17;

template <typename Stored, typename Kept>
std::optional<Value> read_as(const Memory& memory, Address address) {
    const auto stored = memory.get<Stored>(address);
    if (!stored) return std::nullopt;
    return Value(static_cast<Kept>(*stored));
}

std::optional<Value> read_value(const Memory& memory, const vmstructs::Flag& flag) {
    using enum vmstructs::FlagType;
    switch (flag.type) {
        case kBool:
            return read_as<uint8_t, bool>(memory, flag.value);
        case kInt:
            return read_as<int32_t, int64_t>(memory, flag.value);
        case kUint:
            return read_as<uint32_t, uint64_t>(memory, flag.value);
        case kIntx:
            return read_as<int64_t, int64_t>(memory, flag.value);
        case kDouble:
            return read_as<double, double>(memory, flag.value);
        case kText:
            return std::nullopt;
        default:
            return read_as<uint64_t, uint64_t>(memory, flag.value);
    }
}

bool is_about_heap(std::string_view name) {
    constexpr std::array kWords = {"Heap",
                                   "GC",
                                   "G1",
                                   "Shenandoah",
                                   "NewSize",
                                   "NewRatio",
                                   "OldSize",
                                   "Survivor",
                                   "Tenur",
                                   "tenure",
                                   "TLAB",
                                   "Metaspace",
                                   "MaxRAM",
                                   "RAMPercentage",
                                   "Compressed",
                                   "CompactObjectHeaders",
                                   "ObjectAlignment",
                                   "OutOfMemory",
                                   "DirectMemory",
                                   "StringDedup",
                                   "SoftRef",
                                   "AdaptiveSize",
                                   "PreTouch",
                                   "LargePages",
                                   "HugePages"};
    const auto has = [&](std::string_view word) { return name.find(word) != std::string_view::npos; };
    if (has("CodeHeap")) return false;
    return (name.starts_with('Z') && !name.starts_with("Zero")) || std::ranges::any_of(kWords, has);
}

/// The helper cannot include events/, so it has an enum of its own. Each is cast to the other.
constexpr bool collectors_match() {
    using Ours = events::Collector;
    using enum vmstructs::Collector;
    const auto is = [](Ours ours, vmstructs::Collector helpers) { return ours == static_cast<Ours>(helpers); };
    return is(Ours::kUnknown, kUnknown) && is(Ours::kSerial, kSerial) && is(Ours::kParallel, kParallel) &&
           is(Ours::kG1, kG1) && is(Ours::kZ, kZ) && is(Ours::kGenerationalZ, kGenerationalZ) &&
           is(Ours::kShenandoah, kShenandoah) && is(Ours::kGenerationalShenandoah, kGenerationalShenandoah) &&
           is(Ours::kEpsilon, kEpsilon);
}
static_assert(collectors_match());

}  // namespace

VmFlags::VmFlags(const Memory& memory, const VmStructs& structs, int major_version) {
    const CachedMemory cached(memory);
    const auto table = structs.confirm(cached, vmstructs::FlagTable::read);
    if (!table) {
        throw Error("the JVM's flags cannot be read, because {}; run the program on a standard HotSpot build",
                    describe(table.gap));
    }
    collector_ = static_cast<events::Collector>(vmstructs::collector_of(cached, *table, major_version));
    for (uint32_t index = 0; index < table->count; ++index) {
        std::array<char, 128> name;
        const std::optional<vmstructs::Flag> flag = table->at(cached, index, name);
        if (!flag) continue;
        if (flag->type == vmstructs::FlagType::kText && cached.get<Address>(flag->value).value_or(0) != 0)
            strings_set_.emplace(flag->name);
        const bool is_ergonomic = (flag->bits & (kOriginMask | kWasOnCommandLine)) == kErgonomicOrigin;
        if (const auto value = read_value(cached, *flag))
            flags_.emplace(flag->name, Flag{*value, (flag->bits & kOriginMask) != 0, is_ergonomic});
    }
}

std::optional<bool> VmFlags::boolean(std::string_view name) const {
    const auto flag = flags_.find(name);
    if (flag == flags_.end()) return std::nullopt;
    if (const auto* value = std::get_if<bool>(&flag->second.value)) return *value;
    return std::nullopt;
}

std::optional<uint64_t> VmFlags::number(std::string_view name) const {
    const auto flag = flags_.find(name);
    if (flag == flags_.end()) return std::nullopt;
    if (const auto* value = std::get_if<uint64_t>(&flag->second.value)) return *value;
    if (const auto* value = std::get_if<int64_t>(&flag->second.value)) return *value;
    return std::nullopt;
}

std::vector<std::string> VmFlags::changed_heap_flags() const {
    std::vector<std::string> result;
    for (const auto& [name, flag] : flags_) {
        if (!flag.changed || !is_about_heap(name)) continue;
        result.push_back(name + std::visit([](auto value) { return fmt::format("={}", value); }, flag.value));
    }
    return result;
}

std::vector<std::string> VmFlags::ergonomic_heap_flags() const {
    std::vector<std::string> names;
    for (const auto& [name, flag] : flags_) {
        if (flag.is_ergonomic && is_about_heap(name)) names.push_back(name);
    }
    return names;
}

}  // namespace heapsnoop::hotspot
