#include "hotspot/method.h"

#include <algorithm>

#include "hotspot/compressed_stream.h"
#include "hotspot/java_names.h"
#include "hotspot/snapshot.h"

namespace heapsnoop::hotspot {
namespace {

/// Each entry is the step from the one before: in one byte, or after an escape in two numbers.
std::vector<Method::Line> decode_lines(CompressedStream table) {
    constexpr uint8_t kEscape = 0xff;
    std::vector<Method::Line> lines;
    Method::Line line{};
    for (uint8_t step = table.byte(); step != 0; step = table.byte()) {
        line.start_bci += step == kEscape ? table.signed_number() : step >> 3;
        line.number += step == kEscape ? table.signed_number() : step & 7;
        lines.push_back(line);
    }
    return lines;
}

}  // namespace

std::optional<std::string> read_symbol(const Memory& memory, const SymbolLayout& layout, Address pointer) {
    const auto symbol = memory.get<Address>(pointer);
    const auto length = symbol ? memory.get<uint16_t>(*symbol + layout.length) : std::nullopt;
    if (!symbol || !length || *length == 0) return std::nullopt;
    std::string text(std::min<size_t>(*length, HS_MAX_TEXT_BYTES), '\0');
    if (!memory.read(*symbol + layout.body, std::as_writable_bytes(std::span(text)))) return std::nullopt;
    return text;
}

std::optional<Method> Method::read(const Memory& memory, const CodeLayout& code_layout, Address address) {
    const MethodLayout& layout = code_layout.method;
    const Address const_method = memory.get<Address>(address + layout.const_method).value_or(0);
    const Snapshot header(memory, const_method, layout.bytecodes);
    const auto pool_address = header.at<Address>(layout.constants);
    const Snapshot pool(memory, pool_address, layout.pool_entries);
    const auto pool_symbol = [&](uint16_t index) {
        return read_symbol(memory, layout.symbol, pool_address + layout.pool_entries + index * sizeof(Address));
    };

    Method method{.holder = pool.at<Address>(layout.pool_holder)};
    const auto type = read_symbol(memory, layout.symbol, method.holder + layout.class_name);
    const auto name = pool_symbol(header.at<uint16_t>(layout.name_index));
    if (pool.empty() || !type || !name) return std::nullopt;
    method.type = class_name(*type);
    method.name = from_modified_utf8(*name);
    const uint16_t file_index = layout.source_file_in_class
                                    ? memory.get<uint16_t>(method.holder + layout.source_file_index).value_or(0)
                                    : pool.at<uint16_t>(layout.source_file_index);
    if (file_index != 0) method.file = from_modified_utf8(pool_symbol(file_index).value_or(""));

    // The line table follows the bytecodes.
    constexpr uint8_t kHasLineTable = 1;
    constexpr uint64_t kMaxTableBytes = 64 << 10;
    method.bytecodes = const_method + layout.bytecodes;
    method.code_bytes = header.at<uint16_t>(layout.code_bytes);
    const uint64_t table_offset = layout.bytecodes + method.code_bytes;
    const uint64_t all_bytes = header.at<uint32_t>(layout.const_method_words) * sizeof(Address);
    if ((header.at<uint8_t>(layout.flags) & kHasLineTable) != 0 && all_bytes > table_offset) {
        const Snapshot table(memory, const_method + table_offset, std::min(all_bytes - table_offset, kMaxTableBytes));
        method.lines = decode_lines({table.bytes(), code_layout.major_version});
    }
    return method;
}

uint32_t Method::line_at(uint32_t bci) const {
    // The table is in no particular order. Of several entries for one bci HotSpot takes the first on a direct hit.
    Line best{};
    for (const Line& line : lines) {
        if (line.start_bci == bci) return line.number;
        if (line.start_bci < bci && line.start_bci >= best.start_bci) best = line;
    }
    return best.number;
}

}  // namespace heapsnoop::hotspot
