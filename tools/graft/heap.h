#pragma once

namespace graft::cli {

/// Has the heap grow in huge pages, and keep what is freed. A run is short and touches most memory once, so
/// page faults would otherwise take a third of it. This is the program's to decide, never the library's.
void tuneHeap();

} // namespace graft::cli
