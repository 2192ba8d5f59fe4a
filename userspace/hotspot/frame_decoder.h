#pragma once

#include <memory>
#include <unordered_map>

#include "hotspot/method.h"

namespace heapsnoop::hotspot {

/// A counter in the JVM that rises by more than `slack` before the memory of an unloaded class is reused.
struct ClassEpoch {
    Address address = 0;
    uint64_t slack = 0;
};

/// Names the frames that the eBPF walker found, a moment after it found them.
///
/// Meanwhile their code or classes may have been unloaded, and the memory reused. So each frame is checked after it
/// has been read, and one that cannot be vouched for gets no name rather than another method's.
class FrameDecoder {
public:
    struct Location {
        std::shared_ptr<const Method> method;
        uint32_t line;
    };

    /// `memory` must outlive the decoder.
    FrameDecoder(const Memory& memory, const CodeLayout& layout, ClassEpoch epoch)
        : memory_(memory), layout_(layout), epoch_(epoch) {}

    /// Innermost first, and empty on failure. `class_epoch` is the counter's value when the frame was on the stack.
    std::vector<Location> decode(const hs_frame& frame, uint64_t class_epoch);

    /// Whether classes may have been unloaded since the frame that was last decoded was on its stack.
    bool classes_unloaded_since() const;

    /// Before JDK 20 the sweeper frees code within milliseconds once a code heap is 90% full. This is true from 80% on.
    bool may_sweep_eagerly() const;

    /// For when methods may have been freed without a class being unloaded, as after a redefinition.
    void forget_methods();

private:
    std::vector<Location> decode_interpreted(Address method, Address bytecode);
    std::vector<Location> decode_compiled(Address pc, Address blob, uint32_t compile_id);
    std::shared_ptr<const Method> method_at(Address address);

    const Memory& memory_;
    CodeLayout layout_;
    ClassEpoch epoch_;
    uint64_t methods_epoch_ = 0;
    std::unordered_map<Address, std::shared_ptr<const Method>> methods_;
    ClassesByPool classes_;  // of those methods
    size_t methods_bytes_ = 0;
    std::unordered_map<Address, size_t> class_name_hashes_;  // of the classes in frames that were vouched for
};

}  // namespace heapsnoop::hotspot
