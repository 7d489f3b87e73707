# Every preset has these sources, for clang-tidy. Only the sanitizer's can link the fuzzers.

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(darter_fuzz STATIC ${sources} ${PROJECT_SOURCE_DIR}/src/cli/metadata.cc)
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
