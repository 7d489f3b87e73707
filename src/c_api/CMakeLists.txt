# libtensorflowlite_c.so. The build folder gets the `lib` and `include` of an installed prefix.

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(darter_c_objects OBJECT ${sources})
target_link_libraries(darter_c_objects PUBLIC darter_internal)
set_property(SOURCE model.cc PROPERTY COMPILE_DEFINITIONS DARTER_VERSION="${PROJECT_VERSION}")

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(tensorflowlite_c SHARED)
set_target_properties(tensorflowlite_c PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports})
target_include_directories(tensorflowlite_c INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(tensorflowlite_c PRIVATE darter_c_objects)
# Its own calls stay inside it, even in a process that has loaded LiteRT's library too.
target_link_options(tensorflowlite_c PRIVATE LINKER:--version-script=${exports},-Bsymbolic)
add_library(darter::tensorflowlite_c ALIAS tensorflowlite_c)

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
