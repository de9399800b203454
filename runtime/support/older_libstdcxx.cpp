// A host built with GCC 12 brings that libstdc++ into the process. These are the only functions that Graft's
// newer compiler calls and it lacks, so each binary carries private copies.

#include <exception>
#include <string>

#if _GLIBCXX_RELEASE >= 13
template void std::string::_M_replace_cold(char*, size_t, const char*, size_t, size_t);
#endif

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[noreturn]] void __cxa_call_terminate(void* /*exception*/) noexcept { std::terminate(); }
