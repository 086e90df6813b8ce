# Preloaded by campaign.py. The builtins would turn its allocator into calls of itself.
add_library(inject MODULE inject.c inject_io.c inject_memory.c)
target_compile_options(inject PRIVATE -fno-builtin)
target_link_libraries(inject PRIVATE ${CMAKE_DL_LIBS})
