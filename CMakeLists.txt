cmake_minimum_required(VERSION 3.24)
project(vir VERSION 0.1.0 LANGUAGES C DESCRIPTION "A compiler for kernels over small number formats")

option(VIR_WITH_LLVM "Build the LLVM emitter and the CPU device" ON)
option(VIR_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(VIR_INSTALL "Make the rules for installing and for CPack" ${PROJECT_IS_TOP_LEVEL})
option(VIR_WERROR "Treat warnings as errors" OFF)
option(VIR_COVERAGE "Count the lines that run, for gcov" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The interpreter and the constant folder must round each operation on its own.
add_compile_options(-Wall -Wextra -ffp-contract=off $<$<BOOL:${VIR_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE VIR_VERSION="${PROJECT_VERSION}")
if(VIR_COVERAGE)
  add_compile_options(-Og --coverage)
  add_link_options(--coverage)
endif()
include(cmake/sanitizers.cmake)

file(GLOB_RECURSE vir_sources CONFIGURE_DEPENDS lib/*.c passes/*.c)
set(vir_llvm_sources ${vir_sources})
list(FILTER vir_sources EXCLUDE REGEX "/lib/(aot|llvm|runtime/cpu)/")
list(FILTER vir_llvm_sources INCLUDE REGEX "/lib/(aot|llvm|runtime/cpu)/")

# What runs once for a module, or waits for a driver, is compiled for size. That keeps libvir under 1 MB.
set(cold_sources ${vir_sources})
list(FILTER cold_sources INCLUDE REGEX "/lib/(api|reduce|wire/write|runtime/vulkan)/|/passes/(differentiate|\
hoist-invariants|lower-events|lower-matmul|lower-quant|lower-shapes|lower-wire)/")
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release,RelWithDebInfo>:-Os>)

# Vulkan is opened at run time. If there is a loader now, the programs look there too, after LD_LIBRARY_PATH.
find_path(VIR_VULKAN_HEADERS vulkan/vulkan_core.h REQUIRED)
find_library(VIR_VULKAN_LOADER vulkan)
cmake_path(GET VIR_VULKAN_LOADER PARENT_PATH CMAKE_BUILD_RPATH)
list(APPEND CMAKE_INSTALL_RPATH ${CMAKE_BUILD_RPATH})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # LLVM stays where it is.
add_link_options(-Wl,--enable-new-dtags)

# The disassembler's tables come from SPIRV-Headers' grammar files.
find_package(SPIRV-Headers REQUIRED CONFIG)
find_package(Python3 3.9 REQUIRED)
get_target_property(spirv_include SPIRV-Headers::SPIRV-Headers INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB spirv_grammars ${spirv_include}/spirv/unified1/*.grammar.json)
set(spirv_tables ${PROJECT_BINARY_DIR}/generated/spirv-grammar.inc)
add_custom_command(OUTPUT ${spirv_tables} DEPENDS utils/tabulate-spirv ${spirv_grammars} VERBATIM
                   COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/utils/tabulate-spirv
                           ${spirv_include}/spirv/unified1 ${spirv_tables})

include(cmake/libraries.cmake)

add_library(vir STATIC ${vir_sources} ${spirv_tables})
target_include_directories(vir SYSTEM PRIVATE ${VIR_VULKAN_HEADERS})
target_include_directories(vir PRIVATE lib .)
target_include_directories(vir SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(vir PRIVATE m ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:SPIRV-Headers::SPIRV-Headers>)
vir_publish_library(vir NAME vir PARTS vir NEEDS m ${CMAKE_DL_LIBS})

if(VIR_WITH_LLVM)
  enable_language(CXX) # LLVM's package runs C++ checks; vir itself is all C.
  find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
  get_target_property(VIR_LLVM_LIBRARY LLVM LOCATION)
  add_library(vir-llvm STATIC ${vir_llvm_sources})
  target_include_directories(vir-llvm PRIVATE lib .)
  target_include_directories(vir-llvm SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/generated)
  vir_embed_text(generated/aot-call.inc lib/aot/call.h)
  vir_embed_text(generated/aot-host.inc lib/aot/cpu.h lib/abi/spans.h lib/abi/overlap.h lib/abi/words.h
                 lib/aot/state.h lib/aot/checks.h lib/aot/host.h)
  target_compile_definitions(vir-llvm INTERFACE VIR_WITH_LLVM)
  find_program(VIR_LLVM_SPIRV llvm-spirv DOC "The default translator from LLVM IR to SPIR-V")
  set(translator $<IF:$<BOOL:${VIR_LLVM_SPIRV}>,${VIR_LLVM_SPIRV},llvm-spirv>)
  target_compile_definitions(vir-llvm PRIVATE VIR_TRANSLATOR="${translator}")
  target_link_libraries(vir-llvm PUBLIC vir PRIVATE ${VIR_LLVM_LIBRARY} pthread
                                                    $<BUILD_INTERFACE:SPIRV-Headers::SPIRV-Headers>)
  vir_publish_library(vir-llvm NAME llvm PARTS vir-llvm vir NEEDS ${VIR_LLVM_LIBRARY} pthread m ${CMAKE_DL_LIBS})
  cmake_path(GET VIR_LLVM_LIBRARY PARENT_PATH llvm_folder)
  # A linker with a sysroot, as conda's is, does not follow the library's own run path to LLVM.
  target_link_options(vir-llvm-shared INTERFACE LINKER:-rpath-link,${llvm_folder})
  # The shared libvir-llvm holds all of libvir, and a program must take all from one of them.
  set_target_properties(vir-llvm-shared PROPERTIES INTERFACE_LINK_LIBRARIES_DIRECT_EXCLUDE vir-shared)

  add_executable(vir-bench-scaling EXCLUDE_FROM_ALL utils/benchmarks/scaling.c)
  target_include_directories(vir-bench-scaling PRIVATE lib)
  target_include_directories(vir-bench-scaling SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  target_link_libraries(vir-bench-scaling PRIVATE vir-llvm)
  target_link_options(vir-bench-scaling PRIVATE LINKER:--wrap=malloc,--wrap=free)
endif()

add_subdirectory(tools)
if(VIR_WITH_LLVM AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(python)
endif()
include(cmake/vir-kernels.cmake)
if(VIR_BUILD_TESTS)
  add_subdirectory(test)
  if(VIR_WITH_LLVM)
    add_subdirectory(examples)
  endif()
endif()
if(VIR_INSTALL)
  include(cmake/install.cmake)
endif()
