# What `cmake --install` and `cpack` give. The static library serves only this build.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The structs of passel.h grow, so until 1.0 each minor release has an ABI of its own.
add_library(passel_shared SHARED $<TARGET_OBJECTS:passel>)
add_dependencies(passel_shared passel)
set_target_properties(passel_shared PROPERTIES
  OUTPUT_NAME passel EXPORT_NAME passel LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(passel_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(passel_shared PRIVATE passel_dependencies)
target_link_options(passel_shared PRIVATE
  LINKER:--no-undefined,--version-script=${CMAKE_CURRENT_LIST_DIR}/symbols.map)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME passel)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/passel)
install(TARGETS passel_command)
install(TARGETS passel_shared EXPORT passel)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT passel NAMESPACE passel:: FILE passelConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(passelConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/passelConfigVersion.cmake DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
if(TARGET passel_mpi)
  install(TARGETS passel_mpi COMPONENT mpi)
endif()

# Relative to the file itself, so that the prefix may still change when installing.
file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/passel.pc.in passel.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/passel.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The manual page and the completion are made from the command's --help, so they cannot go stale.
function(describe_command form name destination)
  set(script ${PROJECT_SOURCE_DIR}/cmake/describe-command)
  add_custom_command(OUTPUT passel.${form}
    COMMAND ${script} ${form} passel.${form} ${CMAKE_CROSSCOMPILING_EMULATOR}
            $<TARGET_FILE:passel_command>
    DEPENDS passel_command ${script} ${script}-${form}.awk)
  add_custom_target(passel_${form} ALL DEPENDS passel.${form})
  install(FILES ${PROJECT_BINARY_DIR}/passel.${form} DESTINATION ${destination} RENAME ${name})
endfunction()

add_custom_target(passel_installed DEPENDS passel_command passel_shared)
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  describe_command(man passel.1 ${CMAKE_INSTALL_MANDIR}/man1)
  describe_command(bash passel ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  add_dependencies(passel_installed passel_man passel_bash)
endif()

# passel-mpi has a package of its own, so that the rest needs no MPI.
set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Passel project")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Logistic regression, linear SVMs and least squares with L1 and L2 penalties.\nEach fit ends with a proven bound on its distance from the optimum.")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0-openmp)
set(CPACK_DEBIAN_PASSEL_PACKAGE_NAME passel)
set(CPACK_DEBIAN_MPI_PACKAGE_NAME passel-mpi)
include(CPack)
