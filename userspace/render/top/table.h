// The pieces of `top`, for its screen and for its plain output. All text is safe for a terminal.
#pragma once

#include "analysis/views/top_model.h"
#include "render/words.h"

namespace heapsnoop::render {

enum class TopOrder : uint8_t { kLive, kGrowth, kAlloc };

inline constexpr auto kTopOrders = std::to_array<Word<TopOrder>>(
    {{"live", TopOrder::kLive}, {"growth", TopOrder::kGrowth}, {"alloc", TopOrder::kAlloc}});

struct TopChoice {
    TopOrder order = TopOrder::kLive;
    std::string filter;  // text that a row must contain, in any case
};

/// One moment's figures. The model must outlive it.
class TopTable {
public:
    using Site = analysis::Rates::Row;

    /// As a width: nothing is shortened or left out.
    static constexpr size_t kAnyWidth = SIZE_MAX;

    TopTable(const analysis::TopModel& model, const TopChoice& choice);

    /// The JVM, its heap and its collections.
    const std::vector<std::string>& overview() const { return overview_; }
    /// What the reader must know before trusting the rows; may be empty.
    const std::string& caveat() const { return caveat_; }
    /// Those that pass the filter, in the chosen order.
    const std::vector<Site>& sites() const { return sites_; }

    /// A narrow table keeps the figure that it is sorted by, and the end of each name.
    std::string heading(size_t width) const;
    std::string row(const Site& site, size_t width) const;

    /// "app.Cache.put(Cache.java:42)  byte[]"
    std::string label(analysis::RowKey site) const;
    /// The site's largest stacks, each under a line with its figures.
    std::vector<std::string> stack_lines(analysis::RowKey site, size_t width) const;

    /// The overview and the first `top` rows.
    std::string plain(size_t top) const;

private:
    std::string figures(const std::array<std::string, 4>& cells, size_t width) const;
    std::string brief_label(analysis::RowKey site, size_t width) const;

    const analysis::TopModel& model_;
    TopOrder order_;
    std::vector<std::string> overview_;
    std::string caveat_;
    std::vector<Site> sites_;
};

}  // namespace heapsnoop::render
