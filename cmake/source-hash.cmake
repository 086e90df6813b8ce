# cmake -DSOURCES=... -DCOMPILER=... -DOUTPUT=... -P: defines what src/base/source_hash.h declares.
set(hashes "${COMPILER}")
foreach(source IN LISTS SOURCES)
  file(SHA256 "${source}" hash)
  string(APPEND hashes "${hash}")
endforeach()
string(SHA256 hash "${hashes}")
string(SUBSTRING "${hash}" 0 16 hash)
file(WRITE "${OUTPUT}" "#include \"base/source_hash.h\"\nconst uint64_t SOURCE_HASH = 0x${hash};\n")
