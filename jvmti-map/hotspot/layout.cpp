#include "jvmti-map/hotspot/layout.h"

#include <dlfcn.h>

#include "jvmti-map/hotspot/safe_memory.h"
#include "vmstructs/perf_counters.h"

namespace helper::hotspot {
namespace {

using vmstructs::Address;
using vmstructs::Lookup;

/// Confirms one need after another, each against what JNI and JVMTI say.
class LayoutChecker {
public:
    LayoutChecker(JNIEnv* jni, const SafeMemory& memory) : jni_(jni), memory_(memory), constants_(memory) {}

    std::optional<Layout> run() {
        table_.read(constants_, [&](const char* name) { return reinterpret_cast<Address>(libjvm_symbol(name)); });
        layout_.max_memory = reinterpret_cast<jlong (*)()>(libjvm_symbol("JVM_MaxMemory"));
        layout_.total_memory = reinterpret_cast<jlong (*)()>(libjvm_symbol("JVM_TotalMemory"));
        layout_.free_memory = reinterpret_cast<jlong (*)()>(libjvm_symbol("JVM_FreeMemory"));
        jint version = 0;
        jvmti->GetVersionNumber(&version);
        layout_.major_version = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
        layout_.sampler_miscounts = layout_.major_version < 25;
        layout_.has_jdk11_sampler = layout_.major_version < 12;
        layout_.moves_humongous = layout_.major_version >= 21;

        read_flags();
        read_counters();
        confirm(HS_NEED_HANDLES, [&](Lookup& in) { return check_handles(in); });
        const Address thread = own_thread();
        layout_.jni_offset = reinterpret_cast<Address>(jni_) - thread;
        layout_.thread_list = confirm(HS_NEED_THREAD_LIST, [&](Lookup& in) { return read_list(in, thread); });
        layout_.thread_counters = confirm(HS_NEED_THREAD_COUNTERS, [&](Lookup& in) { return read_tlab(in, thread); });
        layout_.thread_anchor = confirm(HS_NEED_THREAD_ANCHOR, [&](Lookup& in) { return read_anchor(in, thread); });
        if (layout_.collector == vmstructs::Collector::kGenerationalZ) {
            layout_.z = confirm(HS_NEED_SPACES, [&](Lookup& in) { return read_z_tables(in); });
        } else {
            layout_.spaces = confirm(HS_NEED_SPACES, [&](Lookup& in) { return read_spaces(in); });
        }
        if (layout_.spaces.regions.table != 0)
            layout_.array_header = confirm(0, [&](Lookup& in) { return find_array_header(in); });
        layout_.mirror_class = confirm(0, [](Lookup& in) { return in.value<uint32_t>(vmstructs::Id::kMirrorKlass); });
        return out_of_memory_ ? std::nullopt : std::optional(layout_);
    }

private:
    template <typename Read>
    std::invoke_result_t<Read, Lookup&> confirm(uint32_t need, Read read) {
        const auto scoped = [&](Lookup& in) {
            const JniScope scope(jni_);  // which also waits out a pause
            return read(in);
        };
        const auto found = vmstructs::confirm(memory_, table_, scoped);
        if (found) layout_.confirmed |= need;
        return *found;
    }

    void read_flags() {
        const auto flags = vmstructs::confirm(constants_, table_, vmstructs::FlagTable::read);
        if (!flags) return;
        layout_.confirmed |= HS_NEED_FLAGS;
        layout_.collector = vmstructs::collector_of(constants_, *flags, layout_.major_version);
        layout_.uses_tlabs = flags->is_on(constants_, "UseTLAB");
        layout_.checks_jni = flags->is_on(constants_, "CheckJNICalls");

        const Address region_bytes = flags->find(constants_, "G1HeapRegionSize", vmstructs::FlagType::kSize);
        layout_.g1_region_bytes = vmstructs::Reader(memory_).get<uint64_t>(region_bytes).value_or(0);
    }

