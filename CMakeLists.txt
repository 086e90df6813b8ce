cmake_minimum_required(VERSION 3.18)
file(STRINGS include/passel.h version REGEX "#define PASSEL_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(passel VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Certified sparse linear models on every core")

option(PASSEL_WERROR "Treat warnings in the source as errors" OFF)
set(PASSEL_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")
set(PASSEL_SHARED "" CACHE PATH "Folder of reference data sets and topologies, for more tests")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
# What is installed keeps the path of the OpenBLAS that it was linked to: see Dependencies.cmake.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Otherwise CMake pads the build's run path with an empty entry, which means the current folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

include(cmake/Dependencies.cmake)

add_compile_definitions(_GNU_SOURCE)
if(PASSEL_SANITIZE)
  # Reports need only line tables, and -O3 would take half as long again to compile.
  add_compile_options(-fsanitize=${PASSEL_SANITIZE} -fno-sanitize-recover=all -O2 -g1)
  add_link_options(-fsanitize=${PASSEL_SANITIZE})
  add_compile_definitions(PASSEL_HEAP_ONLY)
  if(PASSEL_SANITIZE MATCHES fuzzer)
    # A checkpoint's flags are guarded by its checksum alone, and the fuzzer forges that.
    add_compile_options(-fno-sanitize=bool)
  endif()
  # Instrumented loops do not vectorise, which clang would report.
  add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
endif()
set(warnings -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
             -Wno-missing-field-initializers $<$<BOOL:${PASSEL_WERROR}>:-Werror>)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c src/*.cpp src/*.h src/*.inc include/*.h)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli|mpi)/[^/]*$")
set(hash_script ${PROJECT_SOURCE_DIR}/cmake/source-hash.cmake)
add_custom_command(OUTPUT generated/source_hash.c
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${library_sources}" -DOUTPUT=generated/source_hash.c
          -DCOMPILER=${CMAKE_C_COMPILER_ID}-${CMAKE_C_COMPILER_VERSION}-${CMAKE_SYSTEM_PROCESSOR}
          -P ${hash_script}
  DEPENDS ${library_sources} ${hash_script} COMMENT "Hashing the sources" VERBATIM)
add_library(passel STATIC ${library_sources} generated/source_hash.c)
add_library(passel::passel ALIAS passel)
target_include_directories(passel PUBLIC include PRIVATE src)
target_link_libraries(passel PRIVATE passel_dependencies)
# Compensated sums need each operation rounded as written, so fusing is asked for by name.
target_compile_options(passel PRIVATE ${warnings} -ffp-contract=off -fno-math-errno
                                      -fno-trapping-math)
# Only these two files may use wider instructions; the processor picks a set at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_property(SOURCE src/solvers/kernels/avx2.c PROPERTY COMPILE_OPTIONS -mavx2 -mfma)
  set_property(SOURCE src/solvers/kernels/avx512.c PROPERTY COMPILE_OPTIONS -mavx512f -mfma)
endif()

# The command carries the part of passel.plot that it needs, as a list of bytes.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS python/passel/plot/_comparison.py)
file(READ python/passel/plot/_comparison.py script HEX)
string(REGEX REPLACE "(..)" "0x\\1," script "${script}")
file(CONFIGURE OUTPUT generated/compare_plot.bytes CONTENT "${script}\n")

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(passel_cli STATIC ${command_sources})
set_target_properties(passel_cli PROPERTIES C_VISIBILITY_PRESET default)
target_include_directories(passel_cli PUBLIC src PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(passel_cli PUBLIC passel PkgConfig::JANSSON)
target_compile_options(passel_cli PUBLIC ${warnings})

add_executable(passel_command src/cli/main.c)
set_target_properties(passel_command PROPERTIES OUTPUT_NAME passel)
target_link_libraries(passel_command PRIVATE passel_cli)

if(NOT SKBUILD)
  include(cmake/Mpi.cmake)
endif()
if(NOT PASSEL_SANITIZE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  include(cmake/Python.cmake)
  include(cmake/Install.cmake)
endif()

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
