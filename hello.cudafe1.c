# 1 "/work/main/kernels/hello.cu"
