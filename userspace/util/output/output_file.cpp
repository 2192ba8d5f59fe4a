#include "util/output/output_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <optional>

#include "util/numbers.h"
#include "util/output/invoking_user.h"

namespace heapsnoop {
namespace {

// Opening these anew would lose the shell's ">>", and fails on a socket or on another user's pipe.
std::optional<int> inherited_descriptor(std::string_view path) {
    if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
    if (path == "/dev/stderr") return STDERR_FILENO;
    constexpr std::string_view kDirectory = "/dev/fd/";
    if (!path.starts_with(kDirectory)) return std::nullopt;
    return whole_number<int>(path.substr(kDirectory.size()));
}

const char* cause_and_remedy(int error) {
    switch (error) {
        case EEXIST:
            return "it exists already; choose another name, or add --force to overwrite it";
        case ENOENT:
        case ENOTDIR:
            return "its directory does not exist; create the directory, or choose another path";
        case EISDIR:
            return "it is a directory; give the name of a file";
        case EACCES:
        case EPERM:
            return invoking_user()
                       ? "permission denied to the user who ran sudo; choose a path that this user may write"
                       : "permission denied; choose a path that you may write";
        case EROFS:
            return "the file system is read-only; choose a path on another";
        case ENOSPC:
        case EDQUOT:
            return "the disk is full; free some space, or choose a path on another disk";
        default:
            return nullptr;
    }
}

}  // namespace

OutputFile::OutputFile(std::string path, Overwrite overwrite) : path_(std::move(path)) {
    if (path_.empty()) throw UsageError("the output's name is empty; give the name of a file");
    if (const auto inherited = inherited_descriptor(path_)) {
        fd_ = Fd(fcntl(*inherited, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
        if (!fd_) fail(errno);
    } else {
        open_by_path(overwrite);
    }
}

void OutputFile::open_by_path(Overwrite overwrite) {
    constexpr int kFlags = O_WRONLY | O_CLOEXEC | O_NOCTTY;
    const AsInvokingUser as_user;
    fd_ = Fd(open(path_.c_str(), kFlags | O_CREAT | O_EXCL, 0666));
    if (fd_) {
        state_ = State::kCreated;
        return;
    }
    if (errno != EEXIST) fail(errno);

    fd_ = Fd(open(path_.c_str(), kFlags));
    if (!fd_ && errno == ENOENT) throw Error("cannot write {}: it is a link to nothing; remove the link", path_);
    struct stat status {};
    if (!fd_ || fstat(fd_.get(), &status) != 0) fail(errno);
    if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode)) return;
    if (overwrite == Overwrite::kNo) fail(EEXIST);
    state_ = State::kOldContents;
}

OutputFile::~OutputFile() {
    if (!fd_ || state_ != State::kCreated) return;
    try {
        const AsInvokingUser as_user;
        if (is_at(path_)) unlink(path_.c_str());
    } catch (const std::exception&) {
        // An empty file stays behind, which is better than removing it with root's rights.
    }
}

void OutputFile::write(std::string_view bytes) {
    if (state_ == State::kOldContents) {
        if (ftruncate(fd_.get(), 0) != 0) fail(errno);
        state_ = State::kInUse;
    }
    do {
        const ssize_t written = ::write(fd_.get(), bytes.data(), bytes.size());
        if (written >= 0) {
            state_ = State::kInUse;
            bytes.remove_prefix(written);
        } else if (errno == EAGAIN) {
            pollfd writable{.fd = fd_.get(), .events = POLLOUT};
            poll(&writable, 1, -1);
        } else if (errno != EINTR) {
            fail(errno);
        }
    } while (!bytes.empty());
}

bool OutputFile::is_at(const std::string& path) const {
    struct stat mine {};
    struct stat other {};
    return fstat(fd_.get(), &mine) == 0 && stat(path.c_str(), &other) == 0 && mine.st_dev == other.st_dev &&
           mine.st_ino == other.st_ino;
}

void OutputFile::fail(int error) const {
    const std::string_view name = path_ == "-" ? std::string_view("the output") : path_;
    if (error == EPIPE) throw ClosedPipe("cannot write {}: its reader has left", name);
    if (const char* explanation = cause_and_remedy(error)) throw Error("cannot write {}: {}", name, explanation);
    throw Error("cannot write {}: {}; choose another path", name, std::strerror(error));
}

}  // namespace heapsnoop
