#include "hotspot/code_layout.h"

#include "hotspot/frame_shape.h"
#include "vmstructs/threads.h"

namespace heapsnoop::hotspot {
namespace {

using vmstructs::Id;
using vmstructs::Lookup;
using enum vmstructs::Id;

/// Every structure here is small, and each read of one is as long as it says.
uint16_t small(Lookup& in, Id id, uint64_t largest = 1024) {
    const uint64_t value = in[id];
    in.require(value <= largest);
    return static_cast<uint16_t>(value);
}

void read_code_heaps(Lookup& in, hs_layout& layout) {
    const Address list = in.value(kCodeHeaps);
    const auto count = in.value<uint32_t>(kArrayLength, list);
    const Address items = in.value(kArrayData, list);
    in.require(count >= 1 && count <= HS_MAX_CODE_HEAPS);
    for (uint32_t i = 0; i < count && !in.gap(); i++) {
        const Address heap = in.at(items + i * sizeof(Address));
        const Address space = heap + in[kCodeHeapMemory];
        layout.heaps[i] = {in.value(kSpaceLow, space), in.value(kSpaceHigh, space),
                           in.value(kSpaceLow, heap + in[kCodeHeapSegmentMap]),
                           in.value<uint32_t>(kCodeHeapSegmentShift, heap)};
    }
}

hs_layout read_walker_layout(Lookup& in, int major_version) {
    const auto in_blob = [&](Id id) { return small(in, id, HS_BLOB_BYTES); };
    hs_layout layout{};
    vmstructs::ThreadAnchor::read(in);
    const Address interpreter = in.value(kInterpreter);
    layout.interpreter_low = in.value(kStubBuffer, interpreter);
    layout.interpreter_high = layout.interpreter_low + in.value<uint32_t>(kStubBufferBytes, interpreter);
    layout.call_stub_return = in.value(kCallStubReturn);
    read_code_heaps(in, layout);
    layout.block_header_bytes = small(in, kHeapBlockBytes);
    layout.header_size = in_blob(kBlobHeaderBytes);
    layout.nmethod_bytes = small(in, kNmethodBytes);
    layout.frame_size = in_blob(kBlobFrameWords);
    layout.compile_id = in_blob(kCompileId);
    layout.orig_pc_offset = in_blob(kOriginalPcOffset);
    if (in.prefers(kDeoptOffset, kDeoptBegin)) {
        layout.deopt_is_offset = 1;
        layout.deopt_handler = in_blob(kDeoptOffset);
        layout.deopt_mh_handler = in.has(kDeoptMhOffset) ? in_blob(kDeoptMhOffset) : layout.deopt_handler;
    } else {
        layout.deopt_handler = in_blob(kDeoptBegin);
        layout.deopt_mh_handler = in_blob(kDeoptMhBegin);
    }
    layout.wrapper_anchor = small(in, kCallWrapperAnchor);
    // JDK 20 removed the sweeper (JDK-8290025).
    layout.has_sweeper = major_version < 20 ? 1 : 0;
    if (layout.has_sweeper != 0) layout.state = small(in, kNmethodState);

    // The first stacks show whether most of this is right. These matter only in rare frames, so their neighbours vouch
    // for them: an anchor of three words and the result end a wrapper.
    in.require(layout.compile_id == layout.orig_pc_offset + sizeof(int32_t));
    in.require(layout.wrapper_anchor + 4 * sizeof(Address) == in[kCallWrapperBytes]);
    require_frame_shape(in);
    return layout;
}

MethodLayout read_method_layout(Lookup& in) {
    const bool source_file_in_class = !in.prefers(kPoolSourceFile, kClassSourceFile);
    return {
        .const_method = small(in, kConstMethod),
        .constants = small(in, kConstMethodPool),
        .const_method_words = small(in, kConstMethodWords),
        .flags = small(in, kConstMethodFlags),
        .code_bytes = small(in, kConstMethodCodeBytes),
        .name_index = small(in, kConstMethodName),
        .bytecodes = small(in, kConstMethodBytes),
        .pool_holder = small(in, kPoolHolder),
        .pool_entries = small(in, kPoolBytes),
        .source_file_index = small(in, source_file_in_class ? kClassSourceFile : kPoolSourceFile),
        .source_file_in_class = source_file_in_class,
        .class_name = small(in, kClassName),
        .symbol = {small(in, kSymbolLength), small(in, kSymbolBody)},
    };
}

NmethodLayout read_nmethod_layout(Lookup& in) {
    in.require(in[kPcDescBytes] == 16 && in[kPcDescPc] == 0 && in[kPcDescScope] == 4);
    NmethodLayout layout{
        .bytes = small(in, kNmethodBytes),
        .block_used_before = static_cast<uint32_t>(in[kHeapBlockBytes] - in[kHeapBlockUsed]),
        .method = small(in, kNmethodMethod),
        .compile_id = small(in, kCompileId),
        .pcs_offset = small(in, kPcsOffset),
    };
    in.require(in[kHeapBlockUsed] < in[kHeapBlockBytes]);
    if (!in.prefers(kImmutableData, kScopesBegin)) {
        layout.data = NmethodLayout::Data::kInBlob;
        layout.code_start = small(in, kBlobCodeBegin);
        layout.scopes_start = small(in, kScopesBegin);
        layout.pcs_end_offset = small(in, kDependenciesOffset);
        layout.metadata_offset = small(in, kMetadataInBlob);
        return layout;
    }
    layout.immutable_data = small(in, kImmutableData);
    layout.code_start = small(in, kBlobCodeOffset);
    layout.scopes_start = small(in, kScopesOffset);
    if (in.prefers(kBlobMutableData, kMetadataInData)) {
        layout.data = NmethodLayout::Data::kOutside;
        layout.mutable_data = small(in, kBlobMutableData);
        layout.relocation_bytes = small(in, kBlobRelocationBytes);
    } else {
        layout.data = NmethodLayout::Data::kMetadataInBlob;
        layout.data_offset = small(in, kBlobDataOffset);
        layout.metadata_offset = small(in, kMetadataInData);
    }
    return layout;
}

}  // namespace

CodeLayout CodeLayout::read(Lookup& in, int major_version) {
    return {major_version, read_walker_layout(in, major_version), read_method_layout(in), read_nmethod_layout(in)};
}

}  // namespace heapsnoop::hotspot
