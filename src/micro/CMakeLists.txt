# darter::micro, for firmware: add_subdirectory(darter/src/micro darter_micro). It needs nothing else
# from the project. The desktop's library has the same code and does not use this file.

get_filename_component(root ${CMAKE_CURRENT_LIST_DIR}/../.. ABSOLUTE)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sources.txt)
file(STRINGS sources.txt sources)
list(TRANSFORM sources PREPEND ${root}/)

add_library(darter_micro STATIC ${sources})
add_library(darter::micro ALIAS darter_micro)
target_compile_features(darter_micro PUBLIC cxx_std_20)
target_include_directories(darter_micro PUBLIC ${root}/include ${root}/src)
# The C library's assert allocates.
target_compile_definitions(darter_micro PUBLIC NDEBUG)
# GCC for bare metal spells int32_t as long. The two have one representation.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(darter_micro PUBLIC
    -U__INT32_TYPE__ -D__INT32_TYPE__=int -U__UINT32_TYPE__ -D__UINT32_TYPE__=unsigned -Wno-psabi)
endif()
target_compile_options(darter_micro PRIVATE
  -ffp-contract=off -fno-math-errno -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections)
target_link_options(darter_micro INTERFACE LINKER:--gc-sections)
target_precompile_headers(darter_micro PRIVATE <algorithm> <cmath> ${root}/src/ops/operands.h)
