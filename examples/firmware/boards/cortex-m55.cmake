# Debian's gcc-arm-none-eabi, for a Cortex-M55. Darter uses no Helium, and with it on, the assembler
# of binutils 2.40 refuses the conditional `vcvt.f64.f32` that the compiler writes.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_CXX_FLAGS_INIT "-mcpu=cortex-m55+nomve -mthumb -mfloat-abi=hard")
set(CMAKE_EXE_LINKER_FLAGS_INIT --specs=nano.specs)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(BOARD mps3-an547)
