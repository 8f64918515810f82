//! Which library defines a name that the linker missed.

/// Prefixes and their libraries. The first prefix that a name has, followed by a capital, decides.
const BY_PREFIX: [(&str, &str); 17] = [
    ("cublasLt", "cublasLt"),
    ("cublas", "cublas"),
    ("cufft", "cufft"),
    ("curand", "curand"),
    ("cusparse", "cusparse"),
    ("cusolver", "cusolver"),
    ("cudnn", "cudnn"),
    ("cupti", "cupti"),
    ("cuFile", "cufile"),
    ("nccl", "nccl"),
    ("nvrtc", "nvrtc"),
    ("nvjpeg", "nvjpeg"),
    ("nvml", "nvidia-ml"),
    ("nvtx", "nvToolsExt"),
    ("glut", "glut"),
    ("gl", "GL"),
    ("cu", "cuda"),
];

pub fn defining(symbol: &str) -> Option<&'static str> {
    let has_prefix =
        |prefix| symbol.strip_prefix(prefix).is_some_and(|rest: &str| rest.starts_with(char::is_uppercase));
    // None of these libraries has C++ names.
    if symbol.contains(['(', ':']) {
        return None;
    }
    if symbol.starts_with("pthread_") {
        return Some("pthread");
    }
    if symbol.starts_with("omp_") || symbol.starts_with("GOMP_") {
        return Some("gomp");
    }
    if ["dlopen", "dlsym", "dlclose", "dlerror"].contains(&symbol) {
        return Some("dl");
    }
    BY_PREFIX.iter().find(|(prefix, _)| has_prefix(prefix)).map(|(_, library)| *library)
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_lead_to_their_libraries() {
        for (symbol, library) in [
            ("cuInit", Some("cuda")),
            ("cublasCreate_v2", Some("cublas")),
            ("cublasLtMatmul", Some("cublasLt")),
            ("pthread_create", Some("pthread")),
            ("cudaMalloc", None),
            ("cuHelper(int)", None),
            ("current", None),
        ] {
            assert_eq!(super::defining(symbol), library, "{symbol}");
        }
    }
}
