#include "target/process/process.h"

#include <gmock/gmock.h>
#include <link.h>
#include <sys/wait.h>

#include <csignal>

#include "target/discovery.h"
#include "target/process/kernel_text.h"
#include "target/process/loaded_library.h"

namespace heapsnoop::target {
namespace {

using hotspot::Address;

TEST(ProcessStatus, TakesEffectiveIdsAndTheInnermostPid) {
    const auto status = ProcessStatus::parse(
        "Name:\tUid: 7 7\nState:\tT (stopped)\nTgid:\t900\nPPid:\t12\nUid:\t1\t2\t3\t4\nGid:\t5\t6\t7\t8\n"
        "Groups:\t20 30 \nNSpid:\t900\t44\t1\nVmRSS:\t    12 kB\nSigCgt:\t2000000181005ccf\n");
    EXPECT_EQ(status.name, "Uid: 7 7");
    EXPECT_EQ(status.state, 'T');
    EXPECT_EQ(status.ns_pid, 1);
    EXPECT_EQ(status.uid, 2);
    EXPECT_EQ(status.gid, 6);
    EXPECT_THAT(status.groups, testing::ElementsAre(20, 30));
    EXPECT_EQ(status.rss_bytes, 12 * 1024);
    EXPECT_EQ(status.caught_signals, 0x2000000181005ccf);
}

TEST(MappedFile, OnlyTheStartsOfFiles) {
    const auto files = MappedFile::parse(
        "1000-2000 r--p 00000000 fe:00 17     /opt/my jdk/libjvm.so (deleted)\n"
        "2000-3000 r-xp 00001000 fe:00 17     /opt/my jdk/libjvm.so (deleted)\n"
        "3000-4000 rw-p 00000000 00:00 0      [anon:/libjvm.so]\n"
        "4000-5000 rw-p 00000000 00:00 0\n");
    ASSERT_EQ(files.size(), 1);
    EXPECT_EQ(files[0].start, 0x1000);
    EXPECT_EQ(files[0].end, 0x2000);
    EXPECT_EQ(files[0].path, "/opt/my jdk/libjvm.so");
    EXPECT_TRUE(files[0].deleted);
}

TEST(Process, ReadsNothingOnceItHasEnded) {
    const uint64_t word = 0x1234;
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) _exit(static_cast<int>(sleep(60)));
    const Process process(child);
    EXPECT_EQ(process.get<uint64_t>(reinterpret_cast<Address>(&word)), word);
    EXPECT_FALSE(process.get<uint64_t>(0));
    EXPECT_FALSE(process.ended());

    ASSERT_TRUE(send_signal(process.pidfd(), SIGKILL));
    ASSERT_EQ(waitpid(child, nullptr, 0), child);
    EXPECT_TRUE(process.ended());
    EXPECT_FALSE(process.get<uint64_t>(reinterpret_cast<Address>(&word)));
    EXPECT_EQ(process.file("status"), "");
    EXPECT_FALSE(process.open_directory("/"));
    EXPECT_FALSE(send_signal(process.pidfd(), 0));
}

/// This process's libc.
class Libc : public testing::Test, public hotspot::Memory {
protected:
    Libc() {
        while (base_name(link_->l_name) != "libc.so.6") link_ = link_->l_next;
        for (const Elf64_Dyn* entry = link_->l_ld; entry->d_tag != DT_NULL; ++entry) dynamic_.push_back(*entry);
    }

    /// Shows `dynamic_` in place of its dynamic section.
    bool read(Address address, std::span<std::byte> out) const override {
        const auto patch = std::as_bytes(std::span(dynamic_));
        if (!self_.read(address, out)) return false;
        for (size_t index = 0; index < patch.size(); ++index) {
            const Address offset = reinterpret_cast<Address>(link_->l_ld) + index - address;
            if (offset < out.size()) out[offset] = patch[index];
        }
        return true;
    }

    void expect_agreement_with_the_dynamic_linker() const {
        const LoadedLibrary library(*this, link_->l_addr);
        EXPECT_EQ(library.address("getppid"), reinterpret_cast<Address>(&getppid));
        EXPECT_EQ(library.address("getppi"), std::nullopt);
    }

    Process self_{getpid()};
    const link_map* link_ = _r_debug.r_map;
    std::vector<Elf64_Dyn> dynamic_;
};

TEST_F(Libc, AsGlibcLoadsIt) { expect_agreement_with_the_dynamic_linker(); }

TEST_F(Libc, UnrelocatedAsMuslLeavesIt) {
    for (auto& entry : dynamic_) {
        if (entry.d_un.d_ptr > link_->l_addr) entry.d_un.d_ptr -= link_->l_addr;
    }
    expect_agreement_with_the_dynamic_linker();
}

TEST_F(Libc, WithOnlyTheOldHashTable) {
    std::ranges::find(dynamic_, DT_GNU_HASH, &Elf64_Dyn::d_tag)->d_tag = DT_DEBUG;
    expect_agreement_with_the_dynamic_linker();
}

TEST_F(Libc, ItsMiddleIsNoLibrary) { EXPECT_FALSE(LoadedLibrary(*this, link_->l_addr + 4096).address("getppid")); }

TEST(MainInArguments, NeverGivesAnArgumentOrAnOptionsValue) {
    EXPECT_EQ(main_in_arguments({"-Xmx1g", "-cp", "lib", "--add-opens", "a/b=c", "app.Main", "secret"}), "app.Main");
    EXPECT_EQ(main_in_arguments({"-Dkey=secret", "-jar", "my app.jar", "secret"}), "my app.jar");
    EXPECT_EQ(main_in_arguments({"-p", "mods", "-m", "shop/app.Main", "secret"}), "shop/app.Main");
    EXPECT_EQ(main_in_arguments({"--module=shop", "secret"}), "shop");
    EXPECT_EQ(main_in_arguments({"@options", "secret"}), "");
}

TEST(NamesMain, WholeNamesOnly) {
    for (const char* name : {"shop/app.Main", "app.Main", "Main"}) EXPECT_TRUE(names_main(name, "shop/app.Main"));
    for (const char* name : {"/opt/shop.jar", "shop.jar", "shop"}) EXPECT_TRUE(names_main(name, "/opt/shop.jar"));
    for (const char* name : {"jar", "sho", "opt"}) EXPECT_FALSE(names_main(name, "/opt/shop.jar"));
    EXPECT_FALSE(names_main("app", "app.Main"));
}

}  // namespace
}  // namespace heapsnoop::target
