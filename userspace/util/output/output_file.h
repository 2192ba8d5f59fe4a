#pragma once

#include <string>
#include <string_view>

#include "util/error.h"
#include "util/fd.h"

namespace heapsnoop {

/// The reader of a pipe has left. `main` exits without a message.
class ClosedPipe : public Error {
public:
    using Error::Error;
};

enum class Overwrite : bool { kNo, kYes };

/// A file that the user asked for. It is opened at once, so that a bad path fails before any work is done, but leaves
/// no trace until the first write: a new file is removed again, and an old one keeps its contents.
/// Under sudo it is opened with the rights of the invoking user, and belongs to that user.
class OutputFile {
public:
    /// Devices and pipes need no `overwrite`. "-", /dev/stdout, /dev/stderr and /dev/fd/N are the open descriptors.
    OutputFile(std::string path, Overwrite overwrite);
    /// A file that heapsnoop has opened for itself, with its own rights.
    OutputFile(std::string path, Fd opened) : path_(std::move(path)), fd_(std::move(opened)) {}
    static OutputFile standard_output() { return {"-", Overwrite::kNo}; }
    OutputFile(OutputFile&&) = default;
    OutputFile& operator=(OutputFile&&) = delete;
    ~OutputFile();

    /// Unbuffered. Writing no bytes still counts as a write.
    void write(std::string_view bytes);

    const std::string& path() const { return path_; }
    /// Whether `path` leads to this file.
    bool is_at(const std::string& path) const;

private:
    enum class State { kCreated, kOldContents, kInUse };

    void open_by_path(Overwrite overwrite);
    [[noreturn]] void fail(int error) const;

    std::string path_;
    Fd fd_;
    State state_ = State::kInUse;
};

}  // namespace heapsnoop
