// Passes for a plugin of another version.
extern "C" const char* graftPluginVersion() { return "0.0.1"; }
