pkg_check_modules(CRITERION IMPORTED_TARGET criterion)
if(NOT CRITERION_FOUND)
  message(STATUS "Criterion is not installed, so the tests are left out")
  return()
endif()

# Each c/test_*.c is one Criterion program. The other sources there serve them all.
file(GLOB support_sources CONFIGURE_DEPENDS c/*.c)
file(GLOB test_sources CONFIGURE_DEPENDS c/test_*.c)
list(REMOVE_ITEM support_sources ${test_sources})

foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} ${support_sources})
  target_include_directories(${name} PRIVATE ../src)
  target_compile_definitions(${name} PRIVATE TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE passel passel_dependencies PkgConfig::CRITERION)
  add_test(NAME ${name} COMMAND ${name} --jobs 1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "PASSEL_SHARED=${PASSEL_SHARED};ASAN_OPTIONS=abort_on_error=1;UBSAN_OPTIONS=abort_on_error=1")
endforeach()
