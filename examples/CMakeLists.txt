# Builds the example against an installed Passel: cmake -S examples -B example-build
cmake_minimum_required(VERSION 3.18)
project(passel_example LANGUAGES C)

find_package(passel REQUIRED)
add_executable(fit fit.c)
target_link_libraries(fit PRIVATE passel::passel)
