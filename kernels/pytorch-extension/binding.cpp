#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/extension.h>

void launchSquare(const float *values, float *squares, int count, cudaStream_t stream);

torch::Tensor square(const torch::Tensor &input)
{
    TORCH_CHECK(input.is_cuda() && input.scalar_type() == torch::kFloat32, "square takes float32 values on the GPU");
    const torch::Tensor values = input.contiguous();
    torch::Tensor squares = torch::empty_like(values);
    if (values.numel() == 0) return squares;
    launchSquare(values.data_ptr<float>(), squares.data_ptr<float>(), values.numel(), c10::cuda::getCurrentCUDAStream());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    return squares;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module)
{
    module.def("square", &square, "Squares each value");
}
