#include "analysis/rows/thread_pools.h"

#include <algorithm>
#include <map>

#include "util/text.h"

namespace heapsnoop::analysis {
namespace {

/// The even parts have no digits, and the odd ones only digits.
std::vector<std::string> split_at_numbers(const std::string& name) {
    std::vector<std::string> parts(1);
    for (const char letter : name) {
        if ((letter >= '0' && letter <= '9') != (parts.size() % 2 == 0)) parts.emplace_back();
        parts.back() += letter;
    }
    return parts;
}

std::vector<std::string> without_numbers(std::vector<std::string> parts) {
    for (size_t i = 1; i < parts.size(); i += 2) parts[i] = '#';
    return parts;
}

}  // namespace

std::string pool_pattern(const std::string& thread) { return join(without_numbers(split_at_numbers(thread)), ""); }

std::vector<std::string> pool_names(const std::vector<std::string>& threads) {
    std::map<std::vector<std::string>, std::vector<std::string>> pools;
    for (const std::string& name : threads) {
        const std::vector<std::string> parts = split_at_numbers(name);
        std::vector<std::string>& common = pools.try_emplace(without_numbers(parts), parts).first->second;
        for (size_t i = 1; i < parts.size(); i += 2) {
            if (common[i] != parts[i]) common[i] = '#';
        }
    }
    std::vector<std::string> names(threads.size());
    std::ranges::transform(threads, names.begin(), [&](const std::string& name) {
        return join(pools[without_numbers(split_at_numbers(name))], "");
    });
    return names;
}

}  // namespace heapsnoop::analysis
