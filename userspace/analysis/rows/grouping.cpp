#include "analysis/rows/grouping.h"

#include <algorithm>

#include "events/markers.h"

namespace heapsnoop::analysis {
namespace {

constexpr std::string_view kJdkPackages[] = {"java",    "javax",         "jdk",         "sun",
                                             "com.sun", "org.ietf.jgss", "org.w3c.dom", "org.xml.sax"};

/// Frameworks, servers, clients and language runtimes. The line worth reading is the one that called them.
constexpr std::string_view kLibraryPackages[] = {"akka",
                                                 "ch.qos.logback",
                                                 "clojure",
                                                 "com.amazonaws",
                                                 "com.fasterxml",
                                                 "com.github.benmanes",
                                                 "com.github.luben",
                                                 "com.google.common",
                                                 "com.google.gson",
                                                 "com.google.inject",
                                                 "com.google.protobuf",
                                                 "com.mongodb",
                                                 "com.mysql",
                                                 "com.zaxxer",
                                                 "feign",
                                                 "groovy",
                                                 "io.grpc",
                                                 "io.ktor",
                                                 "io.lettuce",
                                                 "io.micrometer",
                                                 "io.micronaut",
                                                 "io.netty",
                                                 "io.opentelemetry",
                                                 "io.quarkus",
                                                 "io.reactivex",
                                                 "io.smallrye",
                                                 "io.undertow",
                                                 "io.vertx",
                                                 "jakarta",
                                                 "kotlin",
                                                 "kotlinx",
                                                 "net.bytebuddy",
                                                 "net.jpountz",
                                                 "okhttp3",
                                                 "okio",
                                                 "oracle.jdbc",
                                                 "org.agrona",
                                                 "org.apache",
                                                 "org.aspectj",
                                                 "org.bson",
                                                 "org.bytedeco",
                                                 "org.codehaus",
                                                 "org.eclipse.jetty",
                                                 "org.glassfish",
                                                 "org.hibernate",
                                                 "org.jboss",
                                                 "org.jooq",
                                                 "org.json",
                                                 "org.junit",
                                                 "org.lwjgl",
                                                 "org.mariadb",
                                                 "org.mockito",
                                                 "org.postgresql",
                                                 "org.rocksdb",
                                                 "org.slf4j",
                                                 "org.springframework",
                                                 "org.sqlite",
                                                 "org.thymeleaf",
                                                 "org.xerial",
                                                 "org.xnio",
                                                 "org.yaml",
                                                 "reactor",
                                                 "redis.clients",
                                                 "scala",
                                                 "software.amazon",
                                                 "tools.jackson"};

/// Classes that are made at run time, in the package of the class that they serve.
constexpr std::string_view kGeneratedMarks[] = {"$$Lambda", "$$SpringCGLIB$$", "$$EnhancerBy", "$$FastClassBy",
                                                "$HibernateProxy"};

/// Such a method hands a whole request or program to a framework, and is not the cause of all that follows.
bool is_relay(std::string_view method) {
    return method == "main" || method == "doFilter" || method == "doFilterInternal";
}

/// Native functions that only pass an allocation on.
bool is_allocator(std::string_view function) {
    constexpr std::string_view kBeginnings[] = {"operator new",   "os::malloc",  "os::realloc", "AllocateHeap",
                                                "ReallocateHeap", "strdup",      "__strdup",    "strndup",
                                                "__strndup",      "reallocarray"};
    return std::ranges::any_of(kBeginnings,
                               [&](std::string_view beginning) { return function.starts_with(beginning); });
}

/// `scope` is a package, with or without a dot after it, or a class.
bool is_in(std::string_view class_name, std::string_view scope) {
    if (!class_name.starts_with(scope)) return false;
    const std::string_view rest = class_name.substr(scope.size());
    return rest.empty() || rest[0] == '.' || rest[0] == '$' || scope.ends_with('.');
}

}  // namespace

Grouper::Rank Grouper::rank_of_class(std::string_view name) const {
    const auto holds_class = [name](std::string_view scope) { return is_in(name, scope); };
    const auto marks_class = [name](std::string_view mark) { return name.find(mark) != std::string_view::npos; };
    if (name.empty() || std::ranges::any_of(kGeneratedMarks, marks_class)) return Rank::kNoSource;
    if (std::ranges::any_of(grouping_.app_packages, holds_class)) return Rank::kApp;
    if (std::ranges::any_of(kJdkPackages, holds_class)) return Rank::kJdk;
    return std::ranges::any_of(kLibraryPackages, holds_class) ? Rank::kLibrary : Rank::kOwnCode;
}

void Grouper::define(const events::Text& text) {
    text_ranks_.push_back(rank_of_class(text.value));
    text_relays_.push_back(is_relay(text.value));
    text_allocators_.push_back(is_allocator(text.value));
    if (is_by_pool()) virtual_texts_.push_back(text.value == events::kVirtualThread);
}

void Grouper::define(const events::Frame& frame) {
    Rank rank = Rank::kMarker;
    if (frame.kind == events::FrameKind::kJava) rank = text_ranks_[frame.type];
    if (frame.kind == events::FrameKind::kNative && !text_allocators_[frame.method]) rank = Rank::kNoSource;
    has_seen_app_ |= rank == Rank::kApp;
    frame_ranks_.push_back({rank, rank == Rank::kOwnCode && text_relays_[frame.method] ? Rank::kLibrary : rank});
    if (!is_by_pool()) return;
    virtual_frames_.push_back(frame.kind == events::FrameKind::kMarker && virtual_texts_[frame.method]);
    has_seen_virtual_ |= virtual_frames_.back();
}

void Grouper::define(const events::Stack& stack) {
    const events::FrameId outer = stack_sites_[stack.caller];
    // A branch here would be mispredicted half of the time.
    const std::array candidates{outer, stack.frame};
    stack_sites_.push_back(candidates[frame_ranks_[stack.frame].claim >= frame_ranks_[outer].hold ? 1 : 0]);
    if (is_by_pool())
        virtual_stacks_.push_back(has_seen_virtual_ && (virtual_stacks_[stack.caller] || virtual_frames_[stack.frame]));
}

}  // namespace heapsnoop::analysis
