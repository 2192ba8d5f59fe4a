#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <random>

#include "files.h"
#include "recording/encoder.h"
#include "searches.h"
#include "synthetic_service.h"

namespace heapsnoop::recording {
namespace {

using namespace events;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Valid streams in which every field takes any value of its type.
class RandomStream {
public:
    explicit RandomStream(uint64_t seed) : random_(seed) {}

    Events take(size_t count) {
        add(Start{});
        add(Text{});
        while (events_.size() < count) {
            const size_t tag = 2 + random_() % (std::tuple_size_v<Records> - 1);
            std::apply([&](auto... blank) { ((tag == tag_of<decltype(blank)>() ? add(blank) : void()), ...); },
                       Records{});
        }
        return events_;
    }

private:
    template <typename Record>
    void add(Record record) {
        fill_fields(record);
        fix_ids(record);
        definitions_.count(record);
        events_.emplace_back(std::move(record));
    }

    void add(const Retention& /*blank*/) { events_.emplace_back(random_search(random_, random_() % 4)); }

    template <typename Number>
    void fill(Number& number) {
        const uint64_t bits = random_() >> (random_() % 64);
        const uint64_t choices[] = {0, bits, bits / 1000 * 1000, ~bits, 524288};
        number = static_cast<Number>(choices[random_() % std::size(choices)]);
    }
    void fill_fields(auto& record) {
        boost::pfr::for_each_field(record, [this](auto& field) { this->fill(field); });
    }
    void fill(Sample& sample) { fill_fields(sample); }
    void fill(Collection& collection) { fill_fields(collection); }
    void fill(Resident& resident) { fill_fields(resident); }
    void fill(std::array<uint64_t, Resident::kParts>& parts) {
        for (uint64_t& part : parts) fill(part);
    }
    void fill(std::string& text) {
        for (size_t left = random_() % 6; left > 0; --left)
            text += {static_cast<char>(random_() % 128), '\xc3', '\xbc'};
    }
    void fill(std::vector<std::string>& texts) {
        texts.resize(random_() % 3);
        for (std::string& text : texts) fill(text);
    }

    void fix(uint32_t& id, Table table) { id %= definitions_.last(table) + 1; }
    void fix_ids(auto& /*record*/) {}
    void fix_ids(Thread& thread) { fix(thread.name, Table::kTexts); }
    void fix_ids(Collection& collection) { fix(collection.cause, Table::kTexts); }
    void fix_ids(OutOfMemory& error) { fix(error.reason, Table::kTexts); }
    void fix_ids(PastCollection& past) { fix_ids(past.collection); }
    void fix_ids(Survivor& survivor) { fix_ids(survivor.sample); }
    void fix_ids(Departed& departed) { fix_ids(departed.sample); }
    void fix_ids(Frame& frame) {
        for (TextId* id : {&frame.type, &frame.method, &frame.file}) fix(*id, Table::kTexts);
    }
    void fix_ids(Stack& stack) {
        fix(stack.caller, Table::kStacks);
        fix(stack.frame, Table::kFrames);
    }
    void fix_ids(Sample& sample) {
        fix(sample.type, Table::kTexts);
        fix(sample.stack, Table::kStacks);
        fix(sample.thread, Table::kThreads);
    }

    std::mt19937_64 random_;
    Definitions definitions_;
    Events events_;
};

TEST(Recording, SpendsNoByteOnTheMemoryOfAHeapSample) {
    const auto record_of = [](Memory memory) {
        std::string record;
        Encoder().append(Sample{.memory = memory}, record);
        return record;
    };
    const std::string eleven_fields(11, '\0');
    EXPECT_EQ(record_of(Memory::kJavaHeap), "\x06\x0b" + eleven_fields);
    EXPECT_EQ(record_of(Memory::kMalloc), "\x06\x0c" + eleven_fields + "\x01");
}

TEST(Recording, GivesBackEveryFieldOfEveryEvent) {
    for (uint64_t seed = 1; seed <= 50; ++seed) {
        const Events events = RandomStream(seed).take(500);
        EXPECT_TRUE(same(read_all(write_all(events, seed * 7).bytes), events)) << "seed " << seed;
    }
}

TEST(Recording, SplitsALongStreamIntoBlocksByItself) {
    const Events events = RandomStream(1).take(100'000);
    EXPECT_TRUE(same(read_all(write_all(events).bytes), events));
}

TEST(Recording, CutAtAnyByteOpensUpToTheLastWholeBlock) {
    constexpr size_t kEventsPerBlock = 10;
    const Events events = RandomStream(2).take(6 * kEventsPerBlock);
    const Written written = write_all(events, kEventsPerBlock);
    for (size_t size = 0; size <= written.bytes.size(); ++size) {
        const std::string_view kept = std::string_view(written.bytes).substr(0, size);
        const auto blocks = std::ranges::count_if(written.size_after_flush, [size](size_t end) { return end <= size; });
        if (blocks == 0) {
            EXPECT_THAT([&] { read_all(kept); }, ThrowsMessage<Error>(HasSubstr("cut short"))) << size;
        } else {
            EXPECT_TRUE(same(read_all(kept), {events.begin(), events.begin() + blocks * kEventsPerBlock})) << size;
        }
    }
}

TEST(Recording, AFlippedBitIsRefusedOrChangesNothing) {
    const Events events = RandomStream(3).take(40);
    const std::string good = write_all(events, 15).bytes;
    size_t refused = 0;
    for (size_t bit = 0; bit < good.size() * 8; ++bit) {
        std::string bad = good;
        bad[bit / 8] = static_cast<char>(bad[bit / 8] ^ (1 << bit % 8));
        try {
            EXPECT_TRUE(same(read_all(bad), events)) << "bit " << bit;
        } catch (const Error&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, good.size() * 7);
}

TEST(Recording, AFailedWriteLeavesAFileThatOpens) {
    const Events events = RandomStream(4).take(300);
    const Written whole = write_all(events, 100);
    const MemoryFile memory;
    OutputFile file(memory.path(), Overwrite::kNo);
    Writer writer(file);
    const auto write_block = [&](size_t block) {
        for (size_t index = 0; index < 100; ++index) writer.accept(events[block * 100 + index]);
        writer.flush();
    };
    write_block(0);

    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit tight{whole.size_after_flush[0] + 50, before.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    EXPECT_THROW(write_block(1), Error);
    setrlimit(RLIMIT_FSIZE, &before);
    std::signal(SIGXFSZ, handler);

    write_block(2);
    EXPECT_TRUE(same(read_all(memory.bytes()), {events.begin(), events.begin() + 100}));
}

TEST(Recording, ASteadyServiceTakesUnder16BytesASample) {
    constexpr size_t kSamples = 100'000;
    const MemoryFile memory;
    OutputFile file(memory.path(), Overwrite::kNo);
    Writer writer(file);
    synthetic::run_service({.samples = kSamples, .stacks = 2000}, writer, [&] { writer.flush(); });
    EXPECT_LT(memory.size(), 16 * kSamples);
}

}  // namespace
}  // namespace heapsnoop::recording
