# What the command and the Python package have beside the runtime, and darter::diff.

find_package(nlohmann_json REQUIRED)

set(python_side ${PROJECT_SOURCE_DIR}/src/diff/sides/python_side.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${python_side})
file(READ ${python_side} python_side_text)
file(CONFIGURE OUTPUT generated/python_side.inc CONTENT "R\"py(@python_side_text@)py\"" @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/src/toolkit/*.cc ${PROJECT_SOURCE_DIR}/src/diff/*.cc)
add_library(darter_tools STATIC ${sources})
target_include_directories(darter_tools PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(darter_tools
  PUBLIC darter_internal PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

# It needs the runtime's hidden symbols, so it has a copy of its own and exports none of that.
add_library(darter_diff SHARED ${PROJECT_SOURCE_DIR}/cmake/diff_exports.map)
set_target_properties(darter_diff PROPERTIES
  EXPORT_NAME diff
  LINKER_LANGUAGE CXX
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(darter_diff
  PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,darter_tools> INTERFACE darter)
target_link_options(darter_diff PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/diff_exports.map)
add_library(darter::diff ALIAS darter_diff)
