#include "target/attach/helper_file.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <array>
#include <climits>

#include "jvmti-map/image.h"
#include "target/attach/checks.h"
#include "target/process/kernel_text.h"
#include "util/error.h"
#include "util/output/invoking_user.h"
#include "util/text.h"

namespace heapsnoop::target {
namespace {

// Container runtimes leave /dev writable and executable, even under a read-only root.
constexpr std::array kJvmDirectories = {"/tmp", "/var/tmp", "/dev/shm", "/run", "/dev"};
constexpr std::array kCacheDirectories = {"/var/cache/heapsnoop", "/var/tmp/heapsnoop-cache", "/tmp/heapsnoop-cache",
                                          "/dev/heapsnoop-cache"};

std::string_view image() { return {reinterpret_cast<const char*>(helper_image().data()), helper_image().size()}; }

/// What the mount alone says against loading a helper from `directory`, or null.
const char* mount_problem(const Fd& directory) {
    struct statvfs about {};
    if (fstatvfs(directory.get(), &about) != 0) return errno_text();
    if (about.f_flag & ST_NOEXEC) return "mounted noexec";
    if (about.f_flag & ST_RDONLY) return "read-only";
    if (about.f_blocks > 0 && about.f_bfree * about.f_frsize < image().size()) return "full";
    return nullptr;
}

/// Offers the process's directories in turn to `use`, until it takes one. `use` sets errno when it does not.
void choose_directory(const Process& process, const std::function<bool(const char* path, Fd directory)>& use) {
    std::vector<std::string> failures;
    for (const char* path : kJvmDirectories) {
        Fd directory = process.open_directory(path);
        if (!directory) continue;
        const char* problem = mount_problem(directory);
        if (!problem && use(path, std::move(directory))) return;
        failures.push_back(fmt::format("{}: {}", path, problem ? problem : errno_text()));
    }
    throw NeedsAgentPath(
        "JVM {} has no directory to load the helper from ({}); give it a /tmp that is writable and executable "
        "and has {} KiB free",
        process.pid(), join(failures, ", "), image().size() / 1024 + 1);
}

/// Gives 0, or -1 with errno and no file.
int create_helper(const Fd& directory, const std::string& name) {
    const Fd file(openat(directory.get(), name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600));
    if (!file) return -1;
    std::string_view rest = image();
    for (ssize_t count = 0; !rest.empty() && (count = write(file.get(), rest.data(), rest.size())) > 0;) {
        rest.remove_prefix(count);
    }
    if (rest.empty() && fchmod(file.get(), 0755) == 0) return 0;
    const int error = errno;
    unlinkat(directory.get(), name.c_str(), 0);
    errno = error;
    return -1;
}

bool holds_helper(const Fd& directory, const std::string& name) {
    struct stat about {};
    return fstatat(directory.get(), name.c_str(), &about, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(about.st_mode) &&
           read_kernel_file(directory.get(), name.c_str()) == image();
}

/// Never writes into an existing file, which would change the code of the JVMs that have mapped it.
bool publish_helper(const Fd& directory, const std::string& name) {
    if (holds_helper(directory, name)) return true;
    const std::string temporary = fmt::format(".{}.{}", name, random_word());
    if (create_helper(directory, temporary) != 0) return false;
    if (renameat(directory.get(), temporary.c_str(), directory.get(), name.c_str()) == 0) return true;
    const int error = errno;
    unlinkat(directory.get(), temporary.c_str(), 0);
    errno = error;
    return false;
}

}  // namespace

std::string random_word() {
    uint64_t bits = 0;
    if (getrandom(&bits, sizeof bits, 0) != sizeof bits) {
        throw Error("cannot get random bytes ({}); allow heapsnoop the getrandom system call", errno_text());
    }
    return fmt::format("{:016x}", bits);
}

TemporaryHelperFile::TemporaryHelperFile(const Process& process)
    : owner_(process), name_(fmt::format("libheapsnoop-{}.so", random_word())) {
    choose_directory(process, [&](const char* path, Fd directory) {
        directory_ = std::move(directory);
        path_ = fmt::format("{}/{}", path, name_);
        return owner_.run_or_override([&] { return create_helper(directory_, name_); }) == 0;
    });
}

TemporaryHelperFile::~TemporaryHelperFile() {
    if (!keep_) owner_.run_or_override([&] { return unlinkat(directory_.get(), name_.c_str(), 0); });
}

void require_helper_directory(const Process& process) {
    choose_directory(process, [](const char*, Fd) { return true; });
}

std::string extract_helper(const std::string& directory) {
    const std::string name = "libheapsnoop.so";
    const AsInvokingUser as_user;
    if (mkdir(directory.c_str(), 0755) != 0 && errno != EEXIST) {
        throw Error("cannot create the directory {} ({}); choose one that you can write to", directory, errno_text());
    }
    const Fd opened(open(directory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    std::array<char, PATH_MAX> absolute{};
    if (!opened || !realpath(directory.c_str(), absolute.data()) || !publish_helper(opened, name)) {
        throw Error("cannot write {} into {} ({}); choose a directory that you can write to", name, directory,
                    errno_text());
    }
    return fmt::format("{}/{}", absolute.data(), name);
}

std::string cached_helper() {
    const std::string name = fmt::format("libheapsnoop-{:016x}.so", std::hash<std::string_view>{}(image()));
    std::vector<std::string> failures;
    for (const char* path : kCacheDirectories) {
        const bool is_new = mkdir(path, 0755) == 0;
        const int mkdir_error = errno;
        const Fd directory(open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        struct stat about {};
        const char* failure = nullptr;
        if (!directory || fstat(directory.get(), &about) != 0) {
            failure = strerror(mkdir_error);
        } else if (about.st_uid != geteuid() || (about.st_mode & (S_IWGRP | S_IWOTH))) {
            failure = "other users can write to it";
        } else if (const char* problem = mount_problem(directory)) {
            failure = problem;
        } else if ((is_new && fchmod(directory.get(), 0755) != 0) || !publish_helper(directory, name)) {
            failure = errno_text();
        } else {
            return fmt::format("{}/{}", path, name);
        }
        if (is_new) rmdir(path);
        failures.push_back(fmt::format("{}: {}", path, failure));
    }
    throw Error("there is no place for the helper ({}); make the first of these writable and executable",
                join(failures, ", "));
}

}  // namespace heapsnoop::target
