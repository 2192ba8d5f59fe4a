#pragma once

#include <optional>

#include "bpf/protocol.h"
#include "hotspot/vm_structs.h"

namespace heapsnoop::hotspot {

/// Offsets in a JVM's methods and classes.
struct MethodLayout {
    uint32_t const_method;
    uint32_t constants, const_method_words, flags, code_bytes, name_index, bytecodes;
    uint32_t pool_holder, pool_entries;
    uint32_t source_file_index;
    bool source_file_in_class;  // JDK 11; later it is in the constant pool
    uint32_t class_name;
    uint32_t symbol_length, symbol_body;
};

/// Offsets in an nmethod. JDK 25 keeps the debug data outside it, and gives addresses as offsets.
struct NmethodLayout {
    bool separate_data;
    uint32_t bytes;
    uint32_t block_used_before;  // how far before it the code heap's flag is
    uint32_t method, compile_id, code_start;
    uint32_t pcs_offset, scopes_start;
    uint32_t pcs_end_offset, metadata_offset;                 // with the data inside
    uint32_t immutable_data, mutable_data, relocation_bytes;  // with the data outside
};

/// All that it takes to walk a JVM's stacks and name their frames.
struct CodeLayout {
    int major_version;
    hs_layout walker;
    MethodLayout method;
    NmethodLayout nmethod;

    /// Empty for a JDK whose frames have not been checked against JVMTI's, or that lacks a field.
    static std::optional<CodeLayout> read(const Memory& memory, const VmStructs& structs, int major_version);
};

}  // namespace heapsnoop::hotspot
