#include "render/top/screen.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/terminal/columns.h"
#include "util/text.h"

namespace heapsnoop::render {
namespace {

constexpr std::string_view kPlain, kBold = "1", kReverse = "7", kHeading = "1;36", kWarning = "33";
constexpr size_t kMostTypedBytes = 4096;
constexpr size_t kLeastBodyRows = 3;
constexpr char kCtrlU = '\x15';

std::vector<std::string> help_lines() {
    return {"Up Down j k   select, or scroll",
            "PgUp PgDn Home End",
            "Enter Right   the row's stacks",
            "Esc Left      back; clear the filter",
            "l g a         sort: live, growth, alloc",
            "/             filter rows by a text",
            "c             force a full collection",
            "s             save a recording",
            "q Ctrl-C      quit",
            "",
            "LIVE    allocated while traced, and",
            "        has survived a collection",
            "95%     LIVE's confidence interval",
            "GROWTH  of LIVE, between recent GCs",
            "ALLOC   allocation in the last 10 s",
            "",
            "Objects in the old generation may be",
            "garbage; c settles that."};
}

std::string key_hints(size_t width) {
    std::string hints = "q quit  ? help";
    for (const std::string_view hint : {"Enter stacks", "l/g/a sort", "/ filter", "c collect", "s save", "Esc back"}) {
        if (hints.size() + 2 + hint.size() > width) break;
        hints.append("  ").append(hint);
    }
    return hints;
}

/// Breaks at spaces where it can.
std::vector<std::string> wrapped_lines(std::string_view text, size_t width, size_t most_lines) {
    std::vector<std::string> lines;
    while (!text.empty() && lines.size() < most_lines) {
        std::string_view line = first_columns(text, width);
        if (const size_t space = line.rfind(' '); line != text && space != std::string_view::npos)
            line = line.substr(0, space + 1);
        lines.emplace_back(line);
        text.remove_prefix(line.size());
    }
    return lines;
}

/// Cuts between clauses, so that no figure loses its unit.
std::string_view leading_clauses(std::string_view text, size_t width) {
    const std::string_view start = first_columns(text, width);
    return start == text ? text : start.substr(0, start.find_last_of(",;"));
}

void edit(std::string& text, Key key) {
    if (key.name == Key::kBackspace) {
        if (!text.empty()) text.resize(first_bytes(text, text.size() - 1).size());
    } else if (key.byte == kCtrlU) {
        text.clear();
    } else if (static_cast<unsigned char>(key.byte) >= ' ' && text.size() < kMostTypedBytes) {
        text += key.byte;
    }
}

size_t moved(size_t position, Key::Name key, size_t page_rows) {
    constexpr size_t kFarEnd = SIZE_MAX / 2;
    if (key == Key::kHome || key == Key::kEnd) return key == Key::kHome ? 0 : kFarEnd;
    const size_t step = key == Key::kPageUp || key == Key::kPageDown ? page_rows : 1;
    return key == Key::kUp || key == Key::kPageUp ? position - std::min(position, step) : position + step;
}

}  // namespace

TopScreen::TopScreen(const analysis::TopModel& model, TopChoice choice, bool has_colour,
                     std::function<std::string()> suggest_name)
    : model_(model), choice_(std::move(choice)), has_colour_(has_colour), suggest_name_(std::move(suggest_name)) {
    refresh();
}

void TopScreen::refresh() { table_.emplace(model_, choice_); }

void TopScreen::say(std::string_view message) { message_ = printable(message); }

TopScreen::Request TopScreen::press(Key key) {
    message_.clear();
    if (prompt_ != Prompt::kNone) return answer(key);
    switch (key.name) {
        case Key::kByte:
            return obey(key.byte);
        case Key::kEnter:
        case Key::kRight:
            if (page_ != Page::kSites || table_->sites().empty()) break;
            selected_ = table_->sites()[selected_index()].key;
            page_ = Page::kStacks;
            first_line_ = 0;
            break;
        case Key::kEscape:
        case Key::kLeft:
        case Key::kBackspace:
            if (std::exchange(page_, Page::kSites) != Page::kSites) break;
            choice_.filter.clear();
            refresh();
            break;
        default:
            move(key.name);
    }
    return Request::kNone;
}

TopScreen::Request TopScreen::obey(char letter) {
    if (letter == 'q') return Request::kQuit;
    if (letter == 'j' || letter == 'k') move(letter == 'j' ? Key::kDown : Key::kUp);
    if (letter == 'c') prompt_ = Prompt::kCollect;
    if (letter == '?' || letter == 'h') {
        page_ = page_ == Page::kHelp ? Page::kSites : Page::kHelp;
        first_line_ = 0;
    }
    if (letter == '/') {
        page_ = Page::kSites;
        prompt_ = Prompt::kFilter;
    }
    if (letter == 's') {
        prompt_ = Prompt::kName;
        typed_ = suggest_name_();
    }
    for (const auto& [word, order] : kTopOrders) {
        if (letter != word.front()) continue;
        choice_.order = order;
        if (page_ != Page::kStacks) selected_.reset();
        refresh();
    }
    return Request::kNone;
}

TopScreen::Request TopScreen::answer(Key key) {
    const Prompt prompt = prompt_;
    if (prompt == Prompt::kCollect || key.name == Key::kEnter || key.name == Key::kEscape) prompt_ = Prompt::kNone;
    if (prompt == Prompt::kCollect) return key.byte == 'y' ? Request::kCollect : Request::kNone;
    if (prompt == Prompt::kName) {
        edit(typed_, key);
        return key.name == Key::kEnter ? Request::kSave : Request::kNone;
    }
    edit(choice_.filter, key);
    if (key.name == Key::kEscape) choice_.filter.clear();
    refresh();
    return Request::kNone;
}

void TopScreen::move(Key::Name key) {
    const auto& sites = table_->sites();
    if (page_ != Page::kSites) {
        first_line_ = moved(first_line_, key, body_rows_);
    } else if (!sites.empty()) {
        selected_ = sites[std::min(moved(selected_index(), key, body_rows_), sites.size() - 1)].key;
    }
}

size_t TopScreen::selected_index() const {
    const auto& sites = table_->sites();
    const auto found =
        std::ranges::find_if(sites, [this](const TopTable::Site& site) { return site.key == selected_; });
    return found == sites.end() ? 0 : found - sites.begin();
}

std::string TopScreen::styled(std::string_view text, std::string_view style, size_t width) const {
    if (!has_colour_ || style.empty()) return std::string(first_columns(text, width));
    return fmt::format("\x1b[{}m{}\x1b[m", style, padded(text, width));
}

std::vector<std::string> TopScreen::footer(size_t width) const {
    constexpr size_t kMostLines = 4;
    const auto asking = [&](const std::string& question, const std::string& text) {
        const std::string line = question + shortened(printable(text) + "_", width - std::min(width, question.size()));
        return std::vector{styled(line, kBold, width)};
    };
    if (prompt_ == Prompt::kFilter) return asking("Filter: ", choice_.filter);
    if (prompt_ == Prompt::kName) return asking("Save as: ", typed_);
    const std::string text = prompt_ == Prompt::kCollect ? "Pause the JVM for a full collection? (y/n)" : message_;
    if (text.empty()) return {styled(key_hints(width), kPlain, width)};
    std::vector<std::string> lines = wrapped_lines(text, width, kMostLines);
    for (std::string& line : lines) line = styled(line, kBold, width);
    return lines;
}

void TopScreen::append_sites(std::vector<std::string>& lines, size_t width) {
    const auto& sites = table_->sites();
    const std::string filter = choice_.filter.empty() ? "" : " with " + printable(choice_.filter);
    lines.push_back(styled(" " + table_->heading(width - 1) + filter, kHeading, width));
    if (sites.empty())
        lines.push_back(styled(filter.empty() ? " No samples yet." : fmt::format(" No {} matches.", model_.by().word),
                               kPlain, width));
    const size_t selected = selected_index();
    first_site_ = std::min(first_site_, sites.size() - std::min(sites.size(), body_rows_));
    first_site_ = std::clamp(first_site_, selected - std::min(selected, body_rows_ - 1), selected);
    for (size_t index = first_site_; index < std::min(sites.size(), first_site_ + body_rows_); ++index) {
        const std::string row = (index == selected ? ">" : " ") + table_->row(sites[index], width - 1);
        lines.push_back(styled(row, index == selected ? kReverse : kPlain, width));
    }
}

void TopScreen::append_page(std::vector<std::string>& lines, size_t width) {
    const bool is_help = page_ == Page::kHelp;
    lines.push_back(styled(is_help ? "KEYS" : shortened(table_->label(*selected_), width), kHeading, width));
    const std::vector<std::string> page = is_help ? help_lines() : table_->stack_lines(*selected_, width);
    first_line_ = std::min(first_line_, page.size() - std::min(page.size(), body_rows_));
    for (size_t index = first_line_; index < std::min(page.size(), first_line_ + body_rows_); ++index) {
        lines.push_back(styled(page[index], is_help || page[index].starts_with(' ') ? kPlain : kBold, width));
    }
}

std::vector<std::string> TopScreen::lines(TerminalSize size) {
    const size_t width = size.columns;
    const std::vector<std::string> bottom = footer(width);
    const size_t upper_rows = size.rows - std::min(size.rows, bottom.size());

    std::vector<std::string> lines, caveat = wrapped_lines(table_->caveat(), width, 3);
    const size_t header_rows = upper_rows - std::min(upper_rows, kLeastBodyRows + 1);
    caveat.resize(
        std::min(header_rows, std::max<size_t>(caveat.size(), header_rows > table_->overview().size() ? 1 : 0)));
    for (const std::string& line : table_->overview()) {
        if (lines.size() + caveat.size() < header_rows)
            lines.push_back(styled(leading_clauses(line, width), lines.empty() ? kBold : kPlain, width));
    }
    for (const std::string& line : caveat) lines.push_back(styled(line, kWarning, width));

    body_rows_ = std::max<size_t>(upper_rows - lines.size(), 2) - 1;
    if (page_ == Page::kSites) {
        append_sites(lines, width);
    } else {
        append_page(lines, width);
    }
    lines.resize(upper_rows);
    lines.insert(lines.end(), bottom.begin(), bottom.end());
    lines.resize(size.rows);
    return lines;
}

}  // namespace heapsnoop::render