    void read_counters() {
        const auto counters = confirm(HS_NEED_PERF_COUNTERS, vmstructs::PerfCounters::read);
        const auto number = [&](std::string_view name) { return counters.number(constants_, name); };
        layout_.counters = {.young_collections = number("sun.gc.collector.0.invocations"),
                            .full_collections = number("sun.gc.collector.1.invocations"),
                            .young_entry_ns = number("sun.gc.collector.0.lastEntryTime"),
                            .young_exit_ns = number("sun.gc.collector.0.lastExitTime"),
                            .cause = counters.text(constants_, "sun.gc.cause"),
                            .last_cause = counters.text(constants_, "sun.gc.lastCause"),
                            .compiles = layout_.major_version < 20 ? number("sun.ci.totalCompiles") : 0,
                            .unloaded_classes = number("java.cls.unloadedClasses"),
                            .z_major_pauses = number("sun.gc.collector.2.invocations")};
    }

    /// After the first failure it asks no more of a heap that is full.
    template <typename Array = jbyteArray>
    Array new_array(jsize length, Array (JNIEnv::*make)(jsize) = &JNIEnv::NewByteArray) {
        Array array = out_of_memory_ ? nullptr : (jni_->*make)(length);
        out_of_memory_ = array == nullptr;
        jni_->ExceptionClear();
        return array;
    }

    /// A handle points at a word that holds its object's address.
    bool check_handles(Lookup& in) {
        jobject one = new_array(1), other = new_array(1);
        jweak weak = jni_->NewWeakGlobalRef(one);
        const Address in_weak = in.at(slot_of(weak)), address = in.at(slot_of(one));
        in.require(address == in.at(slot_of(jni_->NewLocalRef(one))) && address != in.at(slot_of(other)));
        // The concurrent collectors colour it, or leave it stale. Their handles are never compared.
        using enum vmstructs::Collector;
        const vmstructs::Collector collector = layout_.collector;
        in.require(in_weak == address || (collector != kG1 && collector != kParallel && collector != kSerial));
        jni_->DeleteWeakGlobalRef(weak);
        return true;
    }

    /// The JNIEnv is a member of the JavaThread, at an offset that is not exported. 0 if that is not so.
    Address own_thread() const {
        constexpr Address kLargestThreadBytes = 16384;
        const JniScope scope(jni_);
        jthread self = nullptr;
        if (jvmti->GetCurrentThread(&self) != JVMTI_ERROR_NONE) return 0;
        jfieldID eetop = jni_->GetFieldID(jni_->GetObjectClass(self), "eetop", "J");
        const Address thread = eetop != nullptr ? jni_->GetLongField(self, eetop) : 0;
        return reinterpret_cast<Address>(jni_) - thread < kLargestThreadBytes ? thread : 0;
    }

    static vmstructs::ThreadList read_list(Lookup& in, Address own) {
        const auto list = vmstructs::ThreadList::read(in);
        bool has_own = false;
        if (!in.gap()) list.for_each(in.memory(), [&](Address thread) { has_own |= thread == own; });
        in.require(has_own);
        return list;
    }

    /// A new object adds its size to the count, and lies at the top of the TLAB if there is one.
    vmstructs::ThreadCounters read_tlab(Lookup& in, Address thread) {
        const auto counters = vmstructs::ThreadCounters::read(in, layout_.major_version);
        if (in.gap()) return counters;
        in.require(in.at<uint32_t>(thread + counters.exit_state) == counters.running);
        const auto word = [&](uint32_t offset) { return in.at(thread + offset); };
        const uint64_t before_bytes = counters.allocated_bytes(word);
        jobject object = new_array(1);
        jlong size_bytes = 0;
        if (object != nullptr) jvmti->GetObjectSize(object, &size_bytes);
        in.require(counters.allocated_bytes(word) == before_bytes + size_bytes);
        const Address top = word(counters.tlab_top);
        in.require(top == 0 || top == in.at(slot_of(object)) + size_bytes);
        return counters;
    }

