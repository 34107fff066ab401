# What `make install` installs. No file names the prefix, so the whole tree can be moved.
include(CMakePackageConfigHelpers)

# Otherwise CMake ends their run path in the build folder with an empty entry, which is the current folder.
foreach(target thalweg thalweg-mpi thalweg-ampl thalweg_shared)
    if(TARGET ${target} AND NOT CMAKE_CROSSCOMPILING) # whose libraries may lie in the build folder
        set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
    endif()
endforeach()

install(TARGETS thalweg)
install(TARGETS thalweg_shared thalweg_static EXPORT thalweg)
install(DIRECTORY include/thalweg TYPE INCLUDE)
include(cmake/manual.cmake)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/thalweg)
write_basic_package_version_file(thalweg-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT thalweg NAMESPACE thalweg:: FILE thalweg-config.cmake DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/thalweg-config-version.cmake DESTINATION ${package_dir})

# The run paths let a program start from any prefix, and load the OpenMP build of OpenBLAS.
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN THALWEG_DEPENDENCY_LIBRARIES " " pc_dependencies)
string(APPEND pc_dependencies " -Wl,-rpath,${OPENBLAS_LIBRARY_DIR}")

function(install_pkg_config pc_name pc_libs pc_private_libs)
    configure_file(cmake/thalweg.pc.in ${pc_name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${pc_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

install_pkg_config(thalweg "-L\${libdir} -Wl,-rpath,\${libdir} -lthalweg" "${pc_dependencies}")
install_pkg_config(thalweg-static "\${libdir}/libthalweg.a -Wl,-rpath,\${libdir} ${pc_dependencies}" "")
