# Every preset has these sources, for clang-tidy. Only the sanitizer's can link the fuzzers.

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(darter_fuzz STATIC ${sources})
target_include_directories(darter_fuzz PUBLIC ..)
target_link_libraries(darter_fuzz PUBLIC darter_internal flatbuffers::flatbuffers)
# Their own coverage would only mislead the search.
set_property(SOURCE ${sources} PROPERTY COMPILE_OPTIONS
  $<$<BOOL:${DARTER_SANITIZE}>:-fno-sanitize-coverage=inline-8bit-counters,pc-table>)

foreach(name IN ITEMS bytes graph metadata options spec)
  add_executable(fuzz_${name} targets/${name}.cc)
  target_link_libraries(fuzz_${name} PRIVATE darter_fuzz)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_link_libraries(fuzz_spec PRIVATE darter_tools)

set(readers metadata.cc files/bmp.cc files/image.cc files/npy.cc run/labels.cc)
list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/src/cli/)
target_sources(fuzz_metadata PRIVATE ${readers})
target_link_libraries(fuzz_metadata PRIVATE darter_tools)

set(from_graph _ZN6darter5Model9FromGraphENS_5GraphE)
add_executable(fuzz_seeds targets/seeds.cc $<TARGET_OBJECTS:darter_tests>)
target_include_directories(fuzz_seeds PRIVATE ..)
target_compile_definitions(fuzz_seeds PRIVATE DARTER_FROM_GRAPH="${from_graph}")
target_link_options(fuzz_seeds PRIVATE LINKER:--wrap=${from_graph})
target_link_libraries(fuzz_seeds PRIVATE darter_tools darter_c_objects GTest::gtest_main)
