# Cross-compiles for NEON with Debian's g++-aarch64-linux-gnu, and runs the programs under qemu-user.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
# Silences notes about an ABI change in g++ 10.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
