#include "render/html/page_writer.h"

#include "page/image.h"

namespace heapsnoop::render {

PageWriter::PageWriter(const Output& out)
    : JsonWriter([this](std::string_view piece) {
          batches_.add(piece.size(), [this, copy = std::string(piece)] { write_escaped(copy); });
      }),
      out_(out) {}

/// With a "<", which JSON has only in its texts, a name could end the script element that holds the data.
void PageWriter::write_escaped(std::string_view piece) const {
    for (size_t at = piece.find('<'); at != std::string_view::npos; at = piece.find('<')) {
        out_(piece.substr(0, at));
        out_("\\u003c");
        piece.remove_prefix(at + 1);
    }
    out_(piece);
}

void PageWriter::object_aside(Name name, std::function<void(JsonWriter&)> write_members) {
    member(name, EncodedJson()).flush();
    batches_.add(0, [this, write_members = std::move(write_members)] {
        JsonWriter([this](std::string_view piece) { write_escaped(piece); }).value(write_members);
    });
    batches_.start();
}

void PageWriter::write_page(const Output& out, const std::function<void(PageWriter&)>& write_members) {
    constexpr std::string_view kPlace = "@DATA@";
    const std::string_view page = page_image();
    const size_t place = page.find(kPlace);
    out(page.substr(0, place));
    PageWriter json(out);
    json.object([&] { write_members(json); });
    json.batches_.finish();
    out(page.substr(place + kPlace.size()));
}

}  // namespace heapsnoop::render
