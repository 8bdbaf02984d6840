# Copies into the wheel the shared libraries that ${library} needs, each under the name by which it is asked for.
file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${library} RESOLVED_DEPENDENCIES_VAR needed
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
foreach(path ${needed})
  get_filename_component(name ${path} NAME)
  file(COPY_FILE ${path} ${CMAKE_INSTALL_PREFIX}/vir/lib/${name})
endforeach()
