# Each folder vir-NAME is a tool. The tools see the public headers only.
file(GLOB common_sources CONFIGURE_DEPENDS common/*.c)
add_library(vir-tool STATIC ${common_sources})
target_include_directories(vir-tool PUBLIC .)
target_link_libraries(vir-tool PUBLIC vir)

foreach(tool vir-dis vir-opt vir-quant vir-reduce vir-run)
  file(GLOB sources CONFIGURE_DEPENDS ${tool}/*.c)
  add_executable(${tool} ${sources})
  add_executable(vir::${tool} ALIAS ${tool})
  target_link_libraries(${tool} PRIVATE vir-tool)
endforeach()

# Loading LLVM takes longer than most disassemblies, so the tools that need none go without.
target_link_libraries(vir-opt PRIVATE $<TARGET_NAME_IF_EXISTS:vir-llvm>)
target_link_libraries(vir-run PRIVATE $<TARGET_NAME_IF_EXISTS:vir-llvm>)
target_link_libraries(vir-quant PRIVATE m $<TARGET_NAME_IF_EXISTS:vir-llvm>)
