#include <array>
#include <memory>

#include "bpf/protocol.h"
#include "capture/bpf/kernel_check.h"
#include "cli/commands.h"
#include "render/notes/limits.h"
#include "render/words.h"
#include "target/attach/checks.h"
#include "target/attach/helper.h"
#include "target/attach/other_profilers.h"
#include "target/jdk_bugs.h"
#include "target/layouts.h"
#include "target/privileges.h"
#include "target/process/restrictions.h"
#include "util/output/output_file.h"
#include "util/text.h"

namespace heapsnoop::cli {
namespace {

/// Prints one line for each check, and remembers whether any stops a recording.
class Diagnosis {
public:
    void ok(std::string_view topic, std::string_view text) { print("ok", topic, text); }
    void note(std::string_view topic, std::string_view text) { print("note", topic, text); }
    void problem(std::string_view topic, std::string_view text) {
        print("FAIL", topic, text);
        failed_ = true;
    }
    void more(std::string_view text) { print("", "", text); }
    void add(const std::vector<target::Requirement>& requirements) {
        for (const auto& [name, found, cause, is_limit] : requirements) {
            if (cause) {
                problem(name, *cause);
            } else {
                print(is_limit ? "note" : "ok", name, found);
            }
        }
    }
    bool failed() const { return failed_; }

private:
    void print(std::string_view verdict, std::string_view topic, std::string_view text) {
        out_.write(fmt::format("{:6}{:12}{}\n", verdict, topic, printable(text)));
    }

    OutputFile out_ = OutputFile::standard_output();
    bool failed_ = false;
};

void check_helper(const target::Jvm& jvm, Diagnosis& diagnosis) {
    const auto helper = target::Helper::find(jvm);
    if (helper) diagnosis.ok("helper", "loaded, as " + helper->public_path());
    try {
        if (!helper) wait_until_started(jvm);
        target::Helper::require_loadable(jvm);
    } catch (const target::NeedsAgentPath& error) {
        diagnosis.problem("attach", error.what());
        diagnosis.more("For example, run `heapsnoop helper --extract /opt/heapsnoop` where the JVM will see it,");
        diagnosis.more("and add this to the java command or to JAVA_TOOL_OPTIONS:");
        return diagnosis.more("-agentpath:/opt/heapsnoop/libheapsnoop.so");
    } catch (const Error& error) {
        return diagnosis.problem("attach", error.what());
    }
    if (helper) return;
    diagnosis.ok("attach", "the helper can be loaded");
    if (jvm.major_version() >= 21) {
        diagnosis.note("attach",
                       "the JVM warns on its stderr of an agent loaded this way, unless it was started with "
                       "-XX:+EnableDynamicAgentLoading");
    }
}

void check_layout(const target::Jvm& jvm, Diagnosis& diagnosis) {
    const auto helper = target::Helper::find(jvm);
    const uint64_t unconfirmed = helper ? helper->state().unconfirmed : 0;
    if ((unconfirmed & (HS_NEED_HANDLES | HS_NEED_FLAGS)) != 0) {
        return diagnosis.problem("layout",
                                 "the helper cannot confirm how this JVM refers to its objects; try a newer "
                                 "heapsnoop, or a standard HotSpot build");
    }
    const target::Layouts layouts(jvm, unconfirmed);
    const auto& off = layouts.features_off;
    for (const auto& [feature, cause] : off)
        diagnosis.note("layout", fmt::format("{}, so {}", cause, render::word_for(feature, render::kWithoutFeature)));
    if (!layouts.source_maps) {
        diagnosis.note("layout", hotspot::describe(layouts.source_maps.gap) +
                                     ", so Kotlin's inlined code has lines past the end of its file");
    }
    if (off.empty() && layouts.source_maps)
        diagnosis.ok("layout", "heapsnoop recognises the JVM's internal structures");
    events::Start start = jvm.describe();
    if (layouts.needs_z_handles) start.liveness = events::Liveness::kOffForCollector;
    const auto with_gc = render::collector_limit(start, true);
    if (const auto limit = with_gc ? with_gc : render::collector_limit(start, false))
        diagnosis.note("collector", *limit);
}

void note_side_effects(const target::Jvm& jvm, Diagnosis& diagnosis) {
    if (jvm.major_version() >= 21) {
        diagnosis.note("cost",
                       "once any JVMTI agent is loaded, each switch of a virtual thread is slower until the JVM "
                       "ends, also after the recording");
    }
    if (const auto refusal = target::perf_map_refusal(jvm)) diagnosis.note("JDK bug", refusal->what());
    for (const std::string_view name : target::other_profilers(jvm.process())) {
        diagnosis.note("sampler", fmt::format("{} is loaded, and only one tool at a time can sample allocations; if it "
                                              "does, stop that before you record",
                                              name));
    }
}

void check_jvm(const std::string& pid_or_name, Diagnosis& diagnosis) {
    std::optional<target::Jvm> jvm;
    try {
        jvm.emplace(target::find_jvm(pid_or_name));
    } catch (const Error& error) {
        diagnosis.problem("JVM", error.what());
        return;
    }
    const events::Start start = jvm->describe();
    diagnosis.ok("JVM", fmt::format("{} runs {} on HotSpot {}", start.pid, start.main, start.java_version));
    check_helper(*jvm, diagnosis);
    check_layout(*jvm, diagnosis);
    note_side_effects(*jvm, diagnosis);
}

void check_host(Diagnosis& diagnosis) {
    diagnosis.add(target::check_tracing_requirements());
    if (!diagnosis.failed()) diagnosis.add(capture::check_programs());
    for (const auto call : {target::SystemCall::kPtrace, target::SystemCall::kProcessVmReadv}) {
        if (const auto refusal = target::refusal_of(call))
            diagnosis.note("why", "no heap can be searched, since " + *refusal);
    }
}

int run_doctor(const std::optional<std::string>& pid_or_name) {
    Diagnosis diagnosis;
    check_host(diagnosis);
    if (pid_or_name) check_jvm(*pid_or_name, diagnosis);
    return diagnosis.failed() ? 1 : 0;
}

}  // namespace

void add_doctor(Command& root) {
    const auto jvm = std::make_shared<std::optional<std::string>>();
    auto command = root.subcommand("doctor", "Say what tracing still needs, on this host and of one JVM",
                                   "sudo heapsnoop doctor\n"
                                   "sudo heapsnoop doctor 4242");
    command.optional("PID", into(*jvm), kJvmHelp);
    command.action([jvm] { return run_doctor(*jvm); });
}

}  // namespace heapsnoop::cli
