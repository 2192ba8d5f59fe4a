# What `cmake --install` and the packages hold, in components: an installation is `system` and `local`, the .deb is
# `system` and `debian`, and the tarball is `portable`.
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME system)

# install_output(COMPONENT PATH COMMAND...) installs what a shell command prints, and runs it only then.
function(install_output component path)
    list(JOIN ARGN " " command)
    if(path MATCHES "\\.gz$")
        string(APPEND command " | gzip -9n")
    endif()
    if(NOT component MATCHES "^(system|local)$")
        set(exclusion EXCLUDE_FROM_ALL)
    endif()
    string(CONFIGURE [=[
        cmake_path(APPEND CMAKE_INSTALL_PREFIX "@path@" OUTPUT_VARIABLE file)
        message(STATUS "Installing: $ENV{DESTDIR}${file}")
        execute_process(COMMAND bash -o pipefail -c [[@command@ | install -D -m 644 /dev/stdin "$0"]]
                                "$ENV{DESTDIR}${file}" COMMAND_ERROR_IS_FATAL ANY)
        list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${file}")]=] code @ONLY)
    install(CODE "${code}" COMPONENT ${component} ${exclusion})
endfunction()

set(heapsnoop "'$<TARGET_FILE:heapsnoop>'")
if(CMAKE_CROSSCOMPILING)
    # The manual and the completions are the same on each CPU.
    set(heapsnoop "'${PROJECT_SOURCE_DIR}/build/heapsnoop'")
endif()
set(notices "'${PROJECT_SOURCE_DIR}/tools/notices' '${PROJECT_BINARY_DIR}'")
set(share ${CMAKE_INSTALL_DATADIR})

install(TARGETS heapsnoop)
install(FILES tools/deploy/heapsnoop.service DESTINATION lib/systemd/system)
install(FILES tools/deploy/heapsnoop.toml DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
install_output(system ${CMAKE_INSTALL_MANDIR}/man1/heapsnoop.1.gz ${heapsnoop} manual)
install_output(system ${share}/bash-completion/completions/heapsnoop ${heapsnoop} completion bash)
install_output(system ${share}/fish/vendor_completions.d/heapsnoop.fish ${heapsnoop} completion fish)
install_output(system ${CMAKE_INSTALL_DOCDIR}/THIRD-PARTY-NOTICES ${notices})

# Debian has the licence's text already, and its own place for zsh's completions.
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT local)
install_output(local ${share}/zsh/site-functions/_heapsnoop ${heapsnoop} completion zsh)

install(FILES cmake/debian/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES cmake/debian/lintian-overrides DESTINATION ${share}/lintian/overrides RENAME heapsnoop
        COMPONENT debian EXCLUDE_FROM_ALL)
install_output(debian ${share}/zsh/vendor-completions/_heapsnoop ${heapsnoop} completion zsh)
install_output(debian ${CMAKE_INSTALL_DOCDIR}/changelog.gz cat "'${PROJECT_BINARY_DIR}/changelog'")

install(TARGETS heapsnoop DESTINATION . COMPONENT portable EXCLUDE_FROM_ALL)
install(FILES LICENSE DESTINATION . COMPONENT portable EXCLUDE_FROM_ALL)
install_output(portable THIRD-PARTY-NOTICES ${notices})

set(CPACK_PACKAGE_CONTACT "heapsnoop packager <heapsnoop@packager.invalid>" CACHE STRING "The .deb's maintainer")
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
configure_file(cmake/debian/changelog changelog @ONLY)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/package_components.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "heap profiler for running JVMs")
set(CPACK_PACKAGE_DESCRIPTION
    "Shows which line of Java code fills the heap, what is still alive, and which
collection took the rest, with no restart and no JVM flags.

The daemon, which traces every JVM on the host, stays off until it is enabled.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION java)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_LIST_DIR}/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
