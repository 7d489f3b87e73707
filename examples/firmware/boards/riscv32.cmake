# Debian's gcc-riscv64-unknown-elf and picolibc, for RV32IMAC. That compiler comes with no C++
# library. Darter needs only the headers of one, so those of the Arm compiler serve.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR riscv)
set(CMAKE_CXX_COMPILER riscv64-unknown-elf-gcc)
file(GLOB cxx_library /usr/include/newlib/c++/*)
set(CMAKE_CXX_FLAGS_INIT "-march=rv32imac -mabi=ilp32 -isystem ${cxx_library} \
  -isystem ${cxx_library}/arm-none-eabi --specs=picolibc.specs")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(BOARD virt)
