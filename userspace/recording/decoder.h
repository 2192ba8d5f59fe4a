#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "recording/schema.h"

namespace heapsnoop::recording {

/// Turns untrusted records into events. The sink sees one Start, first; only ids that are defined; only valid UTF-8;
/// no stack deeper than kMaxStackDepth; and only searches that are whole and pass `check_search`. Enumerators may be
/// ones that this version does not know.
class Decoder {
public:
    static constexpr size_t kMaxStackDepth = 65535;

    explicit Decoder(events::Sink& sink) : sink_(sink) {}

    /// Takes whole records. Throws Damage.
    void decode(std::string_view records);
    bool has_started() const { return has_started_; }

private:
    template <typename Record>
    using Run = std::array<Record, 128>;

    template <typename Record>
    void decode_as(std::string_view body);
    /// Decodes the records of this type with which `records` begins, and returns the rest.
    template <typename Record>
    std::string_view decode_run(std::string_view records);
    void decode_search_piece(std::string_view body);
    void check_depth(const events::Stack& stack);

    events::Sink& sink_;
    Records before_;
    std::tuple<Run<events::Sample>, Run<events::Free>> runs_;
    Definitions definitions_;
    std::vector<uint16_t> stack_depths_{0};
    std::string search_;  // its pieces so far
    bool has_started_ = false;
};

}  // namespace heapsnoop::recording
