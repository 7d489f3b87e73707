# What the command and the Python package have beside the runtime.

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/toolkit/*.cc)
add_library(darter_tools STATIC ${sources})
target_link_libraries(darter_tools PUBLIC darter_internal)
