find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(BZip2 REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(SYSTEM REQUIRED IMPORTED_TARGET hwloc numa libxxhash zlib liblzma libzstd)
find_path(RANDOM123_INCLUDE Random123/philox.h REQUIRED)
find_path(FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)

# Debian installs several builds of OpenBLAS side by side and prefers the pthread one, whose pool
# would spin beside our threads. Name the OpenMP build's own folder.
find_library(OPENBLAS_LIBRARY openblas PATH_SUFFIXES openblas-openmp REQUIRED)
find_path(OPENBLAS_INCLUDE cblas.h PATH_SUFFIXES openblas-openmp openblas REQUIRED)
# The shared LAPACKE would load a second BLAS and LAPACK at every start, for a few thin wrappers.
find_library(LAPACKE_WRAPPERS NAMES liblapacke.a lapacke REQUIRED)

add_library(passel_dependencies INTERFACE)
target_include_directories(passel_dependencies SYSTEM INTERFACE
  ${OPENBLAS_INCLUDE} ${RANDOM123_INCLUDE} ${FAST_FLOAT_INCLUDE})
target_link_libraries(passel_dependencies INTERFACE
  OpenMP::OpenMP_C ${LAPACKE_WRAPPERS} ${OPENBLAS_LIBRARY} PkgConfig::SYSTEM PkgConfig::JANSSON
  BZip2::BZip2 m)
