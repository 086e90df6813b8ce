# Criterion aborts under ThreadSanitizer, so the race test is a plain program.
add_executable(race race/race.c)
target_link_libraries(race PRIVATE passel)
add_test(NAME race COMMAND race)
set(race_environment TSAN_OPTIONS=ignore_noninstrumented_modules=1:halt_on_error=1)
set_tests_properties(race PROPERTIES ENVIRONMENT "${race_environment}")

# A silent sanitizer must mean no race, not a blind sanitizer.
add_executable(seeded_race race/seeded_race.c)
target_include_directories(seeded_race PRIVATE ../src)
target_link_libraries(seeded_race PRIVATE passel)
if(PASSEL_SANITIZE STREQUAL "thread")
  add_test(NAME seeded_race COMMAND seeded_race)
  set_tests_properties(seeded_race PROPERTIES ENVIRONMENT "${race_environment}"
    PASS_REGULAR_EXPRESSION "data race.*count_unguarded" SKIP_REGULAR_EXPRESSION "only one CPU")
  return()
endif()

# It needs several NUMA nodes, so scripts/check-numa runs it in a virtual machine.
add_executable(numa_placement numa/placement.c)
target_include_directories(numa_placement PRIVATE ../src)
target_link_libraries(numa_placement PRIVATE passel passel_dependencies)
target_link_options(numa_placement PRIVATE
                    LINKER:--wrap=team_run,--wrap=problem_start,--wrap=replicas_start)

add_subdirectory(fuzz)

if(TARGET passel_mpi)
  add_subdirectory(mpi)
endif()

if(NOT PASSEL_SANITIZE)
  add_subdirectory(faults)
endif()

pkg_check_modules(CRITERION IMPORTED_TARGET criterion)
if(NOT CRITERION_FOUND)
  message(STATUS "Criterion is not installed, so its tests are left out")
  return()
endif()

# Each c/test_*.c is one Criterion program. The other sources there serve them all.
file(GLOB support_sources CONFIGURE_DEPENDS c/*.c)
file(GLOB test_sources CONFIGURE_DEPENDS c/test_*.c)
list(REMOVE_ITEM support_sources ${test_sources})

add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ../src)
target_compile_definitions(test_support PUBLIC TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC passel passel_dependencies PkgConfig::CRITERION)

# Further arguments are settings for the test's environment.
function(add_criterion_test name program)
  set(environment PASSEL_SHARED=${PASSEL_SHARED} ASAN_OPTIONS=abort_on_error=1
                  UBSAN_OPTIONS=abort_on_error=1 ${ARGN})
  add_test(NAME ${name} COMMAND ${program} --jobs 1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_criterion_test(${name} ${name})
endforeach()

foreach(setting OMP_PROC_BIND=true OMP_PROC_BIND=master OMP_PLACES=cores OMP_NUM_THREADS=1
                OMP_NUM_THREADS=4,4 OMP_THREAD_LIMIT=1 OMP_DYNAMIC=true)
  add_criterion_test(test_team_${setting} test_team ${setting})
endforeach()
