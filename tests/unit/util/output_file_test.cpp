#include "util/output/output_file.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>
#include <fstream>

namespace heapsnoop {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

class OutputFileTest : public testing::Test {
protected:
    void SetUp() override {
        unsetenv("SUDO_UID");
        ASSERT_NE(mkdtemp(directory.data()), nullptr);
        path = directory + "/out";
    }
    void TearDown() override {
        unsetenv("SUDO_UID");
        fs::remove_all(directory);
    }

    std::string contents() const {
        std::ifstream file(path);
        return {std::istreambuf_iterator<char>(file), {}};
    }

    static void expect_refusal(const std::string& target, Overwrite overwrite, const char* words) {
        EXPECT_THAT([&] { const OutputFile file(target, overwrite); }, ThrowsMessage<Error>(HasSubstr(words)));
    }

    std::string directory = testing::TempDir() + "heapsnoop-XXXXXX";
    std::string path;
};

TEST_F(OutputFileTest, LeavesAFileOnlyIfWritten) {
    { const OutputFile unused(path, Overwrite::kNo); }
    EXPECT_FALSE(fs::exists(path));
    OutputFile(path, Overwrite::kNo).write("");
    EXPECT_TRUE(fs::exists(path));
}

TEST_F(OutputFileTest, KeepsOldContentsUntilTheFirstWrite) {
    OutputFile(path, Overwrite::kNo).write("the old contents");
    expect_refusal(path, Overwrite::kNo, "--force");
    { const OutputFile unused(path, Overwrite::kYes); }
    EXPECT_EQ(contents(), "the old contents");

    OutputFile file(path, Overwrite::kYes);
    file.write("ne");
    file.write("w");
    EXPECT_EQ(contents(), "new");
}

TEST_F(OutputFileTest, NamesTheCauseOfABadPath) {
    expect_refusal(directory + "/missing/out", Overwrite::kNo, "directory does not exist");
    expect_refusal(directory, Overwrite::kYes, "is a directory");
    fs::create_symlink(directory + "/nothing", path);
    expect_refusal(path, Overwrite::kYes, "link to nothing");
}

TEST_F(OutputFileTest, WritesToDevicesWithoutForce) {
    OutputFile("/dev/null", Overwrite::kNo).write("x");
    EXPECT_THAT([] { OutputFile("/dev/full", Overwrite::kNo).write("x"); },
                ThrowsMessage<Error>(HasSubstr("disk is full")));
}

TEST_F(OutputFileTest, WritesToAPipeUntilItsReaderLeaves) {
    int ends[2];
    ASSERT_EQ(pipe(ends), 0);
    Fd reader(ends[0]);
    const Fd writer(ends[1]);
    OutputFile file("/dev/fd/" + std::to_string(writer.get()), Overwrite::kNo);
    file.write("x");
    char received = 0;
    EXPECT_EQ(read(reader.get(), &received, 1), 1);
    EXPECT_EQ(received, 'x');

    reader = Fd();
    const auto before = std::signal(SIGPIPE, SIG_IGN);
    EXPECT_THROW(file.write("x"), ClosedPipe);
    std::signal(SIGPIPE, before);
}

TEST_F(OutputFileTest, HasOnlyTheRightsOfTheUserWhoRanSudo) {
    if (geteuid() != 0) GTEST_SKIP() << "needs root";
    setenv("SUDO_UID", "54321", 1);
    setenv("SUDO_GID", "54322", 1);
    ASSERT_EQ(chmod(directory.c_str(), 0775), 0);
    expect_refusal(path, Overwrite::kNo, "permission denied");

    ASSERT_EQ(chmod(directory.c_str(), 0777), 0);
    OutputFile(path, Overwrite::kNo).write("x");
    struct stat status {};
    ASSERT_EQ(stat(path.c_str(), &status), 0);
    EXPECT_EQ(status.st_uid, 54321);
    EXPECT_EQ(status.st_gid, 54322);

    const std::string of_root = directory + "/of-root";
    ASSERT_TRUE(Fd(open(of_root.c_str(), O_CREAT | O_WRONLY, 0660)));
    fs::create_symlink(of_root, directory + "/link");
    expect_refusal(directory + "/link", Overwrite::kYes, "permission denied");
}

}  // namespace
}  // namespace heapsnoop
