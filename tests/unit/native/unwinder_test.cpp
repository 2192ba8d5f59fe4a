#include "native/unwinder.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

namespace heapsnoop::native {
namespace {

namespace fs = std::filesystem;

/// A copy of this program stands for a library, and its entry point for a frame in that.
struct UnwinderTest : testing::Test {
    static constexpr size_t kRoomBytes = 64 << 20;

    UnwinderTest() {
        fs::create_directories(directory);
        fs::copy_file("/proc/self/exe", directory / "libcopy.so");
    }
    ~UnwinderTest() override {
        munmap(room, 2 * kRoomBytes);
        fs::remove_all(directory);
    }

    void map(const char* name, size_t place) const {
        const Fd file(open((directory / name).c_str(), O_RDONLY | O_CLOEXEC));
        ASSERT_NE(mmap(room + place * kRoomBytes, kRoomBytes, PROT_READ, MAP_PRIVATE | MAP_FIXED, file.get(), 0),
                  MAP_FAILED);
    }
    void unmap(size_t place) const {
        ASSERT_NE(
            mmap(room + place * kRoomBytes, kRoomBytes, PROT_NONE, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0),
            MAP_FAILED);
    }
    void make_data_file(uintmax_t bytes) const {
        const Fd file(creat((directory / "index").c_str(), S_IRUSR | S_IWUSR));
        fs::resize_file(directory / "index", bytes);
    }

    /// Whether a frame at that place is known to lie in the copy.
    bool names(Unwinder& unwinder, size_t place) const {
        const uint64_t pc = reinterpret_cast<uintptr_t>(room) + place * kRoomBytes + entry_offset() + 1;
        const Unwinder::Run run = unwinder.unwind({pc, 0, 0}, {}, UINT32_MAX);
        return !run.frames.empty() && run.frames.front()->library == "libcopy.so";
    }

    static uint64_t entry_offset() {
        const Fd file(open("/proc/self/exe", O_RDONLY | O_CLOEXEC));
        struct {
            Elf64_Ehdr file;
            Elf64_Phdr segments[16];
        } headers{};
        EXPECT_EQ(read(file.get(), &headers, sizeof headers), sizeof headers);
        return headers.file.e_entry - std::ranges::find(headers.segments, PT_LOAD, &Elf64_Phdr::p_type)->p_vaddr;
    }

    static void read_mappings_again(Unwinder& unwinder) {
        for (unwinder.doubt_mappings(); unwinder.are_mappings_in_doubt();) unwinder.unwind({}, {}, 0);
    }

    const fs::path directory = fs::temp_directory_path() / ("heapsnoop-unwinder-" + std::to_string(getpid()));
    char* room = static_cast<char*>(mmap(nullptr, 2 * kRoomBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    const target::Process process{getpid()};
};

TEST_F(UnwinderTest, ALibraryThatHadGoneAtItsFirstFrameIsNamedOnceItIsBack) {
    map("libcopy.so", 0);
    Unwinder unwinder(process, {});
    read_mappings_again(unwinder);
    // Unknown addresses use up the readings that are made out of turn.
    for (uint64_t page = 1; page < 10; page++) unwinder.unwind({page << 17, 0, 0}, {}, UINT32_MAX);
    unmap(0);
    names(unwinder, 0);
    map("libcopy.so", 0);
    read_mappings_again(unwinder);
    EXPECT_TRUE(names(unwinder, 0));
}

TEST_F(UnwinderTest, ADataFileLeavesTheBudgetToLibraries) {
    make_data_file((uintmax_t{2} << 30) - 4096);
    map("index", 0);
    Unwinder unwinder(process, {});
    EXPECT_FALSE(names(unwinder, 0));
    map("libcopy.so", 1);
    read_mappings_again(unwinder);
    EXPECT_TRUE(names(unwinder, 1));
}

TEST_F(UnwinderTest, ALibraryThatIsUnmappedIsLostAndADataFileIsNot) {
    make_data_file(kRoomBytes);
    map("libcopy.so", 0);
    map("index", 1);
    Unwinder unwinder(process, {});
    ASSERT_TRUE(names(unwinder, 0));
    unwinder.unwind({reinterpret_cast<uintptr_t>(room) + kRoomBytes + 8, 0, 0}, {}, UINT32_MAX);
    unmap(1);
    EXPECT_FALSE(unwinder.has_lost_library());
    unmap(0);
    EXPECT_TRUE(unwinder.has_lost_library());
}

TEST_F(UnwinderTest, AProcessThatHasEndedKeepsItsNames) {
    map("libcopy.so", 0);
    const pid_t child = fork();
    if (child == 0) _exit(pause());
    const target::Process other(child);
    Unwinder unwinder(other, {});
    EXPECT_TRUE(names(unwinder, 0));
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    EXPECT_FALSE(unwinder.has_lost_library());
    read_mappings_again(unwinder);
    EXPECT_TRUE(names(unwinder, 0));
}

TEST_F(UnwinderTest, EndlessDoubtsDoNotHaveTheMappingsReadForEachSample) {
    constexpr int kSamples = 200;
    Unwinder unwinder(process, {});
    int readings = 0;
    for (int sample = 0; sample < kSamples; sample++) {
        unwinder.doubt_mappings();
        unwinder.unwind({}, {}, 0);
        readings += unwinder.are_mappings_in_doubt() ? 0 : 1;
    }
    EXPECT_LT(readings, kSamples / 2);
}

}  // namespace
}  // namespace heapsnoop::native
