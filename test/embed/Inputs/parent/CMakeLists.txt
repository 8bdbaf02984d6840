# A project that builds vir as a part of itself. FetchContent does that by add_subdirectory.
cmake_minimum_required(VERSION 3.24)
project(parent LANGUAGES C)

include(FetchContent)
FetchContent_Declare(vir SOURCE_DIR ${VIR})
FetchContent_MakeAvailable(vir)
if(CMAKE_BUILD_TYPE OR TARGET vir-test-api)
  message(FATAL_ERROR "vir has set the build type, or added its tests")
endif()
add_subdirectory(${VIR}/examples examples)

add_executable(both ${VIR}/examples/host.c)
target_link_libraries(both PRIVATE vir::vir vir::llvm)
