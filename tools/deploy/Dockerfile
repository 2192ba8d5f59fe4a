# After tools/package: docker build --tag heapsnoop:0.1.0 --file tools/deploy/Dockerfile build/packages
# For Arm, add --platform linux/arm64 --build-arg CPU=aarch64; a cross build's packages are in build/aarch64/packages.
# podman takes the same words as docker.
#
# docker run --detach --name heapsnoop --pid=host --uts=host --network=host --read-only \
#     --volume heapsnoop:/var/lib/heapsnoop --cap-drop=ALL --cap-add=SYS_ADMIN --cap-add=SYS_PTRACE \
#     --cap-add=DAC_READ_SEARCH --cap-add=SETUID --cap-add=SETGID --cap-add=PERFMON \
#     --security-opt no-new-privileges --security-opt apparmor=unconfined --security-opt label=disable \
#     heapsnoop:0.1.0
#
# It then serves on the host's 127.0.0.1:9747. Before Linux 5.11, add --ulimit memlock=-1.
FROM scratch AS unpacked
ARG CPU=x86_64
ADD heapsnoop-*-linux-$CPU.tar.gz /

FROM scratch
COPY --from=unpacked /heapsnoop-*/ /
VOLUME /var/lib/heapsnoop
ENTRYPOINT ["/heapsnoop"]
CMD ["daemon"]
