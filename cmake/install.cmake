# What a prefix, the archive and the wheel receive. The wheel takes only the `python` component.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)  # The run path of libsndfile ends in a slash.
endif()

install(FILES $<TARGET_FILE:darter_internal> TYPE LIB RENAME libdarter.a COMPONENT native)
install(TARGETS darter darter_diff tensorflowlite_c EXPORT darterTargets COMPONENT native
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS darter_delegate LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT native)
install(DIRECTORY include/ TYPE INCLUDE COMPONENT native)
install(FILES LICENSE NOTICE TYPE DOC COMPONENT native)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/darter)
write_basic_package_version_file(darterConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT darterTargets NAMESPACE darter:: DESTINATION ${config_dir} COMPONENT native)
install(FILES cmake/darterConfig.cmake ${PROJECT_BINARY_DIR}/darterConfigVersion.cmake
  DESTINATION ${config_dir} COMPONENT native)

# Each finds the prefix from its own place, so the prefix can move.
function(darter_install_pkg_config name description)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
    OUTPUT_VARIABLE headers)
  configure_file(cmake/library.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT native)
endfunction()
darter_install_pkg_config(darter "A runtime for .tflite models, in C++20")
darter_install_pkg_config(tensorflowlite_c "Darter under LiteRT's C interface")

# Puts the command in `bin_dir`. What is bundled with it goes under `prefix`, which has that folder.
function(darter_install_cli component bin_dir prefix)
  install(TARGETS darter_cli RUNTIME_DEPENDENCY_SET ${component}_libraries
    DESTINATION ${bin_dir} COMPONENT ${component})
  if(NOT DARTER_BUNDLE_LIBRARIES)
    set_target_properties(darter_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    return()
  endif()
  set_target_properties(darter_cli PROPERTIES INSTALL_RPATH $ORIGIN/../lib/darter)
  install(RUNTIME_DEPENDENCY_SET ${component}_libraries
    PRE_INCLUDE_REGEXES "^lib(jpeg|miniz|png16|z)\\."
      "^lib(sndfile|FLAC|mp3lame|mpg123|ogg|opus|vorbis|vorbisenc)\\."
    PRE_EXCLUDE_REGEXES .
    DESTINATION ${prefix}/lib/darter COMPONENT ${component})
  foreach(package cli11 flatbuffers fmt libhwy libjpeg-turbo libpng miniz nlohmann_json zlib
      libsndfile lame libflac libogg libopus libvorbis mpg123)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/.toolchain/share/licenses/${package}
      DESTINATION ${prefix}/${CMAKE_INSTALL_DOCDIR}/third-party COMPONENT ${component})
  endforeach()
endfunction()

if(DARTER_BUILD_CLI)
  darter_install_cli(native ${CMAKE_INSTALL_BINDIR} .)
  if(SKBUILD)
    darter_install_cli(python ${SKBUILD_SCRIPTS_DIR} ${SKBUILD_DATA_DIR})
  endif()
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME darter-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} darter native /)
include(CPack)
