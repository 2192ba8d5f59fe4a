#include "render/retention.h"

#include <gmock/gmock.h>

namespace heapsnoop::render {
namespace {

using helper::search::Via;
using testing::HasSubstr;

analysis::Holder holder(analysis::Chain chain, uint64_t bytes) {
    analysis::Holder result{std::move(chain)};
    result.held.add({bytes, bytes});
    return result;
}

TEST(FindingsText, LeadsALongChainWithTheUsersOwnLinkAndWrapsIt) {
    const analysis::Holder bean = holder({{Via::kStatic, "java.lang.ApplicationShutdownHooks", "hooks"},
                                          {Via::kField, "com.example.Shop", "context"},
                                          {Via::kField, "org.springframework.DefaultListableBeanFactory", "beans"},
                                          {Via::kField, "com.example.Receipts", "byOrder"},
                                          {Via::kField, "java.util.HashMap", "table"}},
                                         1000);
    const analysis::Holder cache = holder({{Via::kStatic, "com.example.Cache", "last"}}, 1);
    const analysis::RetentionReport findings{.holdings = {{"", "byte[]", bean.held + cache.held, {}, {bean, cache}}}};
    EXPECT_THAT(findings_text(findings, 5), HasSubstr(R"(
  100%  held by Receipts.byOrder, through
        static ApplicationShutdownHooks.hooks -> Shop.context -> DefaultListableBeanFactory.beans ->
        Receipts.byOrder -> HashMap.table
   <1%  static Cache.last
)"));
}

TEST(FindingsText, CountsObjectsAsReportsDo) {
    const std::string text = findings_text(
        {.subject = analysis::RetentionReport::Subject::kHistogram, .classes = {{"byte[]", 713959, 1 << 24}}}, 5);
    EXPECT_THAT(text, HasSubstr("16.0 MiB in 714k objects"));
    EXPECT_THAT(text, HasSubstr(" 714k  byte[]"));
}

}  // namespace
}  // namespace heapsnoop::render
