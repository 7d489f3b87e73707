# A Cortex-M4 with its floating-point unit.
include(${CMAKE_CURRENT_LIST_DIR}/arm.cmake)
set(CMAKE_CXX_FLAGS_INIT "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard")
set(BOARD mps2-an386)
