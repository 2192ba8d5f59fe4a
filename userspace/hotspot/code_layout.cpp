#include "hotspot/code_layout.h"

#include <algorithm>
#include <array>

namespace heapsnoop::hotspot {
namespace {

constexpr std::array kCheckedVersions{11, 17, 21, 25};

/// Reads one thing after another, and remembers whether any was missing or out of range.
class LayoutReader {
public:
    LayoutReader(const Memory& memory, const VmStructs& structs) : memory_(memory), structs_(structs) {}

    bool has(std::string_view field) const { return structs_.offset(field).has_value(); }
    uint16_t offset(std::string_view field) { return small(structs_.offset(field)); }
    uint16_t offset(std::string_view field, std::string_view renamed) { return offset(has(field) ? field : renamed); }
    uint16_t size(std::string_view type) { return small(structs_.size(type)); }
    Address pointer(std::string_view static_field) { return need(structs_.value<Address>(memory_, static_field)); }
    template <typename T>
    T at(Address address) {
        return need(memory_.get<T>(address));
    }
    void require(bool condition) { whole_ &= condition; }
    bool whole() const { return whole_; }

private:
    template <typename T>
    T need(std::optional<T> value) {
        require(value.has_value());
        return value.value_or(0);
    }
    uint16_t small(std::optional<uint64_t> value) {
        constexpr uint64_t kLargest = 1024;
        require(value <= kLargest);
        return static_cast<uint16_t>(need(value));
    }

    const Memory& memory_;
    const VmStructs& structs_;
    bool whole_ = true;
};

void read_code_heaps(LayoutReader& in, hs_layout& layout) {
    const Address list = in.pointer("CodeCache::_heaps");
    const auto count = in.at<uint32_t>(list + in.offset("GrowableArrayBase::_len", "GenericGrowableArray::_len"));
    const auto items = in.at<Address>(list + in.offset("GrowableArray<int>::_data"));
    in.require(count >= 1 && count <= HS_MAX_CODE_HEAPS);
    const uint16_t low = in.offset("VirtualSpace::_low_boundary"), high = in.offset("VirtualSpace::_high_boundary");
    for (uint32_t i = 0; i < count && in.whole(); i++) {
        const auto heap = in.at<Address>(items + i * sizeof(Address));
        const Address space = heap + in.offset("CodeHeap::_memory");
        layout.heaps[i] = {in.at<Address>(space + low), in.at<Address>(space + high),
                           in.at<Address>(heap + in.offset("CodeHeap::_segmap") + low),
                           in.at<uint32_t>(heap + in.offset("CodeHeap::_log2_segment_size"))};
    }
}

hs_layout read_walker_layout(LayoutReader& in) {
    hs_layout layout{};
    const Address interpreter = in.pointer("AbstractInterpreter::_code");
    layout.interpreter_low = in.at<Address>(interpreter + in.offset("StubQueue::_stub_buffer"));
    layout.interpreter_high =
        layout.interpreter_low + in.at<uint32_t>(interpreter + in.offset("StubQueue::_buffer_limit"));
    layout.call_stub_return = in.pointer("StubRoutines::_call_stub_return_address");
    read_code_heaps(in, layout);
    layout.block_header_bytes = in.size("HeapBlock");
    layout.header_size = in.offset("CodeBlob::_header_size");
    layout.nmethod_bytes = in.size("nmethod");
    layout.frame_size = in.offset("CodeBlob::_frame_size");
    layout.compile_id = in.offset("nmethod::_compile_id");
    layout.state = in.offset("nmethod::_state");
    layout.orig_pc_offset = in.offset("nmethod::_orig_pc_offset");
    layout.deopt_is_offset = in.has("nmethod::_deopt_handler_offset") ? 1 : 0;
    layout.deopt_handler = in.offset("nmethod::_deopt_handler_offset", "CompiledMethod::_deopt_handler_begin");
    layout.wrapper_anchor = in.offset("JavaCallWrapper::_anchor");
    layout.has_sweeper = in.has("nmethod::_stack_traversal_mark") ? 1 : 0;
    return layout;
}

MethodLayout read_method_layout(LayoutReader& in) {
    return {
        .const_method = in.offset("Method::_constMethod"),
        .constants = in.offset("ConstMethod::_constants"),
        .const_method_words = in.offset("ConstMethod::_constMethod_size"),
        .flags = in.offset("ConstMethod::_flags", "ConstMethod::_flags._flags"),
        .code_bytes = in.offset("ConstMethod::_code_size"),
        .name_index = in.offset("ConstMethod::_name_index"),
        .bytecodes = in.size("ConstMethod"),
        .pool_holder = in.offset("ConstantPool::_pool_holder"),
        .pool_entries = in.size("ConstantPool"),
        .source_file_index =
            in.offset("InstanceKlass::_source_file_name_index", "ConstantPool::_source_file_name_index"),
        .source_file_in_class = in.has("InstanceKlass::_source_file_name_index"),
        .class_name = in.offset("Klass::_name"),
        .symbol_length = in.offset("Symbol::_length"),
        .symbol_body = in.offset("Symbol::_body"),
    };
}

NmethodLayout read_nmethod_layout(LayoutReader& in) {
    NmethodLayout layout{
        .separate_data = in.has("nmethod::_immutable_data"),
        .bytes = in.size("nmethod"),
        .block_used_before = static_cast<uint32_t>(in.size("HeapBlock") - in.offset("HeapBlock::Header::_used")),
        .method = in.offset("nmethod::_method", "CompiledMethod::_method"),
        .compile_id = in.offset("nmethod::_compile_id"),
        .code_start = in.offset("CodeBlob::_code_offset", "CodeBlob::_code_begin"),
        .pcs_offset = in.offset("nmethod::_scopes_pcs_offset"),
        .scopes_start = in.offset("nmethod::_scopes_data_offset", "CompiledMethod::_scopes_data_begin"),
    };
    if (layout.separate_data) {
        layout.immutable_data = in.offset("nmethod::_immutable_data");
        layout.mutable_data = in.offset("CodeBlob::_mutable_data");
        layout.relocation_bytes = in.offset("CodeBlob::_relocation_size");
    } else {
        layout.pcs_end_offset = in.offset("nmethod::_dependencies_offset");
        layout.metadata_offset = in.offset("nmethod::_metadata_offset");
    }
    return layout;
}

}  // namespace

std::optional<CodeLayout> CodeLayout::read(const Memory& memory, const VmStructs& structs, int major_version) {
    if (std::ranges::count(kCheckedVersions, major_version) == 0) return std::nullopt;
    LayoutReader in(memory, structs);
    const CodeLayout layout{major_version, read_walker_layout(in), read_method_layout(in), read_nmethod_layout(in)};
    return in.whole() ? std::optional(layout) : std::nullopt;
}

}  // namespace heapsnoop::hotspot
