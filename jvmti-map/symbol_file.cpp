#include "jvmti-map/symbol_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace helper {

int SymbolFile::create(const char* prefix, const char* extension, iovec header) {
    snprintf(path_, sizeof path_, "/tmp/%s-%d.%s", prefix, getpid(), extension);
    // A fresh file, so that nobody else's link or file in /tmp is written through.
    unlink(path_);
    const int fd = open(path_, O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0644);
    error_ = fd < 0 || writev(fd, &header, 1) < 0 ? errno : 0;
    return fd_ = fd;
}

void SymbolFile::close() {
    const int fd = fd_.exchange(-1);
    if (fd < 0) return;
    while (writers_ != 0) usleep(1000);
    ::close(fd);
}

void SymbolFile::append(std::initializer_list<iovec> parts) {
    writers_++;
    if (const int fd = fd_; fd >= 0 && writev(fd, parts.begin(), static_cast<int>(parts.size())) < 0) fail(errno);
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
