# A program that uses an installed Darter. Put its prefix in CMAKE_PREFIX_PATH.
cmake_minimum_required(VERSION 3.25)
project(adder LANGUAGES CXX)

find_package(darter REQUIRED)

add_executable(adder adder.cc)
target_link_libraries(adder PRIVATE darter::darter)
