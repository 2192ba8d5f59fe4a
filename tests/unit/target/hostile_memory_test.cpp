// Whatever a JVM's memory holds, reading its tables ends soon, with a result or an Error.
#include <gtest/gtest.h>

#include <cstring>
#include <random>

#include "hotspot/java_threads.h"
#include "hotspot/perf_data.h"
#include "hotspot/vm_flags.h"
#include "util/error.h"

namespace heapsnoop::hotspot {
namespace {

/// A small JVM of JDK 11's layout, with two threads and three flags.
class FakeJvm : public Memory {
public:
    static constexpr Address kBase = 0x10000;

    FakeJvm() {
        const Address second = put({0, 0, 0, 500});  // next, TLAB start and top, allocated
        first_thread = put({second, 0x7000, 0x7010, 100});
        std::vector<uint64_t> flags;
        for (const auto& [type, name, value] : {std::tuple{"size_t", "MaxHeapSize", uint64_t{4096}},
                                                {"ccstr", "HeapDumpPath", text("secret")},
                                                {"bool", "UseG1GC", 1}}) {
            flags.insert(flags.end(), {text(type), text(name), put({value}), 1});
        }
        std::vector<uint64_t> fields;
        const auto field = [&](const char* type, const char* name, uint64_t offset, Address address = 0) {
            fields.insert(fields.end(), {text(type), text(name), address != 0, offset, address});
        };
        field("Threads", "_thread_list", 0, put({first_thread}));
        field("JavaThread", "_next", 0);
        field("Thread", "_tlab", 8);
        field("Thread", "_allocated_bytes", 24);
        field("ThreadLocalAllocBuffer", "_start", 0);
        field("ThreadLocalAllocBuffer", "_top", 8);
        field("JVMFlag", "flags", 0, put({put(flags)}));
        field("JVMFlag", "numFlags", 0, put({3}));
        field("JVMFlag", "_type", 0);
        field("JVMFlag", "_name", 8);
        field("JVMFlag", "_addr", 16);
        field("JVMFlag", "_flags", 24);
        table("Struct", {"TypeName", "FieldName", "IsStatic", "Offset", "Address"}, fields);
        table("Type", {"TypeName", "Size"}, {text("JVMFlag"), 32});
        table("IntConstant", {"Name", "Value"}, {text("minus_one"), 0xffffffff});
        table("LongConstant", {"Name", "Value"}, {});
        words.resize(1024);
    }

    bool read(Address address, std::span<std::byte> out) const override {
        const auto bytes = std::as_bytes(std::span(words));
        const Address offset = address - kBase;
        if (offset > bytes.size() || out.size() > bytes.size() - offset) return false;
        std::ranges::copy(bytes.subspan(offset, out.size()), out.begin());
        return true;
    }

    uint64_t& word(Address address) { return words.at((address - kBase) / 8); }

    VmStructs structs() const {
        return {*this, [this](std::string_view name) { return symbols.at(std::string(name)); }};
    }

    std::vector<uint64_t> words;
    std::map<std::string, Address> symbols;
    Address first_thread;

private:
    Address put(const std::vector<uint64_t>& values) {
        const Address address = kBase + words.size() * 8;
        words.insert(words.end(), values.begin(), values.end());
        return address;
    }

    Address text(std::string_view value) {
        std::vector<uint64_t> padded(value.size() / 8 + 1);
        std::memcpy(padded.data(), value.data(), value.size());
        return put(padded);
    }

    void table(const char* kind, const std::vector<const char*>& columns, std::vector<uint64_t> entries) {
        entries.push_back(0);
        symbols[fmt::format("gHotSpotVM{}s", kind)] = put({put(entries)});
        symbols[fmt::format("gHotSpotVM{}EntryArrayStride", kind)] = put({columns.size() * 8});
        for (size_t index = 0; index < columns.size(); ++index) {
            symbols[fmt::format("gHotSpotVM{}Entry{}Offset", kind, columns[index])] = put({index * 8});
        }
    }
};

TEST(JvmMemory, SoundTables) {
    const FakeJvm jvm;
    const VmStructs structs = jvm.structs();
    EXPECT_EQ(structs.offset("Thread::_tlab"), 8);
    EXPECT_EQ(structs.offset("JVMFlag::flags"), std::nullopt);
    EXPECT_EQ(structs.constant("minus_one"), -1);
    EXPECT_EQ(sum_allocated_bytes(jvm, structs), 100 + 0x10 + 500);
    EXPECT_EQ(find_perf_counter(jvm, structs, "sun.gc.metaspace.used"), std::nullopt);

    const VmFlags flags(jvm, structs);
    EXPECT_EQ(flags.collector(11), events::Collector::kG1);
    EXPECT_EQ(flags.number("HeapDumpPath"), std::nullopt);
    EXPECT_EQ(flags.changed_heap_flags(), (std::vector<std::string>{"MaxHeapSize=4096", "UseG1GC=true"}));
}

TEST(JvmMemory, AnEndlessTableIsRefused) {
    FakeJvm jvm;
    jvm.word(jvm.symbols.at("gHotSpotVMStructEntryArrayStride")) = 0;
    EXPECT_THROW(jvm.structs(), Error);
}

TEST(JvmMemory, AnEndlessThreadListGivesNoTotal) {
    FakeJvm jvm;
    jvm.word(jvm.first_thread) = jvm.first_thread;
    EXPECT_EQ(sum_allocated_bytes(jvm, jvm.structs()), 0);
}

TEST(JvmMemory, DamagedTablesAreReadOrRefused) {
    const FakeJvm sound;
    std::mt19937_64 random(1);
    int read = 0;
    int refused = 0;
    for (int trial = 0; trial < 2000; ++trial) {
        FakeJvm jvm = sound;
        for (int change = 0; change < 4; ++change) {
            const std::array values = {random(), random() % 64, -(random() % 64), FakeJvm::kBase + random() % 8192};
            jvm.words[random() % 256] = values[random() % values.size()];
        }
        try {
            const VmStructs structs = jvm.structs();
            sum_allocated_bytes(jvm, structs);
            VmFlags(jvm, structs).changed_heap_flags();
            ++read;
        } catch (const Error&) {
            ++refused;
        }
    }
    EXPECT_GT(read, 0);
    EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace heapsnoop::hotspot
