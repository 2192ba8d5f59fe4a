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

Address pool_entry(const MethodLayout& layout, Address pool, uint16_t index) {
    return pool + layout.pool_entries + index * sizeof(Address);
}

std::optional<DeclaringClass> read_class(const Memory& memory, const MethodLayout& layout, Address pool_address) {
    const Snapshot pool(memory, pool_address, layout.pool_entries);
    const auto holder = pool.at<Address>(layout.pool_holder);
    const auto type = read_symbol(memory, layout.symbol, holder + layout.class_name);
    if (pool.empty() || !type) return std::nullopt;
    const uint16_t file_index = layout.source_file_in_class ? memory.at<uint16_t>(holder + layout.source_file_index)
                                                            : pool.at<uint16_t>(layout.source_file_index);
    const auto file = file_index != 0 ? read_symbol(memory, layout.symbol, pool_entry(layout, pool_address, file_index))
                                      : std::nullopt;
    return DeclaringClass{holder, class_name(*type), from_modified_utf8(file.value_or(""))};
}

}  // namespace

std::optional<std::string> read_symbol(const Memory& memory, const SymbolLayout& layout, Address pointer) {
    // The first read has most texts whole. It stops at the end of the page, since the next may not be mapped.
    constexpr size_t kUsualBytes = 96, kPageBytes = 4096;
    const auto symbol = memory.get<Address>(pointer);
    if (!symbol) return std::nullopt;
    const Snapshot head(memory, *symbol,
                        std::max<size_t>(layout.body, std::min(kUsualBytes, kPageBytes - *symbol % kPageBytes)));
    const size_t length = std::min<size_t>(head.at<uint16_t>(layout.length), HS_MAX_TEXT_BYTES);
    if (length == 0) return std::nullopt;
    if (layout.body + length <= head.bytes().size())
        return std::string(reinterpret_cast<const char*>(&head.bytes()[layout.body]), length);
    std::string text(length, '\0');
    if (!memory.read(*symbol + layout.body, std::as_writable_bytes(std::span(text)))) return std::nullopt;
    return text;
}

std::optional<Method> Method::read(const Memory& memory, const CodeLayout& code_layout, Address address,
                                   ClassesByPool& classes) {
    const MethodLayout& layout = code_layout.method;
    const Address const_method = memory.at(address + layout.const_method);
    const Snapshot header(memory, const_method, layout.bytecodes);
    const auto pool = header.at<Address>(layout.constants);
    const auto name =
        read_symbol(memory, layout.symbol, pool_entry(layout, pool, header.at<uint16_t>(layout.name_index)));
    if (!name) return std::nullopt;
    auto known = classes.find(pool);
    if (known == classes.end()) {
        std::optional<DeclaringClass> type = read_class(memory, layout, pool);
        if (!type) return std::nullopt;
        known = classes.emplace(pool, std::move(*type)).first;
    }
    Method method{known->second, from_modified_utf8(*name)};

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
