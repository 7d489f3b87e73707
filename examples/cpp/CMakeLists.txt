# A program that uses an installed Darter. Put its prefix in CMAKE_PREFIX_PATH.
cmake_minimum_required(VERSION 3.25)
project(classify LANGUAGES CXX)

find_package(darter REQUIRED)

add_executable(classify classify.cc)
target_link_libraries(classify PRIVATE darter::darter)

add_executable(classify_static classify.cc)
target_link_libraries(classify_static PRIVATE darter::static)

add_executable(compare compare.cc)
target_link_libraries(compare PRIVATE darter::diff)
