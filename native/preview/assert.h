// In a kernel, a failed assert ends its thread rather than the program.
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#ifdef __cplusplus
extern "C"
#endif
void kernelpad_fail_assert(const char *condition, const char *file, int line);
#define assert(...) ((__VA_ARGS__) ? (void)0 : kernelpad_fail_assert(#__VA_ARGS__, __FILE__, __LINE__))
#endif
