#include "fleet/discovery/labelling.h"

#include <fcntl.h>
#include <glob.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <memory>

#include "fleet/config/rules.h"
#include "target/process/kernel_text.h"
#include "util/text.h"

namespace heapsnoop::fleet {
namespace {

std::string bounded(std::string_view text) {
    return std::string(first_bytes(valid_utf8(text.substr(0, kMaxLabelBytes + 4)), kMaxLabelBytes));
}

std::string host_name() {
    if (const char* name = std::getenv("HEAPSNOOP_HOST"); name != nullptr && *name != '\0') return bounded(name);
    utsname names{};
    uname(&names);
    return bounded(names.nodename);
}

/// The one name in a file of the process's root, which may have put anything there: a link, a pipe, a device, or a
/// mount of a file that only root may read.
std::string kubernetes_name_in(const target::Process& process, const std::string& path) {
    const Fd found = process.open_path(path);
    struct stat status {};
    if (fstat(found.get(), &status) != 0 || !S_ISREG(status.st_mode) || (status.st_mode & S_IROTH) == 0) return "";
    std::array<char, kMaxLabelBytes + 1> text;
    if (status.st_size == 0 || status.st_size > std::ssize(text)) return "";
    const Fd file(open(target::descriptor_path(found).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    const ssize_t size = std::max<ssize_t>(read(file.get(), text.data(), text.size()), 0);
    std::string name;
    RE2::FullMatch(std::string_view(text.data(), size), "([a-z0-9][-a-z0-9.]{0,252})\n?", &name);
    return name;
}

/// The kubelet keeps each pod's logs in NAMESPACE_POD_UID, and neither name can hold an underscore.
bool name_pod_by_logs(const std::string& pod_uid, exporting::Labels& labels) {
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
    if (glob(("/var/log/pods/*_*_" + pod_uid).c_str(), 0, nullptr, &found) != 0) return false;
    const auto parts = target::split(target::base_name(found.gl_pathv[0]), "_");
    if (parts.size() != 3) return false;
    labels.pod_namespace = bounded(parts[0]);
    labels.pod = bounded(parts[1]);
    return true;
}

void name_pod_from_inside(const target::Process& process, exporting::Labels& labels) {
    labels.pod_namespace = kubernetes_name_in(process, "/var/run/secrets/kubernetes.io/serviceaccount/namespace");
    labels.pod = kubernetes_name_in(process, "/etc/hostname");
    if (labels.pod == labels.host) labels.pod.clear();  // a pod on the host's network has the node's name
}

}  // namespace

exporting::Labels label(const target::Jvm& jvm, const events::Start& start, const Config& config) {
    const target::Process& process = jvm.process();
    const Placement placement = Placement::parse(process.file("cgroup"));
    exporting::Labels labels;
    labels.pid = process.pid();
    labels.service = configured_service(config, process.file("cmdline")).value_or(service_of_main(start.main));
    labels.host = host_name();
    labels.container = placement.container;
    if (placement.pod_uid.empty()) return labels;
    labels.container_name = container_name_in(process.file("mountinfo"), placement.pod_uid);
    if (!name_pod_by_logs(placement.pod_uid, labels)) name_pod_from_inside(process, labels);
    return labels;
}

// The kubelet mounts pods/UID/containers/NAME/RANDOM into each container, for its termination message. A line's fourth
// field is the path on the source's file system.
std::string container_name_in(std::string_view mountinfo, std::string_view pod_uid) {
    const RE2 source(R"((?m)^\S+ \S+ \S+ \S*/)" + RE2::QuoteMeta(pod_uid) + R"(/containers/([-a-z0-9]{1,63})/\w+ )");
    std::string name;
    RE2::PartialMatch(mountinfo, source, &name);
    return name;
}

std::string service_of_main(std::string_view main) {
    std::string name = valid_utf8(target::base_name(main));
    if (RE2::Replace(&name, R"(\.(jar|war|java)$)", "")) RE2::Replace(&name, R"((?s)[-_]v?\d+\.\d.*)", "");
    return name.empty() ? "java" : bounded(name);
}

// Runtimes write /docker/ID and /podUID/ID with the cgroupfs driver. With systemd's they write RUNTIME-ID.scope below
// ...-podUID.slice, whose dashes become underscores, or ...-podUID.slice:RUNTIME:ID. A static pod's uid has no dashes.
// Where containers nest, the last is the process's own.
Placement Placement::parse(std::string_view cgroups) {
    const RE2 container(R"([0-9a-f]{64})");
    const RE2 pod(R"([/-]pod([0-9a-f]{32}|[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12})\b)");
    Placement placement;
    for (const auto word : target::split(cgroups, "/-.:\n")) {
        if (RE2::FullMatch(word, container)) placement.container = word;
    }
    for (re2::StringPiece rest(cgroups); RE2::FindAndConsume(&rest, pod, &placement.pod_uid);) {
        std::ranges::replace(placement.pod_uid, '_', '-');
    }
    return placement;
}

}  // namespace heapsnoop::fleet
