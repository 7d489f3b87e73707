find_package(CLI11 REQUIRED)
find_package(JPEG REQUIRED)
find_package(miniz REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_path(SNDFILE_INCLUDE_DIR sndfile.h REQUIRED)
find_library(SNDFILE_LIBRARY sndfile REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(darter_cli ${sources})
set_target_properties(darter_cli PROPERTIES
  OUTPUT_NAME darter RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(darter_cli PRIVATE
  darter_tools CLI11::CLI11 JPEG::JPEG miniz::miniz nlohmann_json::nlohmann_json PNG::PNG
  ${SNDFILE_LIBRARY})
target_include_directories(darter_cli SYSTEM PRIVATE ${SNDFILE_INCLUDE_DIR})
set_property(SOURCE main.cc embed/embed.cc
  PROPERTY COMPILE_DEFINITIONS DARTER_VERSION="${PROJECT_VERSION}")
