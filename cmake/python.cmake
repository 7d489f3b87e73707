# The Python package. The build tree holds an importable copy at <build>/python/darter.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package_dir ${PROJECT_BINARY_DIR}/python/darter)

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/python/*.cc)
nanobind_add_module(darter_python STABLE_ABI NB_DOMAIN darter NB_SUPPRESS_WARNINGS NOMINSIZE
  ${sources})
target_link_libraries(darter_python PRIVATE darter_tools)
target_compile_definitions(darter_python PRIVATE DARTER_VERSION="${PROJECT_VERSION}")
set_target_properties(darter_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package_dir})

file(MAKE_DIRECTORY ${package_dir})
file(GLOB modules CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/python/darter/*.py ${PROJECT_SOURCE_DIR}/python/darter/*.pyi)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package_dir}/${name} SYMBOLIC)
endforeach()

add_dependencies(darter_python darter_delegate tensorflowlite_c)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/libdarter_delegate.so ${package_dir}/libdarter_delegate.so
  SYMBOLIC)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/lib/libtensorflowlite_c.so
  ${package_dir}/libtensorflowlite_c.so SYMBOLIC)

if(NOT SKBUILD)
  return()
endif()
install(TARGETS darter_python darter_delegate tensorflowlite_c
  LIBRARY DESTINATION darter COMPONENT python)

# nanobind's stable ABI starts at 3.12, so a wheel for 3.11 too has a second module.
if(DARTER_PYTHON_311_INCLUDE_DIR)
  add_library(darter_python_311 MODULE ${sources} ${NB_DIR}/src/nb_combined.cpp)
  target_include_directories(darter_python_311 SYSTEM PRIVATE
    ${DARTER_PYTHON_311_INCLUDE_DIR} ${NB_DIR}/include ${NB_DIR}/ext/robin_map/include)
  target_compile_definitions(darter_python_311 PRIVATE
    NB_DOMAIN=darter NB_COMPACT_ASSERTIONS DARTER_VERSION="${PROJECT_VERSION}")
  target_compile_options(darter_python_311 PRIVATE -fno-strict-aliasing)
  target_link_libraries(darter_python_311 PRIVATE darter_tools)
  set_target_properties(darter_python_311 PROPERTIES
    PREFIX "" OUTPUT_NAME _native.cpython-311-${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
  install(TARGETS darter_python_311 LIBRARY DESTINATION darter COMPONENT python)
endif()

set(notices ${SKBUILD_DATA_DIR}/share/doc/darter/third-party)
file(GLOB nanobind_license ${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_license} DESTINATION ${notices}/nanobind COMPONENT python)
# Its licence is only in its headers.
install(FILES ${NB_DIR}/ext/robin_map/include/tsl/robin_growth_policy.h
  DESTINATION ${notices}/robin-map COMPONENT python)
