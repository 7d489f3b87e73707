cmake_minimum_required(VERSION 3.25)
project(darter_firmware LANGUAGES CXX)

set(MODELS "" CACHE PATH "The folder that `darter embed` wrote to")

add_compile_options(-Os -Wall -Wextra)
add_subdirectory(../../src/micro darter_micro)

# All models are one translation unit, which is much quicker to compile.
file(GLOB models CONFIGURE_DEPENDS RELATIVE "${MODELS}" "${MODELS}/*.cc")
list(TRANSFORM models REPLACE "\\.cc$" "")
foreach(model IN LISTS models)
  string(APPEND headers "#include \"${model}.h\"\n")
  string(APPEND sources "#include \"${model}.cc\"\n")
  string(APPEND entries " MODEL(${model})")
endforeach()
file(CONFIGURE OUTPUT models.h CONTENT "${headers}#define MODELS${entries}\n")
file(CONFIGURE OUTPUT models.cc CONTENT "${sources}")

add_library(board OBJECT boards/board.cc boards/${CMAKE_SYSTEM_PROCESSOR}.cc
  ${PROJECT_BINARY_DIR}/models.cc)
target_include_directories(board PUBLIC . ${MODELS} ${PROJECT_BINARY_DIR})
target_compile_options(board PUBLIC -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections)
target_link_libraries(board PUBLIC darter::micro)
target_link_options(board PUBLIC -nostartfiles -L${PROJECT_SOURCE_DIR}/boards
  -T${PROJECT_SOURCE_DIR}/boards/${BOARD}.ld)

function(add_firmware name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_compile_definitions(${name} PRIVATE ${ARGN})
  target_link_libraries(${name} PRIVATE board)
  target_link_options(${name} PRIVATE LINKER:-Map=${name}.map)
endfunction()

add_firmware(example example.cc)
add_firmware(kernel kernel.cc)
add_firmware(measure measure.cc LOAD_FILES=false)
add_firmware(measure_loading measure.cc LOAD_FILES=true)
