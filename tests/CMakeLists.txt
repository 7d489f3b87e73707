find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(darter_tests ${sources})
target_include_directories(darter_tests PRIVATE .)
target_link_libraries(darter_tests PRIVATE darter_internal GTest::gtest_main)
# Test code is large and cold, so optimizing it only costs build time.
target_compile_options(darter_tests PRIVATE -O0)
add_test(NAME darter_tests COMMAND darter_tests)

# Built here too, so that the compiler's warnings and clang-tidy see it.
add_executable(darter_example ../examples/cpp/classify.cc)
target_link_libraries(darter_example PRIVATE darter::darter)

foreach(isa IN LISTS isas)
  add_test(NAME symbols_of_${isa} COMMAND ${CMAKE_COMMAND}
    -DNM=${CMAKE_NM} -DISA=${isa} "-DOBJECTS=$<TARGET_OBJECTS:darter_${isa}>"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/cpu/level_symbols.cmake)
endforeach()
