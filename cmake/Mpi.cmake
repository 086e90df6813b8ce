# passel-mpi, where there is an MPI. -DMPI_C_COMPILER=mpicc.mpich picks one of several.
function(add_mpi_program target source mpi)
  add_executable(${target} ${source} ${PROJECT_SOURCE_DIR}/src/mpi/transport.c
                 ${PROJECT_SOURCE_DIR}/src/mpi/parting.c)
  target_link_libraries(${target} PRIVATE passel_cli ${mpi})
endfunction()

find_package(MPI 3.0 COMPONENTS C QUIET)
if(MPI_C_FOUND)
  add_mpi_program(passel_mpi src/mpi/main.c MPI::MPI_C)
  set_target_properties(passel_mpi PROPERTIES OUTPUT_NAME passel-mpi)
  add_mpi_program(bench_all_reduce bench/all_reduce.c MPI::MPI_C)
else()
  message(STATUS "No MPI is installed, so passel-mpi is left out")
endif()
