#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace heapsnoop {

struct ScratchDirectory {
    ScratchDirectory() {
        if (mkdtemp(path.data()) == nullptr) std::abort();
    }
    ScratchDirectory(const ScratchDirectory&) = delete;
    ~ScratchDirectory() { std::filesystem::remove_all(path); }

    /// Gives the file's path.
    std::string write(const std::string& name, const std::string& text) const {
        std::ofstream(path + '/' + name, std::ios::binary) << text;
        return path + '/' + name;
    }

    std::string path = testing::TempDir() + "heapsnoop-XXXXXX";
};

}  // namespace heapsnoop
