#include "fleet/store/store.h"

#include <gmock/gmock.h>

#include "tests/unit/scratch_directory.h"

namespace heapsnoop::fleet {
namespace {

namespace fs = std::filesystem;
using enum events::Ending;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr size_t kFileBytes = 12 << 10;
constexpr uint64_t kChargeBytes = 16 << 10;  // with its info file
constexpr uint32_t kNoProcess = INT32_MAX;

class StoreTest : public testing::Test {
protected:
    void restart(uint64_t files = 100) {
        store.reset();
        store.emplace(scratch.path, files * kChargeBytes);
    }
    void SetUp() override { restart(); }

    std::string start(const std::string& service, uint32_t pid = kNoProcess) {
        OutputFile file = store->create({.service = service, .pid = pid});
        file.write(std::string(kFileBytes, 'x'));
        return file.path();
    }
    std::string add(const std::string& service, events::Ending ending, uint32_t code = 0) {
        std::string path = start(service);
        store->finished(path, events::End{.ending = ending, .code = code});
        return path;
    }

    std::vector<std::string> kept_within(uint64_t files) {
        store->set_quota(files * kChargeBytes);
        store->enforce_quota();
        std::vector<std::string> services;
        for (const auto& entry : list_store(scratch.path)) services.push_back(entry.labels.service);
        return services;
    }

    void expect_order_of_removal(bool restarts) {
        add("killed", kKilledForMemory);
        add("failed", kExited, 1);
        add("done", kExited, 143);
        add("old", kRotated);
        add("new", kInterrupted);
        if (restarts) restart();
        start("open");
        EXPECT_EQ(kept_within(6).size(), 6);
        EXPECT_THAT(kept_within(5), ElementsAre("killed", "failed", "done", "new", "open"));
        EXPECT_THAT(kept_within(4), ElementsAre("killed", "failed", "done", "open"));
        EXPECT_THAT(kept_within(3), ElementsAre("killed", "failed", "open"));
        EXPECT_THAT(kept_within(2), ElementsAre("killed", "open"));
        EXPECT_THAT(kept_within(0), ElementsAre("open"));
    }

