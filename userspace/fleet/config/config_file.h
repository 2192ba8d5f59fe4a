// A TOML file of settings. Every mistake throws Error with the file, the line and the key, and repeats no value.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace heapsnoop::fleet {

/// One table. Each reader leaves `value` as it is if the key is absent.
class ConfigTable {
public:
    using Reader = std::function<void(ConfigTable&)>;

    /// Gives `read` the file's top table. A key that the reader of its table has not asked for is a mistake.
    static void read_file(const std::string& path, const Reader& read);

    void flag(const std::string& key, bool& value);
    void text(const std::string& key, std::string& value);
    /// One text or a list. `check` sees each, and may throw UsageError.
    void texts(const std::string& key, std::vector<std::string>& value, void (*check)(const std::string&));
    void count(const std::string& key, uint32_t& value, uint32_t least, uint32_t most);
    void number(const std::string& key, double& value, double least, double most);
    void size(const std::string& key, uint64_t& value, uint64_t least, uint64_t most);
    void duration(const std::string& key, std::chrono::nanoseconds& value, std::chrono::nanoseconds least,
                  std::chrono::nanoseconds most);
    /// [key]
    void table(const std::string& key, const Reader& read);
    /// Each [[key]]
    void tables(const std::string& key, const Reader& read);

    std::vector<std::string> keys() const;

    /// Call it after the last reader and before judging the values: a misspelt key explains a missing one.
    void refuse_unknown_keys() const;
    /// The line is the table's if the key is absent.
    [[noreturn]] void fail(const std::string& key, const std::string& problem) const;

    struct State;

private:
    explicit ConfigTable(State& state) : state_(state) {}
    static void visit(State state, const Reader& read);

    State& state_;
};

}  // namespace heapsnoop::fleet
