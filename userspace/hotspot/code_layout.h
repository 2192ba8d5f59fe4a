#pragma once

#include <optional>

#include "bpf/protocol.h"
#include "hotspot/vm_structs.h"

namespace heapsnoop::hotspot {

struct SymbolLayout {
    uint32_t length, body;
};

/// Offsets in a JVM's methods and classes.
struct MethodLayout {
    uint32_t const_method;
    uint32_t constants, const_method_words, flags, code_bytes, name_index, bytecodes;
    uint32_t pool_holder, pool_entries;
    uint32_t source_file_index;
    bool source_file_in_class;  // JDK 11; later it is in the constant pool
    uint32_t class_name;
    SymbolLayout symbol;
};

/// Offsets in an nmethod.
struct NmethodLayout {
    /// Where the debug data is. JDK 23 moved it out and turned addresses into offsets, and JDK 25 moved the metadata.
    enum class Data : uint8_t { kInBlob, kMetadataInBlob, kOutside };

    Data data;
    uint32_t bytes;
    uint32_t block_used_before;  // how far before it the code heap's flag is
    uint32_t method, compile_id, code_start;
    uint32_t pcs_offset, scopes_start;
    uint32_t pcs_end_offset;                  // kInBlob
    uint32_t metadata_offset;                 // kInBlob and kMetadataInBlob
    uint32_t data_offset;                     // kMetadataInBlob
    uint32_t immutable_data;                  // kMetadataInBlob and kOutside
    uint32_t mutable_data, relocation_bytes;  // kOutside
};

/// All that it takes to walk a JVM's stacks and name their frames.
struct CodeLayout {
    int major_version;
    hs_layout walker;
    MethodLayout method;
    NmethodLayout nmethod;

    /// Only a WalkerTrial shows that it is right.
    static CodeLayout read(vmstructs::Lookup& in, int major_version);
};

}  // namespace heapsnoop::hotspot