    ScratchDirectory scratch;
    std::optional<Store> store;
};

TEST_F(StoreTest, TheQuotaTakesTheOldestFirstAndADeadJvmsFinalFileLast) { expect_order_of_removal(false); }

TEST_F(StoreTest, TheOrderOutlastsARestart) { expect_order_of_removal(true); }

TEST_F(StoreTest, AFileThatWasCutIsFinalIfItsJvmIsGone) {
    start("gone");
    start("running", getpid());
    restart();
    add("later", kRotated);
    EXPECT_THAT(kept_within(1), ElementsAre("gone"));
    const StoreEntry entry = list_store(scratch.path).at(0);
    EXPECT_FALSE(entry.is_open || entry.ending);
    EXPECT_EQ(entry.bytes, kFileBytes);
}

TEST_F(StoreTest, OtherFilesAreNeitherCountedNorRemoved) {
    const std::string others[] = {scratch.write("mine.hsnp", "x"), scratch.write("mine.info", "x"),
                                  scratch.write("a-20200101T000000.000Z-1.hsnp", "x")};
    restart();
    EXPECT_THAT(kept_within(0), ElementsAre());
    EXPECT_EQ(store->used_bytes(), 0);
    for (const auto& path : others) EXPECT_TRUE(fs::exists(path)) << path;
}

TEST_F(StoreTest, AFileThatWasMovedAwayCostsNoOtherItsPlace) {
    add("old", kRotated);
    const std::string moved = add("moved", kRotated);
    fs::rename(moved, scratch.path + "/kept.hsnp");
    // Some kernels would give the directory the same time for all of this.
    fs::last_write_time(scratch.path, fs::last_write_time(scratch.path) + std::chrono::seconds(1));
    EXPECT_THAT(kept_within(1), ElementsAre("old"));
}

TEST_F(StoreTest, OpenFilesRotateBeforeTheyFillTheQuota) {
    restart(2);
    const std::string first = start("a");
    EXPECT_FALSE(store->is_full(first, kFileBytes + 1));
    EXPECT_TRUE(store->is_full(first, kFileBytes));
    start("b");
    EXPECT_TRUE(store->is_full(first, 1 << 30));
}

TEST_F(StoreTest, HostileLabelsAreListedWholeUnderSafeNames) {
    for (const std::string& service : {std::string("../../x"), std::string("-rf \n\"$(x)\" 日本"), std::string(),
                                       std::string(253, 'a'), std::string("..")}) {
        const fs::path path = add(service, kSignalled, 9);
        EXPECT_EQ(path.parent_path(), scratch.path);
        EXPECT_THAT(path.filename().string(), testing::MatchesRegex("[A-Za-z0-9_][-A-Za-z0-9_.]{20,110}"));
        EXPECT_EQ(fs::status(path).permissions(), fs::perms(0600));
        const StoreEntry entry = list_store(scratch.path).at(0);
        EXPECT_EQ(entry.labels.service, service);
        EXPECT_EQ(entry.ending->code, 9);
        kept_within(0);
    }
}

TEST_F(StoreTest, ATornInfoFileStillLists) {
    fs::resize_file(fs::path(add("torn", kRotated)).replace_extension(kInfoSuffix), 20);
    restart();
    EXPECT_THAT(kept_within(1), ElementsAre("torn"));
    EXPECT_THAT(kept_within(0), ElementsAre());
}

constexpr const char* kStartLine =
    R"({"container":"c","host":"h","namespace":"n","pid":7,"pod":"p","service":"shop","start_unix_ns":1000})"
    "\n";
constexpr const char* kEndLine = R"({"code":9,"end_unix_ns":2000,"ending":3})"
                                 "\n";
constexpr const char* kInfoName = "named-20200101T000000.000Z-1.info";

TEST_F(StoreTest, InfoFilesKeepTheirFormat) {
    scratch.write(kInfoName, std::string(kStartLine) + kEndLine);
    const StoreEntry entry = list_store(scratch.path).at(0);
    EXPECT_EQ(entry.labels.pod_namespace, "n");
    EXPECT_EQ(entry.ending->ending, kSignalled);
    EXPECT_EQ(start_line(entry), kStartLine);
    EXPECT_EQ(end_line(entry), kEndLine);
}

TEST_F(StoreTest, ADamagedLineCostsOnlyWhatItAndLaterLinesSay) {
    const auto with_host = [](const char* host) { return std::string(kStartLine).replace(24, 3, host); };
    for (const std::string& line :
         {std::string(16000, '[') + '\n', std::string("[1]\n"), std::string("{}\n"), with_host("1"),
          with_host("\"h\",\"\xff\":1"), with_host("\"\xff\""), with_host(R"("\udc00")"), with_host("\"h\"}")}) {
        scratch.write(kInfoName, line + kEndLine);
        EXPECT_EQ(list_store(scratch.path).at(0).labels.service, "named") << line;
        scratch.write(kInfoName, kStartLine + line);
        const StoreEntry entry = list_store(scratch.path).at(0);
        EXPECT_EQ(entry.labels.service, "shop") << line;
        EXPECT_FALSE(entry.ending) << line;
    }
    scratch.write(kInfoName, with_host(R"("日本")"));
    EXPECT_EQ(list_store(scratch.path).at(0).labels.host, "日本");
}

TEST_F(StoreTest, AFileThatWasNeverWrittenLeavesNothing) {
    const std::string path = store->create({}).path();
    store->finished(path, std::nullopt);
    EXPECT_THAT(kept_within(9), ElementsAre());
}

TEST_F(StoreTest, TheDirectoryIsPrivateAndHasOneDaemon) {
    EXPECT_THAT([&] { Store(scratch.path, 0); }, ThrowsMessage<Error>(HasSubstr("another heapsnoop daemon")));
    const Store nested(scratch.path + "/a/b", 0);
    EXPECT_EQ(fs::status(scratch.path + "/a/b").permissions(), fs::perms::owner_all);
    fs::permissions(scratch.path + "/a", fs::perms::all);
    EXPECT_THAT([&] { Store(scratch.path + "/a", 0); }, ThrowsMessage<Error>(HasSubstr("other users can change")));
    EXPECT_EQ(fs::status(scratch.path + "/a").permissions(), fs::perms::all);
}

}  // namespace
}  // namespace heapsnoop::fleet
