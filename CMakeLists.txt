cmake_minimum_required(VERSION 3.25)
project(darter VERSION 0.1.0 LANGUAGES CXX)

option(DARTER_BUILD_CLI "Build the darter command" ON)
option(DARTER_BUILD_TESTS "Build the C++ tests" OFF)
option(DARTER_BUILD_PYTHON "Build the Python package" OFF)
option(DARTER_BUNDLE_LIBRARIES "Install the command with its libraries from .toolchain/" OFF)
option(DARTER_SANITIZE "Build with ASan, UBSan and the coverage that libFuzzer needs" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Float arithmetic decides integers in places, so only explicit FMA is allowed.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno)

if(DARTER_SANITIZE)
  # Checks of scope would keep every vector of a kernel in memory.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-address-use-after-scope
    -fsanitize-coverage=inline-8bit-counters,pc-table)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(flatbuffers REQUIRED)

# Adds the sources under each of src/<folder> to the runtime.
function(darter_add_layers)
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cc)
    target_sources(darter_internal PRIVATE ${sources})
  endforeach()
endfunction()

# The runtime with all its symbols, for the shared library and the tests.
add_library(darter_internal STATIC)
target_include_directories(darter_internal PUBLIC include src)
target_include_directories(darter_internal SYSTEM PUBLIC
  $<TARGET_PROPERTY:flatbuffers::flatbuffers,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(darter_internal PUBLIC Threads::Threads fmt::fmt-header-only ${CMAKE_DL_LIBS})
darter_add_layers(base ops format plan exec graph stage flex runtime abi delegates)
file(GLOB micro_sources CONFIGURE_DEPENDS src/micro/*.cc src/micro/load/*.cc)
target_sources(darter_internal PRIVATE ${micro_sources})
include(cmake/cpu.cmake)

add_library(darter SHARED cmake/exports.map)
set_target_properties(darter PROPERTIES
  LINKER_LANGUAGE CXX
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(darter INTERFACE cxx_std_20)
target_include_directories(darter INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(darter PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,darter_internal>)
target_link_options(darter PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
add_library(darter::darter ALIAS darter)

add_subdirectory(src/c_api)
add_subdirectory(src/plugin)
include(cmake/tools.cmake)

if(DARTER_BUILD_CLI)
  add_subdirectory(src/cli)
endif()

if(DARTER_BUILD_PYTHON)
  include(cmake/python.cmake)
endif()

if(DARTER_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/install.cmake)
