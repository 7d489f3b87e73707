# The CPU backend. src/cpu/kernels/simd is compiled once per instruction-set level.

find_package(hwy 1.4 REQUIRED)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(all_isas neon neondot)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(all_isas sse2 avx2 avxvnni avx512 avx512vnni)
else()
  set(all_isas portable)
endif()
set(flags_portable -DHWY_COMPILE_ONLY_EMU128 -DHWY_BROKEN_EMU128=0)
set(flags_avx2 -mavx2 -mfma -mf16c -mbmi -mbmi2)
set(flags_avxvnni ${flags_avx2} -mavxvnni)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512bw -mavx512cd -mavx512dq -mavx512vl)
set(flags_avx512vnni ${flags_avx512} -mavx512vnni)
set(flags_neondot -march=armv8.2-a+dotprod)

set(DARTER_ISAS "$ENV{DARTER_ISAS}" CACHE STRING "Levels to build, of: ${all_isas}. Empty means all.")
set(isas ${all_isas})
if(DARTER_ISAS)
  set(isas ${DARTER_ISAS})
endif()

file(GLOB_RECURSE cpu_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cpu/*.cc)
file(GLOB simd_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cpu/kernels/simd/*.cc)
list(REMOVE_ITEM cpu_sources ${simd_sources})
target_sources(darter_internal PRIVATE ${cpu_sources})

set(built_isas "")
foreach(isa IN LISTS isas)
  # Any processor can test the portable level.
  if(NOT isa IN_LIST all_isas AND NOT isa STREQUAL portable)
    message(FATAL_ERROR "DARTER_ISAS has ${isa}, but the levels of this processor are ${all_isas}")
  endif()
  string(APPEND built_isas " X(${isa}, argument)")
  add_library(darter_${isa} OBJECT ${simd_sources})
  target_include_directories(darter_${isa} PRIVATE include src ${PROJECT_BINARY_DIR}/generated)
  target_include_directories(darter_${isa} SYSTEM PRIVATE
    $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_options(darter_${isa} PRIVATE ${flags_${isa}} -fno-exceptions)
  target_compile_definitions(darter_${isa} PRIVATE
    DARTER_ISA=${isa} HWY_HEADER_ONLY HWY_DISABLE_PCLMUL_AES)
  target_sources(darter_internal PRIVATE $<TARGET_OBJECTS:darter_${isa}>)
endforeach()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/cpu/built_isas.h
  CONTENT "#pragma once\n#define DARTER_BUILT_ISAS(X, argument)${built_isas}\n")
target_include_directories(darter_internal PUBLIC ${PROJECT_BINARY_DIR}/generated)
