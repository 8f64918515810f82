#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wcast-qual"
#define __NV_CUBIN_HANDLE_STORAGE__ static
#if !defined(__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__)
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#endif
#include "crt/host_runtime.h"
#include "hello.fatbin.c"
extern void __device_stub__Z5hellov(void);
static void __nv_cudaEntityRegisterCallback(void **);
static void __sti____cudaRegisterAll(void) __attribute__((__constructor__));
void __device_stub__Z5hellov(void){__cudaLaunchPrologue(1);__cudaLaunch(((char *)((void ( *)(void))hello)));}
# 4 "/work/main/kernels/hello.cu"
void hello(void)
# 5 "/work/main/kernels/hello.cu"
{__device_stub__Z5hellov();
# 7 "/work/main/kernels/hello.cu"
}
# 1 "hello.cudafe1.stub.c"
static void __nv_cudaEntityRegisterCallback( void **__T5) {  __nv_dummy_param_ref(__T5); __nv_save_fatbinhandle_for_managed_rt(__T5); __cudaRegisterEntry(__T5, ((void ( *)(void))hello), _Z5hellov, (-1)); __cudaRegisterVariable(__T5, __shadow_var(kernelpad_control,::kernelpad_control), 0, 8UL, 0, 0); }
static void __sti____cudaRegisterAll(void) {  __cudaRegisterBinary(__nv_cudaEntityRegisterCallback);  }

#pragma GCC diagnostic pop
