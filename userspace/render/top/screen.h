#pragma once

#include "render/top/table.h"
#include "util/terminal/keys.h"
#include "util/terminal/terminal.h"

namespace heapsnoop::render {

/// What `top` shows on a terminal, and what its keys do. It does no I/O.
class TopScreen {
public:
    enum class Request : uint8_t { kNone, kQuit, kCollect, kSave };

    /// The model must outlive the screen. `suggest_name` fills the prompt for a recording's name.
    TopScreen(const analysis::TopModel& model, TopChoice choice, bool has_colour,
              std::function<std::string()> suggest_name);

    /// Takes the model's last reading.
    void refresh();

    Request press(Key key);
    /// For Request::kSave.
    const std::string& typed_name() const { return typed_; }

    /// Shows any text until the next key.
    void say(std::string_view message);

    /// One for each row, none wider than the terminal.
    std::vector<std::string> lines(TerminalSize size);

private:
    enum class Page : uint8_t { kSites, kStacks, kHelp };
    enum class Prompt : uint8_t { kNone, kFilter, kName, kCollect };

    Request answer(Key key);
    Request obey(char letter);
    void move(Key::Name key);
    size_t selected_index() const;
    void append_sites(std::vector<std::string>& lines, size_t width);
    void append_page(std::vector<std::string>& lines, size_t width);
    std::vector<std::string> footer(size_t width) const;
    std::string styled(std::string_view text, std::string_view style, size_t width) const;

    const analysis::TopModel& model_;
    TopChoice choice_;
    bool has_colour_;
    std::function<std::string()> suggest_name_;
    std::optional<TopTable> table_;
    Page page_ = Page::kSites;
    Prompt prompt_ = Prompt::kNone;
    std::string typed_;
    std::string message_;
    std::optional<analysis::RowKey> selected_;  // the first row, until the user moves
    size_t first_site_ = 0;
    size_t first_line_ = 0;  // of the other pages
    size_t body_rows_ = 1;
};

}  // namespace heapsnoop::render
