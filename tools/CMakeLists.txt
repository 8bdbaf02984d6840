# Each folder vir-NAME is a tool. The tools see the public headers only.
file(GLOB common_sources CONFIGURE_DEPENDS common/*.c)
add_library(vir-tool STATIC ${common_sources})
target_include_directories(vir-tool PUBLIC .)
target_link_libraries(vir-tool PUBLIC vir $<TARGET_NAME_IF_EXISTS:vir-llvm>)

foreach(tool vir-opt vir-run)
  file(GLOB sources CONFIGURE_DEPENDS ${tool}/*.c)
  add_executable(${tool} ${sources})
  target_link_libraries(${tool} PRIVATE vir-tool)
endforeach()
