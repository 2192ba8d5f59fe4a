// Putting the helper, which heapsnoop carries inside it, where a JVM can load it.
#pragma once

#include "target/process/owner.h"

namespace heapsnoop::target {

/// Every helper file has this in its name.
inline constexpr std::string_view kHelperNamePart = "heapsnoop";

/// 16 hexadecimal digits that nobody can guess.
std::string random_word();

/// A copy of the helper in the file system that a process sees, until this object goes.
class TemporaryHelperFile {
public:
    /// Throws if no directory there is both writable and executable.
    explicit TemporaryHelperFile(const Process& process);
    ~TemporaryHelperFile();
    TemporaryHelperFile(const TemporaryHelperFile&) = delete;
    TemporaryHelperFile& operator=(const TemporaryHelperFile&) = delete;

    /// As the process sees it.
    const std::string& path() const { return path_; }
    void keep() { keep_ = true; }

private:
    Owner owner_;
    std::string name_, path_;
    Fd directory_;
    bool keep_ = false;
};

/// Throws if the mounts of the process rule out such a copy. Only reads.
void require_helper_directory(const Process& process);

/// Writes libheapsnoop.so into `directory`, and gives its absolute path. JVMs that use an older one are not disturbed.
std::string extract_helper(const std::string& directory);

/// The path of a lasting copy that every user can load, and only heapsnoop's own user can change.
std::string cached_helper();

}  // namespace heapsnoop::target
