# Cross-compiles for 64-bit Arm Linux with the "arm" group of toolchain.toml, and runs under QEMU.

cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../.toolchain)

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER_TARGET aarch64-conda-linux-gnu)
set(CMAKE_SYSROOT ${tools}/${CMAKE_CXX_COMPILER_TARGET}/sysroot)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static-libstdc++ -static-libgcc")
set(CMAKE_CROSSCOMPILING_EMULATOR ${tools}/bin/qemu-execve-aarch64 -L ${CMAKE_SYSROOT})
