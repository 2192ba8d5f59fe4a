#include "jvmti-map/symbols/symbol_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace helper {
namespace {

/// glibc exports no fstat before 2.33.
bool describe_file(int fd, struct stat& status) { return syscall(SYS_fstat, fd, &status) == 0; }

}  // namespace

int SymbolFile::create(const char* prefix, const char* extension, iovec header) {
    snprintf(path_, sizeof path_, "/tmp/%s-%d.%s", prefix, getpid(), extension);
    // A fresh file, so that nobody else's link or file in /tmp is written through.
    unlink(path_);
    const int fd = open(path_, O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0644);
    struct stat status {};
    error_ = fd < 0 || !describe_file(fd, status) || writev(fd, &header, 1) < 0 ? errno : 0;
    device_ = status.st_dev;
    inode_ = status.st_ino;
    return fd_ = fd;
}

bool SymbolFile::is_own(int fd) const {
    // The application may have opened this very file, to read it.
    struct stat status {};
    return describe_file(fd, status) && status.st_dev == device_ && status.st_ino == inode_ &&
           (fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND)) == (O_RDWR | O_APPEND);
}

void SymbolFile::close() {
    const int fd = fd_.exchange(-1);
    if (fd < 0) return;
    while (writers_ != 0) usleep(1000);
    if (is_own(fd)) ::close(fd);
}

void SymbolFile::append(std::initializer_list<iovec> parts) {
    writers_++;
    if (const int fd = fd_; fd >= 0 && is_own(fd) && writev(fd, parts.begin(), static_cast<int>(parts.size())) < 0)
        fail(errno);
    writers_--;
}

int SymbolFile::remove_if_failed() {
    if (error_ != 0 && is_open()) {
        close();
        unlink(path_);
    }
    return error_;
}

}  // namespace helper
