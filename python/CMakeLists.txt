# The Python package is its sources, the API's declarations, the format files and libvir-llvm.
set(package ${CMAKE_CURRENT_BINARY_DIR}/vir)

# cffi knows the types of the standard headers, and cannot read those.
foreach(header stdbool.h stddef.h stdint.h)
  file(CONFIGURE OUTPUT standard/${header} CONTENT "")
endforeach()
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/vir/*.h)
add_custom_command(OUTPUT ${package}/declarations.h DEPENDS declarations.c ${headers} VERBATIM
                   COMMAND ${CMAKE_C_COMPILER} -E -P -nostdinc -Istandard -I${PROJECT_SOURCE_DIR}/include
                           ${CMAKE_CURRENT_SOURCE_DIR}/declarations.c -o ${package}/declarations.h)
add_custom_target(vir-python ALL DEPENDS ${package}/declarations.h vir-llvm-shared)

# Links make the package in the build tree, so that PYTHONPATH=build/python is all that it takes.
file(MAKE_DIRECTORY ${package}/lib)
file(GLOB sources CONFIGURE_DEPENDS vir/*.py)
foreach(source ${sources} ${PROJECT_SOURCE_DIR}/formats)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/libvir-llvm.so ${package}/lib/libvir-llvm.so SYMBOLIC)

if(SKBUILD)
  # A wheel holds no links, so the library gets just one name. With it go LLVM and all that this needs, but for what any
  # Linux has. Unlike a RUNPATH, an RPATH also serves the libraries' own needs.
  set_property(TARGET vir-llvm-shared PROPERTY VERSION)
  set_property(TARGET vir-llvm-shared PROPERTY SOVERSION)
  set_target_properties(vir-llvm-shared PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH OFF)
  target_link_options(vir-llvm-shared PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS vir-llvm-shared DESTINATION vir/lib)
  install(FILES ${package}/declarations.h DESTINATION vir)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/formats DESTINATION vir)
  install(CODE "set(library \"$<TARGET_FILE:vir-llvm-shared>\")")
  install(SCRIPT bundle.cmake)
endif()
