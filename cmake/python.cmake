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

if(SKBUILD)
  install(TARGETS darter_python darter_delegate tensorflowlite_c
    LIBRARY DESTINATION darter COMPONENT python)
endif()
