#include "hotspot/footprint/class_census.h"

#include "hotspot/cached_memory.h"
#include "hotspot/heap/java_class.h"
#include "hotspot/heap/z_heap.h"
#include "hotspot/method.h"
#include "hotspot/snapshot.h"

namespace heapsnoop::hotspot {
namespace {

constexpr uint32_t kMaxListItems = 1 << 18;

uint32_t field_offset(const std::optional<JavaClass>& type, std::string_view name) {
    if (!type) return 0;
    const auto field = std::ranges::find(type->fields, name, &JavaClass::Field::name);
    return field == type->fields.end() ? 0 : field->offset;
}

}  // namespace

/// Up to JDK 17 a method that is often called by reflection gets a class and a loader of its own.
bool ClassCensus::is_for_reflection(const Memory& memory, Address first_class) const {
    return first_class != 0 && read_symbol(memory, classes_.symbol, first_class + classes_.name)
                                   .value_or("")
                                   .starts_with("jdk/internal/reflect/Generated");
}

bool ClassCensus::refresh(const Memory& memory) {
    const size_t bytes = sizeof(Address) + std::max({classes_.loader_object, classes_.loader_holds_mirror,
                                                     classes_.loader_classes, classes_.loader_next});
    uint32_t count = 0;
    Address at = memory.at(classes_.first_loader);
    for (uint32_t left = kMaxListItems; left > 0; --left) {
        const Snapshot loader(memory, at, bytes);
        const auto holds_mirror = loader.at<uint8_t>(classes_.loader_holds_mirror);
        if (loader.empty() || holds_mirror > 1) return false;
        const auto first_class = loader.at<Address>(classes_.loader_classes);
        if (holds_mirror == 0 && !is_for_reflection(memory, first_class)) ++count;
        at = loader.at<Address>(classes_.loader_next);
        if (at != 0) continue;
        if (holds_mirror != 0 || loader.at<Address>(classes_.loader_object) != 0) return false;
        loaders_ = count;
        find_bits(memory, first_class);
        return true;
    }
    return false;
}

/// New classes join the front of the boot loader's list.
void ClassCensus::find_bits(const Memory& memory, Address first_class) {
    if (bits_ != 0 && atomic_long_ != 0) return;
    const CachedMemory cached(memory, 64 << 20);
    Address klass = first_class;
    for (uint32_t left = kMaxListItems; klass != 0 && klass != newest_boot_class_ && left > 0; --left) {
        const std::string name = read_symbol(cached, classes_.symbol, klass + classes_.name).value_or("");
        if (name == "java/nio/Bits") {
            bits_ = klass;
            counter_offset_ = field_offset(JavaClass::read(cached, classes_, objects_, klass), "RESERVED_MEMORY");
        } else if (name == "java/util/concurrent/atomic/AtomicLong") {
            atomic_long_ = klass;
            value_offset_ = field_offset(JavaClass::read(cached, classes_, objects_, klass), "value");
        }
        klass = cached.at(klass + classes_.next);
    }
    if (klass == 0 || klass == newest_boot_class_) newest_boot_class_ = first_class;
}

Address ClassCensus::object_at(const Memory& memory, Address slot, bool is_narrow) const {
    if (is_narrow) {
        const auto narrow = memory.at<uint32_t>(slot);
        return narrow == 0 ? 0 : objects_.references.widen(narrow);
    }
    const Address reference = memory.at(slot);
    return collector_ == events::Collector::kGenerationalZ ? ZPointer::decode(reference).address : reference;
}

std::optional<uint64_t> ClassCensus::direct_buffer_bytes(const Memory& memory) const {
    if (newest_boot_class_ == 0) return std::nullopt;
    if (bits_ == 0) return 0;
    // Either object may be moving.
    const Address mirror = object_at(memory, memory.at(bits_ + classes_.mirror), false);
    if (counter_offset_ == 0 || memory.at(mirror + objects_.mirror_class) != bits_) return std::nullopt;
    const Address counter = object_at(memory, mirror + counter_offset_, objects_.references.is_on);
    if (counter == 0) return 0;  // The class is not initialized.
    const Snapshot copy(memory, counter, std::min<uint32_t>(value_offset_, 64) + sizeof(uint64_t));
    if (value_offset_ == 0 || objects_.class_in(copy.at<uint64_t>(0), copy.at<uint64_t>(8)) != atomic_long_)
        return std::nullopt;
    return copy.at<uint64_t>(value_offset_);
}

}  // namespace heapsnoop::hotspot
