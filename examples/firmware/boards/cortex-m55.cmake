# A Cortex-M55. Darter uses no Helium, and with it on, the assembler of binutils 2.40 refuses the
# conditional `vcvt.f64.f32` that the compiler writes.
include(${CMAKE_CURRENT_LIST_DIR}/arm.cmake)
set(CMAKE_CXX_FLAGS_INIT "-mcpu=cortex-m55+nomve -mthumb -mfloat-abi=hard")
set(BOARD mps3-an547)
