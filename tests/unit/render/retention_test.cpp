#include "render/retention/retention.h"

#include <gmock/gmock.h>

namespace heapsnoop::render {
namespace {

using events::Via;
using testing::HasSubstr;

using analysis::ChainRow;

ChainRow::Part part(events::Chain chain, uint64_t bytes) {
    return {std::move(chain), {.bytes = {bytes, bytes, bytes}}};
}

std::string retention_text(const analysis::RetentionReport& report) {
    std::string text;
    write_retention_text(report, 5, [&](std::string_view piece) { text += piece; });
    return text;
}

TEST(RetentionText, LeadsALongChainWithTheUsersOwnLinkAndWrapsIt) {
    const ChainRow::Part bean = part({{Via::kStatic, "java.lang.ApplicationShutdownHooks", "hooks"},
                                      {Via::kField, "com.example.Shop", "context"},
                                      {Via::kField, "org.springframework.DefaultListableBeanFactory", "beans"},
                                      {Via::kField, "com.example.Receipts", "byOrder"},
                                      {Via::kField, "java.util.HashMap", "table"}},
                                     1000);
    const ChainRow::Part cache = part({{Via::kStatic, "com.example.Cache", "last"}}, 1);
    const analysis::RetentionReport report{.subject = analysis::RetentionReport::Subject::kClass,
                                           .rows = {{"", "byte[]", {.bytes = {1001}}, {}, {bean, cache}}}};
    EXPECT_THAT(retention_text(report), HasSubstr(R"(
  100%  held by Receipts.byOrder, through
        static ApplicationShutdownHooks.hooks -> Shop.context -> DefaultListableBeanFactory.beans ->
        Receipts.byOrder -> HashMap.table
   <1%  static Cache.last
)"));
}

TEST(RetentionText, CountsObjectsAsReportsDo) {
    const std::string text = retention_text(
        {.subject = analysis::RetentionReport::Subject::kHistogram, .classes = {{"byte[]", {1 << 24, 713959}}}});
    EXPECT_THAT(text, HasSubstr("16.0 MiB in 714k objects"));
    EXPECT_THAT(text, HasSubstr(" 714k  byte[]"));
}

}  // namespace
}  // namespace heapsnoop::render
