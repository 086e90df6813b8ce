# Debian installs MPICH and Open MPI side by side, so the tests build and run on both. Each gets a
# folder here with its passel-mpi and a link to its launcher, which is where pytest looks.
function(test_on_mpi name library launcher ranks)
  add_mpi_program(passel_${name} ${PROJECT_SOURCE_DIR}/src/mpi/main.c ${library})
  set_target_properties(passel_${name} PROPERTIES OUTPUT_NAME passel-mpi
                                                  RUNTIME_OUTPUT_DIRECTORY ${name})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(CREATE_LINK ${launcher} ${CMAKE_CURRENT_BINARY_DIR}/${name}/mpiexec SYMBOLIC)
  add_mpi_program(ranks_${name} ranks.c ${library})
  target_link_libraries(ranks_${name} PRIVATE passel_dependencies)
  add_test(NAME ranks_${name} COMMAND ${launcher} -n ${ranks} $<TARGET_FILE:ranks_${name}>)
  # Both MPIs keep memory beyond MPI_Finalize, and UCX's hooks clash with the sanitizer's.
  set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
                  OMPI_MCA_rmaps_base_oversubscribe=1 ASAN_OPTIONS=detect_leaks=0 UCX_MEM_EVENTS=no)
  set_tests_properties(ranks_${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 120)
endfunction()

pkg_check_modules(MPICH QUIET IMPORTED_TARGET mpich)
pkg_check_modules(OPENMPI QUIET IMPORTED_TARGET ompi-c)
find_program(MPICH_LAUNCHER mpiexec.mpich)
find_program(OPENMPI_LAUNCHER mpiexec.openmpi)
if(MPICH_FOUND AND MPICH_LAUNCHER)
  test_on_mpi(mpich PkgConfig::MPICH ${MPICH_LAUNCHER} 5)
  if(NOT PASSEL_SANITIZE)
    add_mpi_program(parting parting.c PkgConfig::MPICH)
    add_test(NAME parting COMMAND ${MPICH_LAUNCHER} -n 8 $<TARGET_FILE:parting>)
    set_tests_properties(parting PROPERTIES TIMEOUT 120
      ENVIRONMENT "UCX_TLS=tcp,self;UCX_NET_DEVICES=lo;MPIR_CVAR_NOLOCAL=1")
  endif()
endif()
if(OPENMPI_FOUND AND OPENMPI_LAUNCHER)
  test_on_mpi(openmpi PkgConfig::OPENMPI ${OPENMPI_LAUNCHER} 3)
endif()
if(NOT TARGET passel_mpich AND NOT TARGET passel_openmpi AND MPIEXEC_EXECUTABLE)
  test_on_mpi(other_mpi MPI::MPI_C ${MPIEXEC_EXECUTABLE} 3)
endif()