    /// This thread has no Java frames, and its stack is readable from here to its base.
    static vmstructs::ThreadAnchor read_anchor(Lookup& in, Address thread) {
        constexpr uint64_t kMaxUsedStackBytes = 1 << 20, kPageBytes = 4096;
        const auto anchor = vmstructs::ThreadAnchor::read(in);
        const auto here = reinterpret_cast<Address>(__builtin_frame_address(0));
        const Address base = in.at(thread + anchor.stack_base);
        in.require(in.at(thread + anchor.sp) == 0 && base - here < kMaxUsedStackBytes);
        for (Address end = base; end > here && !in.gap(); end -= kPageBytes) in.at<char>(end - 1);
        return anchor;
    }

    /// A new object lies in the heap, and with G1 in an eden region.
    vmstructs::Spaces read_spaces(Lookup& in) {
        in.require(layout_.has(HS_NEED_FLAGS));
        const auto spaces = vmstructs::Spaces::read(in, layout_.collector);
        if (in.gap() || spaces.heap_end == 0) return spaces;
        const Address object = in.at(slot_of(new_array(1)));
        in.require(object >= spaces.heap_start && object < spaces.heap_end);
        if (const vmstructs::G1Regions& regions = spaces.regions; regions.table != 0) {
            const Address region = in.at(regions.table + ((object >> regions.shift) - regions.first) * sizeof(Address));
            in.require(in.at<uint32_t>(region + regions.type) == regions.eden_tag);
        }
        return spaces;
    }

    vmstructs::ZTables read_z_tables(Lookup& in) {
        auto tables = vmstructs::ZTables::read(in);
        if (!in.gap()) tables.probe(in, in.at(slot_of(new_array(1))));
        return tables;
    }

    /// Picks the mask that tells arrays apart by their class and length, and not by their contents.
    ArrayHeaderMask find_array_header(Lookup& in) {
        constexpr uint64_t kAll = UINT64_MAX, kHalf = UINT32_MAX, kCompactClass = kAll << 42;
        // With compact headers, with compressed class pointers, and with neither
        constexpr ArrayHeaderMask kMasks[] = {{kCompactClass, kHalf, 0}, {0, kAll, 0}, {0, kAll, kHalf}};
        constexpr jsize kLength = 16;
        jbyteArray plain = new_array(kLength), filled = new_array(kLength), longer = new_array(kLength + 1);
        jbooleanArray other_class = new_array(kLength, &JNIEnv::NewBooleanArray);
        if (out_of_memory_) return {};
        std::array<jbyte, kLength> ones;
        ones.fill(-1);
        jni_->SetByteArrayRegion(filled, 0, kLength, ones.data());
        for (const ArrayHeaderMask& mask : kMasks) {
            const auto shape = [&](jobject array) {
                auto words = in.at<ArrayHeaderMask>(in.at(slot_of(array)));
                for (size_t i = 0; i < words.size(); i++) words[i] &= mask[i];
                return words;
            };
            if (shape(plain) == shape(filled) && shape(plain) != shape(longer) && shape(plain) != shape(other_class))
                return mask;
        }
        in.require(false);
        return {};
    }

    JNIEnv* jni_;
    const SafeMemory& memory_;
    const CachedMemory constants_;
    vmstructs::Table table_;
    Layout layout_{};
    bool out_of_memory_ = false;
};

}  // namespace

void* libjvm_symbol(const char* name) {
    static void* libjvm;
    if (Dl_info library{};
        libjvm == nullptr && dladdr(reinterpret_cast<void*>(jvmti->functions->GetPhase), &library) != 0)
        libjvm = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return libjvm != nullptr ? dlsym(libjvm, name) : nullptr;
}

std::optional<Layout> Layout::confirm(JNIEnv* jni) {
    const SafeMemory memory;
    return memory.is_open() ? LayoutChecker(jni, memory).run() : std::nullopt;
}

}  // namespace helper::hotspot
