find_package(ZLIB REQUIRED)

graft_runtime_part(verify
  SOURCES bisect.cpp compare.cpp difference.cpp inputs.cpp npz.cpp stored_feeds.cpp
  DEPENDS graft_io graft_ir graft_ort graft_pass ZLIB::ZLIB)
