# The toolchain of `tools/build --arch aarch64` on another CPU. HEAPSNOOP_LIBRARIES is a directory with Debian's arm64
# packages of tools/packages/aarch64-libraries.txt. The headers that all CPUs share are this machine's own.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_ASM_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES HEAPSNOOP_LIBRARIES)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)

set(usr ${HEAPSNOOP_LIBRARIES}/usr)
set(CMAKE_CXX_FLAGS_INIT "-idirafter ${usr}/include/aarch64-linux-gnu")
set(CMAKE_C_FLAGS_INIT ${CMAKE_CXX_FLAGS_INIT})
# Ahead of the compiler's own copy of libc, which gets no security updates. These packages have only static libraries.
set(CMAKE_EXE_LINKER_FLAGS_INIT
    "-static-pie -B${usr}/lib/aarch64-linux-gnu -L${usr}/lib/aarch64-linux-gnu -L${usr}/lib/gcc/aarch64-linux-gnu/12")
