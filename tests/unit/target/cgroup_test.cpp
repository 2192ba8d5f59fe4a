#include "target/process/cgroup.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

namespace heapsnoop::target {
namespace {

using testing::ElementsAre;

constexpr std::string_view kV2Mount = "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw\n";

TEST(CgroupLocation, V2) {
    const auto location = CgroupLocation::find("0::/system.slice/a:b.service\n", kV2Mount).value();
    EXPECT_TRUE(location.is_v2);
    EXPECT_EQ(location.mount_point, "/sys/fs/cgroup");
    EXPECT_THAT(location.descent, ElementsAre("system.slice", "a:b.service"));
}

TEST(CgroupLocation, V1WinsWhereItHasTheController) {
    const auto location = CgroupLocation::find("5:cpu:/other\n4:pids,memory:/docker/abc/app\n0::/\n",
                                               std::string(kV2Mount) +
                                                   "31 24 0:27 / /cg/cpu rw - cgroup cgroup rw,cpu\n"
                                                   "32 24 0:28 /docker/ab /cg/wrong rw - cgroup cgroup rw,pids,memory\n"
                                                   "33 24 0:28 /docker/abc /cg/mem rw - cgroup cgroup rw,pids,memory\n")
                              .value();
    EXPECT_FALSE(location.is_v2);
    EXPECT_EQ(location.mount_point, "/cg/mem");
    EXPECT_THAT(location.descent, ElementsAre("app"));
}

TEST(CgroupLocation, OutsideOurCgroupNamespaceOnlyItsOwnMountLeadsThere) {
    EXPECT_FALSE(CgroupLocation::find("0::/../other\n", kV2Mount));
    const auto location = CgroupLocation::find("0::/../other\n", "9 8 0:26 /../other /cg ro - cgroup2 cgroup rw\n");
    EXPECT_THAT(location.value().descent, ElementsAre());
}

class CgroupFiles : public testing::Test {
protected:
    using Level = std::vector<std::pair<const char*, const char*>>;

    void TearDown() override { std::filesystem::remove_all(top_); }

    events::Gauges read(bool is_v2, const std::vector<Level>& levels) {
        std::vector<Fd> directories;
        auto path = top_;
        for (const auto& level : levels) {
            std::filesystem::create_directories(path /= "child");
            for (const auto& [name, text] : level) std::ofstream(path / name) << text;
            directories.emplace_back(open(path.c_str(), O_PATH | O_CLOEXEC));
        }
        events::Gauges gauges;
        MemoryCgroup(is_v2, std::move(directories)).fill(gauges);
        return gauges;
    }

    std::filesystem::path top_ = testing::TempDir() + "heapsnoop-cgroup-" + std::to_string(getpid());
};

TEST_F(CgroupFiles, TheTightestLimitComesWithItsOwnUsage) {
    const auto gauges = read(true, {{},
                                    {{"memory.current", "700\n"}, {"memory.max", "1000\n"}},
                                    {{"memory.current", "300\n"},
                                     {"memory.max", "max\n"},
                                     {"memory.events", "oom 5\noom_kill 2\noom_group_kill 9\n"}},
                                    {}});
    EXPECT_EQ(gauges.cgroup_used_bytes, 700);
    EXPECT_EQ(gauges.cgroup_limit_bytes, 1000);
    EXPECT_EQ(gauges.cgroup_oom_kills, 2);
}

TEST_F(CgroupFiles, V1WithNoLimit) {
    constexpr const char* kUnlimited = "9223372036854771712\n";
    const auto gauges = read(false, {{{"memory.usage_in_bytes", "900\n"}, {"memory.limit_in_bytes", kUnlimited}},
                                     {{"memory.usage_in_bytes", "300\n"},
                                      {"memory.limit_in_bytes", kUnlimited},
                                      {"memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 3\n"}}});
    EXPECT_EQ(gauges.cgroup_used_bytes, 300);
    EXPECT_EQ(gauges.cgroup_limit_bytes, 0);
    EXPECT_EQ(gauges.cgroup_oom_kills, 3);
}

}  // namespace
}  // namespace heapsnoop::target
