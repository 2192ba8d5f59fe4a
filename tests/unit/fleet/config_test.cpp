#include "fleet/config/config.h"

#include <gmock/gmock.h>

#include <random>

#include "fleet/config/rules.h"
#include "fleet/discovery/labelling.h"
#include "tests/unit/scratch_directory.h"
#include "util/error.h"

namespace heapsnoop::fleet {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kSample = HEAPSNOOP_TESTS_DIR "/../tools/deploy/heapsnoop.toml";

Config load(const std::string& text) { return load_config(ScratchDirectory().write("a.toml", text)); }

std::string mistake(const std::string& text) {
    try {
        load(text);
    } catch (const Error& error) {
        return error.what();
    }
    return "accepted";
}

auto settings(const Config& c) {
    return std::tie(c.dir, c.quota_bytes, c.rotate_every, c.rotate_bytes, c.window, c.min_age, c.interval_bytes,
                    c.samples_per_second, c.cpu_percent, c.max_watched, c.table_bytes, c.off_heap,
                    c.beside_other_profilers, c.include, c.exclude, c.exports, c.why_at_percent, c.why_max_pause,
                    c.why_copy_dir);
}

TEST(Config, TheSampleAndAnEmptyFileHoldTheDefaults) {
    EXPECT_TRUE(settings(load_config(kSample)) == settings(load_config(std::nullopt)));
    EXPECT_TRUE(settings(load("")) == settings(load_config(std::nullopt)));
}

TEST(Config, TakesAWholePercentageForSearches) {
    const Config config = load("why_at_percent = 85\nwhy_max_pause = '300ms'\nwhy_copy_dir = '/c'");
    EXPECT_EQ(std::tie(config.why_at_percent, config.why_max_pause, config.why_copy_dir), std::tuple(85U, 300ms, "/c"));
    for (const std::string value : {"0.85", "'85%'", "100", "true"}) {
        EXPECT_THAT(mistake("why_at_percent = " + value), HasSubstr("give a whole number from 0 to 99")) << value;
    }
}

TEST(Config, EachKeyReachesItsSetting) {
    const Config config = load(R"(
        dir = "/d"
        quota = "1.5 GiB"
        rotate_every = "1h"
        rotate_size = 65536
        window = 2.5
        min_age = 0
        interval = "64k"
        samples_per_second = 7
        cpu_percent = 0.25
        max_watched = 1_000
        table_memory = "2m"
        off_heap = true
        beside_other_profilers = true
        include = 'a\.jar'
        exclude = ["b", "c"]
        listen = ""
        top_sites = 3
        [[service]]
        name = "one"
        match = "1"
        [otlp]
        url = "http://127.0.0.1:1"
        tenant = "t"
        timeout = "3s"
        queue_size = "2m"
        queue_age = "2m"
        headers = { X-Team = "x" })");
    const exporting::ReceiverConfig otlp{.url = "http://127.0.0.1:1",
                                         .tenant = "t",
                                         .headers = {{"X-Team", "x"}},
                                         .timeout = 3s,
                                         .queue_bytes = 2 << 20,
                                         .queue_age = 2min};
    const Config expected{"/d",    3 << 29, 1h,   65536,       2500ms,
                          0s,      65536,   7,    0.25,        1000,
                          2 << 20, true,    true, {"a\\.jar"}, {"b", "c"},
                          {},      0,       2s,   "",          {.listen = "", .top_sites = 3, .otlp = otlp}};
    EXPECT_TRUE(settings(config) == settings(expected));
    EXPECT_EQ(configured_service(config, "java 1"), "one");
}

TEST(Config, ARateAloneIsTheLimit) {
    EXPECT_EQ(load("samples_per_second = 50").cpu_percent, 0);
    EXPECT_EQ(load("cpu_percent = 2\nsamples_per_second = 50").cpu_percent, 2);
}

TEST(Config, AByteOrderMarkAndCrlfAreRead) { EXPECT_EQ(load("\xef\xbb\xbf# é\r\nwindow = \"3s\"").window, 3s); }

TEST(Config, AMistakeNamesTheLineTheKeyAndTheRemedy) {
    const std::pair<std::string, const char*> cases[] = {
        {"\nqouta = 1", "a.toml, line 2: qouta: no such key; did you mean quota?"},
        {"Min-Age = 1", "did you mean min_age?"},
        {"colour = 1", "colour: no such key; the keys here are dir, quota,"},
        {"[pyroscop]", "did you mean pyroscope?"},
        {"[otlp]\nulr = 'x'", "line 2: otlp.ulr: no such key; did you mean url?"},
        {"[otlp]\ntoken = 'x'", "did you mean token_file or token_env?"},
        {"[[service]]\nname = 'a'\nmatch = 'a'\nquota = 1", "line 4: service.quota: no such key; move it above"},
        {"\n[otlp]", "line 2: otlp.url: "},
        {"otlp = 'x'", "start it with the line [otlp]"},
        {"[service]", "start each with [[service]]"},
        {"[[service]]\nname = 'a'", "line 1: service.match: the pattern is missing"},
        {"[[service]]\nmatch = 'a'", "line 1: service.name: it is missing"},
        {"dir = 1", "dir: this takes text"},
        {"dir = ''", "dir: the path is empty"},
        {R"(dir = "/a\u0000b")", "dir: the text has a NUL"},
        {"quota = 'big'", R"(quota: the value is of the wrong kind; give a size from "16.0 KiB")"},
        {"quota = 1", "quota: the value is out of range"},
        {"quota = 1GiB", "line 1: quota: the value is not TOML; put text, sizes and durations in quotes"},
        {"window = -1", "window: the value is of the wrong kind; give a duration"},
        {"window = nan", "window: the value is of the wrong kind"},
        {"max_watched = 4294967424", "max_watched: the value is out of range; give a whole number from 128 to 65536"},
        {"cpu_percent = nan", "cpu_percent: the value is of the wrong kind; give a number from 0 to 100"},
        {"cpu_percent = 101", "cpu_percent: the value is out of range"},
        {"beside_other_profilers = 'no'", "give true or false"},
        {"exclude = [\n'a',\n'*.jar']", "line 3: exclude: the pattern is not a regular expression"},
        {R"(include = ["a\.jar"])", "put the text in single quotes"},
        {"listen = 'x'", "line 1: listen: "},
        {"window = 1\nwindow = 2", "line 2: window: this is set twice"},
        {"dir = “/a”", "dir: these quotes are typographic"},
        {"é = 1", "a character that is not ASCII"},
        {"# caf\xe9 \n", "save the file as UTF-8"},
        {"\xff\xfe#\0\n\0"s, "is UTF-16"},
        {"window = 1\rquota = 2", "lines end with CR alone"},
        {"[=", "line 1: malformed"},
        {std::string(70'000, '\n'), "over the limit"},
    };
    for (const auto& [text, message] : cases) EXPECT_THAT(mistake(text), HasSubstr(message));
}

TEST(Config, AMistakeRepeatsNoValue) {
    for (const char* line : {"token = 'tq77z'", "token_file = tq77z", "token_file = 'tq77z' tq77z", "timeout = 'tq77z'",
                             "tq77z==", "tq77z", "user = 77777777777777777777777777", "user = 7.7e7777",
                             "user = \"tq77z", "user = 0x77z", "user = true77"}) {
        const std::string message = mistake("[otlp]\nurl = 'http://127.0.0.1:1'\n"s + line);
        EXPECT_THAT(message, HasSubstr("line 3: "));
        EXPECT_THAT(message.substr(message.find("a.toml")), Not(testing::ContainsRegex("tq|77"))) << line;
    }
}

TEST(Config, AMangledFileIsReadOrRefusedWithItsLine) {
    const std::string sound =
        "quota = \"1g\" # c\ninclude = ['a', '''b''']\nwindow = 1.5\n[[service]]\nname = 'a'\n"
        "match = \"\\u0041\"\n[x]\ny = { a.b = 0x1, c = 2020-01-01T00:00:00Z }\n";
    constexpr std::string_view kBytes = "[]{}=.,'\"\\#\n -+:_0ex";
    std::mt19937 random(1);
    for (int round = 0; round < 2000; ++round) {
        std::string text = sound;
        for (int edit = 0; edit < 2; ++edit) {
            text.replace(random() % text.size(), random() % 3, random() % 2, kBytes[random() % kBytes.size()]);
        }
        ASSERT_THAT(mistake(text), testing::AnyOf(HasSubstr("a.toml, line "), "accepted")) << text;
    }
}

TEST(Config, AWrongFlagIsNamed) {
    EXPECT_THAT([] { validate({.include = {"("}}); }, testing::ThrowsMessage<UsageError>(HasSubstr("--match: ")));
    EXPECT_THAT([] { validate({.dir = ""}); }, testing::ThrowsMessage<UsageError>(HasSubstr("--dir: ")));
    EXPECT_NO_THROW(validate({}));
}

TEST(Rules, ExcludeWinsOverIncludeAndNoArgumentIsQuoted) {
    const Config config{.include = {"-jar shop", "^/opt/"}, .exclude = {"never", "key=.*canary$"}};
    EXPECT_EQ(exclusion_by_arguments(config, "java\0-jar\0shop.jar\0"s), std::nullopt);
    EXPECT_THAT(*exclusion_by_arguments(config, "java\0Other\0"s), HasSubstr("matches no pattern"));
    EXPECT_EQ(exclusion_by_arguments(config, "/opt/java\0key=\n\xff\0canary\0"s),
              "its command line matches pattern 2 of exclude");
    EXPECT_NE(exclusion_by_arguments({.exclude = {"x"}}, ""), std::nullopt);
}

TEST(Rules, MegabytesAreSearchedToTheirEndByAPatternThatWouldBacktrack) {
    const std::string long_line(2 << 20, 'a');
    EXPECT_EQ(exclusion_by_arguments({.exclude = {"(a+)+b"}}, long_line), std::nullopt);
    EXPECT_NE(exclusion_by_arguments({.exclude = {"(a+)+b"}}, long_line + 'b'), std::nullopt);
    EXPECT_THAT(*exclusion_by_arguments({.include = {"a"}}, std::string(7 << 20, 'a')), HasSubstr("over 6 MiB"));
}

TEST(Labelling, TheServiceOutlastsARelease) {
    EXPECT_EQ(service_of_main("/srv/order-api-1.12.0-SNAPSHOT.jar"), "order-api");
    EXPECT_EQ(service_of_main("route-53.jar"), "route-53");
    EXPECT_EQ(service_of_main("shop/com.example.Shop"), "com.example.Shop");
    EXPECT_EQ(service_of_main(".jar"), "java");
}

TEST(Labelling, ALongNameIsCutBetweenCharacters) {
    const std::string start(kMaxLabelBytes - 1, 'a');
    EXPECT_EQ(service_of_main(start + "é"), start);
    EXPECT_EQ(service_of_main("a\xff"), "a\ufffd");
}

TEST(Labelling, TheKubeletsMountNamesTheContainer) {
    const std::string uid = "0a1b2c3d-1111-2222-3333-444455556666";
    const auto name = [&](const std::string& source, const std::string& place = "/dev/termination-log") {
        return container_name_in(
            "1 0 0:1 / / rw - overlay overlay rw\n2 1 8:1 " + source + " " + place + " rw - ext4 a rw\n", uid);
    };
    EXPECT_EQ(name("/var/lib/kubelet/pods/" + uid + "/containers/web-2/7de6c2d0"), "web-2");
    EXPECT_EQ(name("/pods/" + uid + "/containers/web/7de6c2d0", "/tmp/last-words"), "web");
    EXPECT_EQ(name("/pods/other/containers/web/7de6c2d0"), "");
    EXPECT_EQ(name("/pods/" + uid + "/volumes/data/containers/web/7de6c2d0"), "");
    EXPECT_EQ(name("/", "/pods/" + uid + "/containers/web/7de6c2d0"), "");
}

TEST(Labelling, EachRuntimesCgroupGivesTheContainerAndThePod) {
    const std::string id = std::string(32, 'a') + std::string(32, '1'), outer(64, 'f');
    const std::string uid = "0a1b2c3d-1111-2222-3333-444455556666", fixed(32, 'c');
    const std::string slice = "kubepods-burstable-pod0a1b2c3d_1111_2222_3333_444455556666.slice";
    const std::string cases[][3] = {
        {"/docker/" + id, id, ""},
        {"/system.slice/docker-" + id + ".scope", id, ""},
        {"/machine.slice/libpod-" + id + ".scope/container", id, ""},
        {"/libpod_parent/libpod-" + id, id, ""},
        {"/kubepods/besteffort/pod" + uid + "/" + id, id, uid},
        {"/kubepods/pod" + fixed + "/crio-" + id, id, fixed},
        {"/kubepods.slice/" + slice + "/cri-containerd-" + id + ".scope", id, uid},
        {"/../../" + slice + "/crio-" + id + ".scope", id, uid},
        {"/system.slice/containerd.service/" + slice + ":cri-containerd:" + id, id, uid},
        {"/docker/" + outer + "/kubepods/pod" + uid + "/" + id, id, uid},
        {"/system.slice/" + id + "0.service", "", ""},
        {"/", "", ""},
    };
    for (const auto& [path, container, pod_uid] : cases) {
        const Placement found = Placement::parse("4:memory:" + path + "\n0::/\n");
        EXPECT_THAT((std::array{found.container, found.pod_uid}), ElementsAre(container, pod_uid)) << path;
    }
}

}  // namespace
}  // namespace heapsnoop::fleet
