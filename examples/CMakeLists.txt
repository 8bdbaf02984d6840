# The C examples. This is also a project of its own: cmake -S examples -B out -DCMAKE_PREFIX_PATH=WHERE_VIR_IS
cmake_minimum_required(VERSION 3.24)
project(vir-examples LANGUAGES C)

if(NOT TARGET vir::llvm)
  find_package(vir 0.1 REQUIRED COMPONENTS llvm)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(host host.c)
target_link_libraries(host PRIVATE vir::llvm)

add_executable(calc calc.c)
target_link_libraries(calc PRIVATE vir::llvm-static)

add_executable(ahead ahead.c)
vir_add_kernels(ahead saxpy.vir PREFIX blas)
