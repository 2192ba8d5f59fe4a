#include "recording/decoder.h"

#include <array>
#include <limits>

#include "recording/damage.h"
#include "util/text.h"

namespace heapsnoop::recording {
namespace {

[[noreturn, gnu::noinline]] void refuse(const char* fault) { throw Damage("{}", fault); }

class Cursor {
public:
    explicit Cursor(std::string_view bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

    bool at_end() const { return next_ == end_; }

    /// 0 at the end, which is how fields that an older writer did not know get their value.
    [[gnu::always_inline]] uint64_t varint() {
        if (at_end()) return 0;
        uint64_t byte = static_cast<uint8_t>(*next_++);
        uint64_t value = byte & 0x7f;
        for (int shift = 7; byte >= 0x80; shift += 7) {
            if (at_end()) refuse("a number is cut off");
            byte = static_cast<uint8_t>(*next_++);
            if (shift == 63 && byte > 1) refuse("a number is too large");
            value |= (byte & 0x7f) << shift;
        }
        return value;
    }

    /// A length, and that many bytes.
    [[gnu::always_inline]] std::string_view bytes() {
        const uint64_t size = varint();
        if (size > static_cast<size_t>(end_ - next_)) refuse("a length points past the end");
        next_ += size;
        return {next_ - size, size};
    }

private:
    const char* next_;
    const char* end_;
};

class FieldReader {
public:
    FieldReader(std::string_view body, const Definitions& definitions) : cursor_(body), definitions_(definitions) {}

    template <typename Number>
    void number(Number& value) {
        if constexpr (std::is_enum_v<Number>) {
            std::underlying_type_t<Number> underlying{};
            number(underlying);
            value = static_cast<Number>(underlying);
        } else {
            value = static_cast<Number>(at_most(std::numeric_limits<Number>::max(), "a number is too large"));
        }
    }

    void delta(uint64_t& value, uint64_t base) { value = base + unzigzag(cursor_.varint()); }
    void id(uint32_t& value, Table table) { value = at_most(definitions_.last(table), "an id is not defined"); }

    void recent_id(uint32_t& value, Table table) {
        id(value, table);
        if (value != 0) value = definitions_.last(table) - value + 1;
    }

    void time(uint64_t& value_ns, uint64_t base_ns) {
        const uint64_t code = cursor_.varint();
        value_ns = base_ns + (code == 1 ? unzigzag(cursor_.varint()) : unzigzag(code >> 1) * 1000);
    }

    void guessed(uint64_t& value, uint64_t guess, uint64_t base) {
        value = cursor_.varint() == 0 ? guess : base + unzigzag(cursor_.varint());
    }

    void string(std::string& value) { value = valid_utf8(cursor_.bytes()); }

    void strings(std::vector<std::string>& values) {
        for (uint64_t count = cursor_.varint(); count > 0; --count) {
            if (cursor_.at_end()) refuse("a list is cut off");
            string(values.emplace_back());
        }
    }

private:
    uint64_t at_most(uint64_t limit, const char* fault) {
        const uint64_t value = cursor_.varint();
        if (value > limit) refuse(fault);
        return value;
    }

    Cursor cursor_;
    const Definitions& definitions_;
};

}  // namespace

template <typename Record>
[[gnu::flatten]] void Decoder::decode_as(std::string_view body) {
    if (has_started_ == std::is_same_v<Record, events::Start>) refuse("the start record is missing or repeated");
    has_started_ = true;

    events::Event event(std::in_place_type<Record>);
    auto& record = std::get<Record>(event);
    auto& before = std::get<Record>(before_);
    FieldReader reader(body, definitions_);
    fields(reader, record, before);
    if constexpr (std::is_same_v<Record, events::Stack>) check_depth(record);
    definitions_.count(record);
    sink_.accept(event);
    before = std::move(record);
}

void Decoder::check_depth(const events::Stack& stack) {
    const size_t depth = stack_depths_[stack.caller] + 1U;
    if (depth > kMaxStackDepth) throw Damage("a stack is deeper than {} frames", kMaxStackDepth);
    stack_depths_.push_back(depth);
}

void Decoder::decode(std::string_view records) {
    static constexpr auto kDecoders = []<typename... Record>(std::tuple<Record...>* /*types*/) {
        return std::array{&Decoder::decode_as<Record>...};
    }(static_cast<Records*>(nullptr));

    for (Cursor cursor(records); !cursor.at_end();) {
        const uint64_t tag = cursor.varint();
        if (cursor.at_end()) refuse("a record is cut off");
        const std::string_view body = cursor.bytes();
        if (tag >= 1 && tag <= kDecoders.size()) (this->*kDecoders[tag - 1])(body);
    }
}

}  // namespace heapsnoop::recording
