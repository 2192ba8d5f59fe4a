#include "jvmti-map/vm.h"

#include <dlfcn.h>

namespace helper::vm {
namespace {

void* libjvm;
int major;

struct Table {
    uintptr_t first = 0;
    uintptr_t stride = 0;
    uintptr_t type_name = 0;
};
Table fields, types;
uintptr_t field_name, field_type, field_is_static, field_offset, field_address, type_size;

uintptr_t exported(const char* name) {
    const void* address = symbol(name);
    return address != nullptr ? *static_cast<const uintptr_t*>(address) : 0;
}

bool lists(const char* names, const char* name) {
    const size_t length = strlen(name);
    for (const char* next = names; next != nullptr; next = strchr(next, '|')) {
        if (*next == '|') next++;
        if (strncmp(next, name, length) == 0 && (next[length] == '|' || next[length] == '\0')) return true;
    }
    return false;
}

template <typename Matches>
uintptr_t find(const Table& table, const char* names, Matches matches) {
    for (uintptr_t entry = table.first; entry != 0; entry += table.stride) {
        const char* type = load<const char*>(entry + table.type_name);
        if (type == nullptr) break;
        if (matches(entry) && lists(names, type)) return entry;
    }
    return 0;
}

uintptr_t find_field(const char* types, const char* name) {
    return find(fields, types,
                [&](uintptr_t entry) { return strcmp(load<const char*>(entry + field_name), name) == 0; });
}

}  // namespace

void init(JavaVM* java_vm) {
    Dl_info library{};
    if (dladdr(reinterpret_cast<void*>(java_vm->functions->GetEnv), &library) != 0) {
        libjvm = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    }
    fields = {exported("gHotSpotVMStructs"), exported("gHotSpotVMStructEntryArrayStride"),
              exported("gHotSpotVMStructEntryTypeNameOffset")};
    field_name = exported("gHotSpotVMStructEntryFieldNameOffset");
    field_type = exported("gHotSpotVMStructEntryTypeStringOffset");
    field_is_static = exported("gHotSpotVMStructEntryIsStaticOffset");
    field_offset = exported("gHotSpotVMStructEntryOffsetOffset");
    field_address = exported("gHotSpotVMStructEntryAddressOffset");
    types = {exported("gHotSpotVMTypes"), exported("gHotSpotVMTypeEntryArrayStride"),
             exported("gHotSpotVMTypeEntryTypeNameOffset")};
    type_size = exported("gHotSpotVMTypeEntrySizeOffset");

    jint version = 0;
    jvmti->GetVersionNumber(&version);
    major = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
}

int major_version() { return major; }

void* symbol(const char* name) { return libjvm != nullptr ? dlsym(libjvm, name) : nullptr; }

int64_t field(const char* types, const char* name) {
    const uintptr_t entry = find_field(types, name);
    if (entry == 0) return kMissing;
    return load<int64_t>(entry + (load<int32_t>(entry + field_is_static) != 0 ? field_address : field_offset));
}

bool is_pointer(const char* types, const char* name) {
    const uintptr_t entry = find_field(types, name);
    const char* type = entry != 0 ? load<const char*>(entry + field_type) : nullptr;
    return type != nullptr && strchr(type, '*') != nullptr;
}

uintptr_t static_pointer(const char* types, const char* name) {
    const int64_t address = field(types, name);
    return address != kMissing ? load<uintptr_t>(address) : 0;
}

uintptr_t flag(const char* name) {
    const uintptr_t type = find(types, "JVMFlag", [](uintptr_t) { return true; });
    const uintptr_t first = static_pointer("JVMFlag", "flags");
    const int64_t name_offset = field("JVMFlag", "_name");
    const int64_t value_offset = field("JVMFlag", "_addr");
    if (type == 0 || first == 0 || name_offset == kMissing || value_offset == kMissing) return 0;
    for (uintptr_t entry = first;; entry += load<uint64_t>(type + type_size)) {
        const char* candidate = load<const char*>(entry + name_offset);
        if (candidate == nullptr) return 0;
        if (strcmp(candidate, name) == 0) return load<uintptr_t>(entry + value_offset);
    }
}

bool flag_is_on(const char* name) {
    const uintptr_t value = flag(name);
    return value != 0 && load<bool>(value);
}

uintptr_t perf_counter(const char* name) {
    // The layout of hsperfdata, version 2.
    constexpr uintptr_t kFirstEntry = 24, kEntryCount = 28, kEntryName = 4, kEntryData = 16;
    const uintptr_t prologue = static_pointer("PerfMemory", "_prologue");
    if (prologue == 0) return 0;
    uintptr_t entry = prologue + load<int32_t>(prologue + kFirstEntry);
    for (int32_t left = load<int32_t>(prologue + kEntryCount); left > 0; left--, entry += load<int32_t>(entry)) {
        if (strcmp(reinterpret_cast<const char*>(entry + load<int32_t>(entry + kEntryName)), name) == 0) {
            return entry + load<int32_t>(entry + kEntryData);
        }
    }
    return 0;
}

}  // namespace helper::vm
