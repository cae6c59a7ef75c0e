# A toolchain file: builds for 64-bit Arm with Debian's cross compiler, and tests under QEMU.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
# The OpenCL headers that would be found lie among the host's own.
set(RUSHLIGHT_OPENCL OFF CACHE BOOL "Build the OpenCL path")
