#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <atomic>
#include <initializer_list>

namespace helper {

/// A file in /tmp that any thread may append to, while the helper's thread opens and closes it. If the application
/// closes its descriptor, nothing more is written, and a file that gets the same number is left alone.
class SymbolFile {
public:
    /// Makes /tmp/PREFIX-PID.EXTENSION anew, with `header` in it. Returns its descriptor, or -1.
    int create(const char* prefix, const char* extension, iovec header = {});
    bool is_open() const { return fd_ >= 0; }
    void close();

    /// The parts stay together. Does nothing while the file is closed.
    void append(std::initializer_list<iovec> parts);

    void fail(int error) { error_ = error; }

    /// Returns the errno of any failure since `create`, or 0.
    int remove_if_failed();

private:
    bool is_own(int fd) const;

    char path_[32] = {};
    dev_t device_ = 0;
    ino_t inode_ = 0;
    std::atomic<int> fd_ = -1, writers_ = 0, error_ = 0;
};

}  // namespace helper
