file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/arm/pipe.cc)

if(CMAKE_CROSSCOMPILING)
  find_path(GTEST_SOURCE src/gtest-all.cc REQUIRED NO_CMAKE_FIND_ROOT_PATH
    PATHS ENV DARTER_GTEST_SOURCE /usr/src/googletest PATH_SUFFIXES googletest NO_DEFAULT_PATH)
  add_library(gtest_main STATIC
    ${GTEST_SOURCE}/src/gtest-all.cc ${GTEST_SOURCE}/src/gtest_main.cc)
  target_include_directories(gtest_main SYSTEM
    PUBLIC ${GTEST_SOURCE}/include PRIVATE ${GTEST_SOURCE})
  target_compile_options(gtest_main PRIVATE -O0)
  add_library(GTest::gtest_main ALIAS gtest_main)
  list(FILTER sources INCLUDE REGEX "/tests/cpu/")
else()
  find_package(GTest REQUIRED)
endif()

list(FILTER sources EXCLUDE REGEX /diff/faulty_plugin.cc$)
list(FILTER sources EXCLUDE REGEX /tests/fuzz/)
add_executable(darter_tests ${sources})
target_include_directories(darter_tests PRIVATE .)
target_link_libraries(darter_tests PRIVATE GTest::gtest_main darter_c_objects darter_internal)
# Test code is large and cold, so optimizing it only costs build time.
target_compile_options(darter_tests PRIVATE -O0)
add_test(NAME darter_tests COMMAND darter_tests)
if(DARTER_SANITIZE)
  # Checks of the tests' own arithmetic would cost as much again.
  target_compile_options(darter_tests PRIVATE
    -fno-sanitize=undefined -fno-sanitize-coverage=inline-8bit-counters,pc-table)
endif()
add_subdirectory(fuzz EXCLUDE_FROM_ALL)

add_library(faulty_plugin MODULE diff/faulty_plugin.cc)
target_link_libraries(faulty_plugin PRIVATE darter_tools)
target_link_options(faulty_plugin PRIVATE LINKER:--exclude-libs,ALL)

# Built here too, so that the compiler's warnings and clang-tidy see them.
add_executable(darter_example ../examples/cpp/classify.cc)
target_link_libraries(darter_example PRIVATE darter::darter)
add_executable(darter_diff_example ../examples/cpp/compare.cc)
target_link_libraries(darter_diff_example PRIVATE darter::diff)

add_executable(darter_pipe arm/pipe.cc)
target_link_libraries(darter_pipe PRIVATE darter_internal)

# The lowest levels run on every CPU.
set(optional_isas ${isas})
list(REMOVE_ITEM optional_isas portable sse2 neon)
foreach(isa IN LISTS optional_isas)
  add_test(NAME symbols_of_${isa} COMMAND ${CMAKE_COMMAND}
    -DNM=${CMAKE_NM} -DISA=${isa} "-DOBJECTS=$<TARGET_OBJECTS:darter_${isa}>"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/cpu/level_symbols.cmake)
endforeach()

add_executable(darter_delegate_example ../examples/delegate/adder.cc)
target_link_libraries(darter_delegate_example PRIVATE darter::darter)
