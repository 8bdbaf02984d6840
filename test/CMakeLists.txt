# The C files of each folder are one program, vir-test-FOLDER, which that folder's lit tests run.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
list(FILTER sources EXCLUDE REGEX "^(fuzz|memory|opencl)/")
if(NOT TARGET vir-llvm)
  list(FILTER sources EXCLUDE REGEX "^(cpu|llvm|threads)/")
endif()
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  set(program vir-test-${folder})
  if(NOT TARGET ${program})
    add_executable(${program})
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
    target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR})
    target_link_libraries(${program} PRIVATE vir $<TARGET_NAME_IF_EXISTS:vir-llvm> m)
  endif()
  target_sources(${program} PRIVATE ${source})
endforeach()

# vir-test-random with a faulty copy of one source, which `utils/fuzz planted` writes.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/planted.c PROPERTIES GENERATED ON)
add_executable(vir-planted EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/planted.c $<TARGET_OBJECTS:vir-test-random>)
set_target_properties(vir-planted PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(vir-planted PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR})
target_link_libraries(vir-planted PRIVATE vir $<TARGET_NAME_IF_EXISTS:vir-llvm> m)
add_dependencies(vir-planted vir-test-random)

add_subdirectory(fuzz)
add_subdirectory(memory)

# vir-test-opencl is vir-run with an OpenCL device in place of the CPU's. It must not link LLVM.
find_package(OpenCL)
if(OpenCL_FOUND AND TARGET vir-llvm)
  get_target_property(run_sources vir-run SOURCES)
  add_executable(vir-test-opencl opencl/device.c ${run_sources})
  set_target_properties(vir-test-opencl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
  target_compile_definitions(vir-test-opencl PRIVATE VIR_WITH_LLVM)
  target_include_directories(vir-test-opencl PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR})
  target_link_libraries(vir-test-opencl PRIVATE vir-tool OpenCL::OpenCL m)
endif()

add_library(vir-mock-vulkan MODULE device/Inputs/loader.c)
set_target_properties(vir-mock-vulkan PROPERTIES OUTPUT_NAME vulkan SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY mock-vulkan)
target_compile_definitions(vir-mock-vulkan PRIVATE REAL_LOADER="${VIR_VULKAN_LOADER}")
target_compile_options(vir-mock-vulkan PRIVATE -fno-sanitize=all) # One of its functions stands for many types.
target_include_directories(vir-mock-vulkan SYSTEM PRIVATE ${VIR_VULKAN_HEADERS})
target_link_libraries(vir-mock-vulkan PRIVATE ${CMAKE_DL_LIBS})

find_path(VIR_LLVM_TEST_TOOLS FileCheck HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm
          PATHS /usr/lib/llvm-22/bin PATH_SUFFIXES libexec/llvm DOC "The folder of FileCheck, not and split-file")
if(TARGET vir-llvm)
  set(has_llvm True)
else()
  set(has_llvm False)
endif()
enable_language(CXX) # The tests compile the headers as C++ too.
get_directory_property(link_options LINK_OPTIONS)
list(JOIN link_options " " link_options)
file(CONFIGURE OUTPUT found.cmake CONTENT [[
# What this build has found, for one that a test starts.
set(CMAKE_C_COMPILER "@CMAKE_C_COMPILER@" CACHE FILEPATH "")
set(CMAKE_CXX_COMPILER "@CMAKE_CXX_COMPILER@" CACHE FILEPATH "")
set(LLVM_DIR "@LLVM_DIR@" CACHE PATH "")
set(SPIRV-Headers_DIR "@SPIRV-Headers_DIR@" CACHE PATH "")
set(VIR_VULKAN_HEADERS "@VIR_VULKAN_HEADERS@" CACHE PATH "")
]] @ONLY)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
