# What is installed. No file holds the prefix, so the whole may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(products vir vir-shared vir-dis vir-opt vir-quant vir-reduce vir-run)
set(pkg_config_names vir)
if(VIR_WITH_LLVM)
  list(APPEND products vir-llvm vir-llvm-shared)
  list(APPEND pkg_config_names vir-llvm)
endif()
# Otherwise CMake ends their run paths in the build with an empty entry, which stands for the current folder.
set_target_properties(${products} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS ${products} EXPORT vir INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/vir TYPE INCLUDE)
install(DIRECTORY formats DESTINATION ${CMAKE_INSTALL_DATADIR}/vir)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/vir)
install(EXPORT vir NAMESPACE vir:: FILE vir-targets.cmake DESTINATION ${package})
configure_package_config_file(cmake/vir-config.cmake.in package/vir-config.cmake INSTALL_DESTINATION ${package}
                              PATH_VARS CMAKE_INSTALL_DATADIR)
write_basic_package_version_file(package/vir-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/vir-config.cmake ${PROJECT_BINARY_DIR}/package/vir-config-version.cmake
              cmake/vir-kernels.cmake DESTINATION ${package})

foreach(folder BINDIR DATADIR INCLUDEDIR)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_${folder} BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
             OUTPUT_VARIABLE relative_${folder})
endforeach()

foreach(name ${pkg_config_names})
  configure_file(cmake/${name}.pc.in package/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME vir-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
