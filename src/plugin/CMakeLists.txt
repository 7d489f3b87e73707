add_library(darter_delegate MODULE guest_kernel.cc plugin.cc)
target_link_libraries(darter_delegate PRIVATE darter_internal)
target_link_options(darter_delegate PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(darter_delegate PROPERTIES
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
