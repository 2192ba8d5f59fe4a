#pragma once

#include <string_view>
#include <vector>

#include "recording/schema.h"

namespace heapsnoop::recording {

/// Turns untrusted records into events. The sink sees one Start, first; only ids that are defined; only valid UTF-8;
/// and no stack deeper than kMaxStackDepth. Enumerators may be ones that this version does not know.
class Decoder {
public:
    static constexpr size_t kMaxStackDepth = 65535;

    explicit Decoder(events::Sink& sink) : sink_(sink) {}

    /// Takes whole records. Throws Damage.
    void decode(std::string_view records);
    bool has_started() const { return has_started_; }

private:
    template <typename Record>
    void decode_as(std::string_view body);
    void check_depth(const events::Stack& stack);

    events::Sink& sink_;
    Records before_;
    Definitions definitions_;
    std::vector<uint16_t> stack_depths_{0};
    bool has_started_ = false;
};

}  // namespace heapsnoop::recording
