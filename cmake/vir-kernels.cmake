# vir_add_kernels(TARGET FILE [PREFIX name] [CPU target])
#
# Compiles a file of vir text or wire ahead of time, and links it into TARGET, whose sources may then include "name.h".
# The prefix is by default the file's name up to its first dot, and the CPU that of the machine that builds.
function(vir_add_kernels target file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "PREFIX;CPU" "")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "usage: vir_add_kernels(TARGET FILE [PREFIX name] [CPU target])")
  endif()
  cmake_path(ABSOLUTE_PATH file)
  if(NOT DEFINED arg_PREFIX)
    cmake_path(GET file STEM arg_PREFIX)
  endif()
  if(NOT DEFINED arg_CPU)
    set(arg_CPU cpu)
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels")
  set(object "${folder}/${arg_PREFIX}.o")
  set(header "${folder}/${arg_PREFIX}.h")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${object}" "${header}" DEPENDS "${file}" vir::vir-opt VERBATIM
                     COMMAND vir::vir-opt "${file}" "--target=${arg_CPU}" --emit=obj -o "${object}"
                             "--header=${header}" "--prefix=${arg_PREFIX}")
  target_sources(${target} PRIVATE "${object}" "${header}")
  target_include_directories(${target} SYSTEM PRIVATE "${folder}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES m) # For fma and rounding, on an old x86 CPU.
endfunction()
