#pragma once

#include <cstring>
#include <string_view>
#include <vector>

#include "hotspot/frame_decoder.h"

namespace heapsnoop::hotspot {

/// A small address space that starts at 0.
class FakeMemory : public Memory {
public:
    std::vector<uint8_t> bytes;

    bool read(Address address, std::span<std::byte> out) const override {
        if (address < kFirstReadable || address > bytes.size() || out.size() > bytes.size() - address) return false;
        if (!out.empty()) std::memcpy(out.data(), bytes.data() + address, out.size());
        return true;
    }

    template <typename T>
    void put(Address address, const T& value) {
        std::memcpy(&bytes.at(address), &value, sizeof value);
    }

    static constexpr Address kFirstReadable = 64;
};

/// Two methods of one class, and an nmethod of the first in which the second is inlined.
struct FakeJvm {
    static constexpr Address kEpoch = 64, kClass = 96, kPool = 128, kOuter = 256, kInner = 384, kSymbols = 512,
                             kBlob = 704;
    static constexpr Address kPcs = 800, kScopes = 848, kMetadata = 880, kCode = 900, kReturn = kCode + 20;
    static constexpr uint32_t kCompileId = 77;
    static constexpr hs_frame kCompiled{kReturn, HS_COMPILED | uint64_t{kCompileId} << 32 | (kReturn - kBlob)};
    static constexpr hs_frame kInterpreted{kOuter, kOuter + 48 + 5};

    CodeLayout layout{.method = {.const_method = 0,
                                 .constants = 0,
                                 .const_method_words = 8,
                                 .flags = 12,
                                 .code_bytes = 14,
                                 .name_index = 16,
                                 .bytecodes = 32,
                                 .pool_holder = 0,
                                 .pool_entries = 16,
                                 .source_file_index = 8,
                                 .class_name = 0,
                                 .symbol = {0, 2}},
                      .nmethod = {.bytes = 72,
                                  .block_used_before = 4,
                                  .method = 0,
                                  .compile_id = 8,
                                  .code_start = 16,
                                  .pcs_offset = 12,
                                  .scopes_start = 24,
                                  .pcs_end_offset = 32,
                                  .metadata_offset = 36,
                                  .data_offset = 60,
                                  .immutable_data = 40,
                                  .mutable_data = 48,
                                  .relocation_bytes = 56}};
    FakeMemory memory;

    explicit FakeJvm(int major_version) {
        layout.major_version = major_version;
        using enum NmethodLayout::Data;
        layout.nmethod.data = major_version >= 25 ? kOutside : major_version >= 23 ? kMetadataInBlob : kInBlob;
        memory.bytes.resize(1024);
        memory.put(kClass, symbol(0, "app/Cache"));
        memory.put(kPool, kClass);
        memory.put<uint16_t>(kPool + 8, 3);
        memory.put(kPool + 24, symbol(1, "put"));
        memory.put(kPool + 32, symbol(2, "grow"));
        memory.put(kPool + 40, symbol(3, "Cache.java"));
        add_method(kOuter, 1, 20);
        add_method(kInner, 2, 40);
        add_nmethod();
    }

    Address symbol(int index, std::string_view text) {
        const Address address = kSymbols + 32 * static_cast<Address>(index);
        memory.put(address, static_cast<uint16_t>(text.size()));
        std::memcpy(&memory.bytes[address + 2], text.data(), text.size());
        return address;
    }

    FrameDecoder decoder() const { return {memory, layout, {kEpoch, 0}}; }

private:
    uint8_t number(uint8_t value) const { return value + (layout.major_version >= 20 ? 1 : 0); }

    /// Its bytecodes 0 to 3 are on `line`, and 4 to 7 two lines further.
    void add_method(Address method, uint16_t name_index, uint8_t line) {
        const Address constant = method + 16;
        memory.put(method, constant);
        memory.put(constant, kPool);
        memory.put<uint32_t>(constant + 8, 6);
        memory.put<uint16_t>(constant + 12, 1);
        memory.put<uint16_t>(constant + 14, 8);
        memory.put(constant + 16, name_index);
        const uint8_t table[] = {0xff, number(0), number(2 * line), 4 << 3 | 2, 0};
        memory.put(constant + 40, table);
    }

    void add_nmethod() {
        const auto offset = [&](Address field, Address to, Address from) {
            memory.put(kBlob + field, static_cast<uint32_t>(to - from));
        };
        memory.put<uint8_t>(kBlob - 4, 1);
        memory.put(kBlob, kOuter);
        memory.put(kBlob + 8, kCompileId);
        if (layout.nmethod.data != NmethodLayout::Data::kInBlob) {
            offset(60, kMetadata - 8, kBlob);
            memory.put<uint16_t>(kBlob + 36, 8);
            memory.put(kBlob + 40, kPcs);
            memory.put(kBlob + 48, kMetadata);
            offset(16, kCode, kBlob);
            offset(24, kScopes, kPcs);
        } else {
            offset(12, kPcs, kBlob);
            memory.put(kBlob + 16, kCode);
            memory.put(kBlob + 24, kScopes);
            offset(32, kScopes, kBlob);
            offset(36, kMetadata, kBlob);
        }
        const int32_t pcs[] = {-1, 0, 0, 0, 20, 4, 0, 0, 99, 0, 0, 0};
        memory.put(kPcs, pcs);
        const uint8_t scopes[] = {0xff, number(0), number(1), number(2), number(1), number(2), number(7)};
        memory.put(kScopes, scopes);
        const Address methods[] = {kOuter, kInner};
        memory.put(kMetadata, methods);
    }
};

}  // namespace heapsnoop::hotspot
