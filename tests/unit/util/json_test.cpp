#include "util/json.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace heapsnoop {
namespace {

TEST(Json, WritesEachKindOfValue) {
    const auto members = [](JsonWriter& json) {
        json.member("yes", true).member("least", INT64_MIN).member("most", UINT64_MAX).member("byte", uint8_t{7});
        json.member("float", 0.1F).member("whole", 2.0).member("nan", NAN).member("text", "a");
        json.member("some", std::vector<std::optional<int>>{1, {}}).member("again", encode_json("b"));
        json.objects("rows", std::vector{1, 2}, [&](int row) { json.member("row", row); });
    };
    EXPECT_EQ(encode_json(members).text,
              R"({"yes":true,"least":-9223372036854775808,"most":18446744073709551615,"byte":7,"float":0.1,"whole":2,)"
              R"("nan":null,"text":"a","some":[1,null],"again":"b","rows":[{"row":1},{"row":2}]})");
}

TEST(Json, NamesAndTextsComeOutAsPrintableAscii) {
    const std::string text = std::string("\"\\\n\x7f\u0436\U0001F600\xff") + '\0';
    const std::string escaped = R"("\"\\\n\u007f\u0436\uD83D\uDE00\uFFFD\u0000")";
    EXPECT_EQ(encode_json([&](JsonWriter& json) { json.member(text, text); }).text,
              "{" + escaped + ":" + escaped + "}");
}

TEST(Json, GivesItemsTheirOwnLinesAndDocumentsMayFollowEachOther) {
    constexpr auto kLines = JsonWriter::Layout::kLinePerItem;
    std::string text;
    JsonWriter json([&](std::string_view piece) { text += piece; });
    const auto rows = [&] { json.value(std::vector{1, 2}).value(3); };
    json.object([&] { json.member("a", 1).array("rows", rows, kLines); }, kLines).value(4);
    EXPECT_EQ(text, "{\n\"a\":1,\n\"rows\":[\n[1,2],\n3\n]\n}4");
}

TEST(Json, NeverHoldsAllOfALargeDocument) {
    size_t total = 0;
    size_t largest = 0;
    JsonWriter json([&](std::string_view piece) {
        total += piece.size();
        largest = std::max(largest, piece.size());
    });
    json.value(std::vector(1000, std::vector{std::string(1000, 'x')}));
    EXPECT_EQ(total, 1000 * 1005 + 1);
    EXPECT_LT(largest, total / 10);
}

}  // namespace
}  // namespace heapsnoop
