# Defines darter::darter, the shared library, darter::static, darter::diff and
# darter::tensorflowlite_c.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/darterTargets.cmake)

if(NOT TARGET darter::static)
  add_library(darter::static STATIC IMPORTED)
  set_target_properties(darter::static PROPERTIES
    IMPORTED_LOCATION ${CMAKE_CURRENT_LIST_DIR}/../../libdarter.a
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_INCLUDE_DIRECTORIES $<TARGET_PROPERTY:darter::darter,INTERFACE_INCLUDE_DIRECTORIES>
    INTERFACE_LINK_LIBRARIES "Threads::Threads;${CMAKE_DL_LIBS}")
endif()
