# After tools/package: docker build --tag heapsnoop:0.1.0 --file tools/deploy/Dockerfile build/packages
#
# docker run --pid=host --read-only --volume heapsnoop:/var/lib/heapsnoop --cap-drop=ALL \
#     --cap-add=SYS_ADMIN --cap-add=SYS_PTRACE --cap-add=DAC_READ_SEARCH --cap-add=SETUID --cap-add=SETGID \
#     --security-opt no-new-privileges --security-opt apparmor=unconfined --security-opt label=disable \
#     --uts=host heapsnoop:0.1.0
FROM scratch AS unpacked
ADD heapsnoop-*-linux-*.tar.gz /

FROM scratch
COPY --from=unpacked /heapsnoop-*/ /
VOLUME /var/lib/heapsnoop
ENTRYPOINT ["/heapsnoop"]
CMD ["daemon"]
