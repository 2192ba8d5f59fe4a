#include "recording/decoder.h"

#include <endian.h>

#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "recording/damage.h"
#include "recording/search_check.h"
#include "util/text.h"

namespace heapsnoop::recording {
namespace {

[[noreturn, gnu::noinline]] void refuse(const char* fault) { throw Damage("{}", fault); }

class Cursor {
public:
    explicit Cursor(std::string_view bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

    bool at_end() const { return next_ == end_; }
    std::string_view rest() const { return {next_, end_}; }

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

    /// The same for a number whose length varies from record to record, so that a loop's end would be mispredicted.
    [[gnu::always_inline]] uint64_t erratic_varint() {
        uint32_t word = 0;
        if (end_ - next_ < 4) return varint();
        std::memcpy(&word, next_, sizeof word);
        word = le32toh(word);
        const uint32_t last_bytes = ~word & 0x80808080;
        if (last_bytes == 0) return varint();
        next_ += std::countr_zero(last_bytes) / 8 + 1;
        word &= last_bytes ^ (last_bytes - 1);
        return (word & 0x7f) | (word >> 1 & 0x3f80) | (word >> 2 & 0x1fc000) | (word >> 3 & 0xfe00000);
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
            const uint64_t stored = sizeof value == 1 ? cursor_.varint() : cursor_.erratic_varint();
            if (stored > std::numeric_limits<Number>::max()) refuse("a number is too large");
            value = static_cast<Number>(stored);
        }
    }

    void number_or(auto& value, auto if_missing) {
        if (!cursor_.at_end()) return number(value);
        value = if_missing;
    }

    void last_number(auto& value) { number(value); }
    void delta(uint64_t& value, uint64_t base) { value = base + unzigzag(cursor_.varint()); }

    void id(uint32_t& value, Table table) {
        const uint64_t stored = cursor_.erratic_varint();
        if (stored > definitions_.last(table)) refuse("an id is not defined");
        value = stored;
    }

    void recent_id(uint32_t& value, Table table) {
        id(value, table);
        if (value != 0) value = definitions_.last(table) - value + 1;
    }

    void time(uint64_t& value_ns, uint64_t base_ns) {
        const uint64_t code = cursor_.erratic_varint();
        value_ns = base_ns + (code == 1 ? unzigzag(cursor_.varint()) : unzigzag(code >> 1) * 1000);
    }

    void guessed(uint64_t& value, uint64_t guess, uint64_t base) {
        value = cursor_.varint() == 0 ? guess : base + unzigzag(cursor_.erratic_varint());
    }

    void string(std::string& value) { value = valid_utf8(cursor_.bytes()); }

    void strings(std::vector<std::string>& values) {
        for (uint64_t count = cursor_.varint(); count > 0; --count) {
            if (cursor_.at_end()) refuse("a list is cut off");
            string(values.emplace_back());
        }
    }

    void list(auto& items, size_t most) {
        const uint64_t count = cursor_.varint();
        if (count > most) refuse("a list is too long");
        while (items.size() < count) {
            if (cursor_.at_end()) refuse("a list is cut off");
            fields(*this, items.emplace_back());
        }
    }

private:
    Cursor cursor_;
    const Definitions& definitions_;
};

template <typename Record>
bool starts_with_a(std::string_view records) {
    static_assert(tag_of<Record>() < 0x80, "the tag must be one byte");
    return !records.empty() && records.front() == static_cast<char>(tag_of<Record>());
}

std::string_view take_body(Cursor& cursor) {
    if (cursor.at_end()) refuse("a record is cut off");
    return cursor.bytes();
}

void deliver(std::span<const events::Sample> samples, events::Sink& sink) { sink.accept_samples(samples); }
void deliver(std::span<const events::Free> frees, events::Sink& sink) { sink.accept_frees(frees); }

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

template <typename Record>
[[gnu::flatten]] std::string_view Decoder::decode_run(std::string_view records) {
    if (!has_started_) refuse("the start record is missing or repeated");
    auto& run = std::get<Run<Record>>(runs_);
    const Record* before = &std::get<Record>(before_);
    size_t count = 0;
    while (count < run.size() && starts_with_a<Record>(records)) {
        Cursor cursor(records.substr(1));
        FieldReader reader(take_body(cursor), definitions_);
        fields(reader, run[count], *before);
        before = &run[count++];
        records = cursor.rest();
    }
    std::get<Record>(before_) = *before;
    deliver(std::span(run).first(count), sink_);
    return records;
}

void Decoder::decode_search_piece(std::string_view body) {
    if (!has_started_) refuse("the start record is missing or repeated");
    Cursor cursor(body);
    const bool is_last = cursor.varint() != 0;
    search_ += cursor.bytes();
    if (search_.size() > kMaxSearchBytes) refuse("a search is too large");
    if (!is_last) return;

    const std::string whole = std::exchange(search_, {});
    FieldReader reader(whole, definitions_);
    events::Retention search;
    fields(reader, search);
    check_search(search);
    sink_.accept(std::move(search));
}

void Decoder::check_depth(const events::Stack& stack) {
    const size_t depth = stack_depths_[stack.caller] + 1U;
    if (depth > kMaxStackDepth) throw Damage("a stack is deeper than {} frames", kMaxStackDepth);
    stack_depths_.push_back(depth);
}

void Decoder::decode(std::string_view records) {
    static constexpr auto kDecoders = []<typename... Record>(std::tuple<Record...>* /*types*/) {
        const auto decoder_of = []<typename One>(One* /*type*/) {
            if constexpr (std::is_same_v<One, events::Retention>) {
                return &Decoder::decode_search_piece;
            } else {
                return &Decoder::decode_as<One>;
            }
        };
        return std::array{decoder_of(static_cast<Record*>(nullptr))...};
    }(static_cast<Records*>(nullptr));

    while (!records.empty()) {
        if (starts_with_a<events::Sample>(records)) {
            records = decode_run<events::Sample>(records);
        } else if (starts_with_a<events::Free>(records)) {
            records = decode_run<events::Free>(records);
        } else {
            Cursor cursor(records);
            const uint64_t tag = cursor.varint();
            const std::string_view body = take_body(cursor);
            if (tag >= 1 && tag <= kDecoders.size()) (this->*kDecoders[tag - 1])(body);
            records = cursor.rest();
        }
    }
}

}  // namespace heapsnoop::recording
