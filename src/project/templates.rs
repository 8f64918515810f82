//! New projects, from the files in `kernels/`.

use std::fs;
use std::path::Path;

use crate::config::files;
use crate::finding::{Code, Failure, Result};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Template {
    /// Every thread says hello
    #[default]
    Hello,
    /// How elements are shared out over blocks and threads
    Dimensions,
    /// Memory, copies and error checks
    VectorAdd,
    /// CMake, with one .cu file
    Cmake,
    /// CMake, with a CUDA shared library and a C++ program
    CmakeLibrary,
    /// A CUDA kernel that Python compiles and calls
    PytorchExtension,
    /// A kernel in Python that prints its values
    Triton,
}

macro_rules! kernels {
    ($($name:literal: $path:literal),*) => { &[$(($name, include_str!(concat!("../../kernels/", $path)))),*] };
}

impl Template {
    pub fn title(self) -> &'static str {
        match self {
            Self::Hello => "Hello",
            Self::Dimensions => "Dimension check",
            Self::VectorAdd => "Vector add",
            Self::Cmake => "CMake",
            Self::CmakeLibrary => "CMake library",
            Self::PytorchExtension => "PyTorch extension",
            Self::Triton => "Triton kernel",
        }
    }

    fn files(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Hello => kernels!["main.cu": "hello.cu"],
            Self::Dimensions => kernels!["main.cu": "dimensions.cu"],
            Self::VectorAdd => kernels!["main.cu": "vector_add.cu"],
            Self::Cmake => kernels!["main.cu": "hello.cu", "CMakeLists.txt": "cmake/CMakeLists.txt"],
            Self::CmakeLibrary => kernels![
                "main.cpp": "cmake-library/main.cpp",
                "gpu/square.cu": "cmake-library/gpu/square.cu",
                "gpu/square.h": "cmake-library/gpu/square.h",
                "CMakeLists.txt": "cmake-library/CMakeLists.txt"
            ],
            Self::PytorchExtension => kernels![
                "main.py": "pytorch-extension/main.py",
                "square.cu": "pytorch-extension/square.cu",
                "binding.cpp": "pytorch-extension/binding.cpp"
            ],
            Self::Triton => kernels!["main.py": "triton/main.py"],
        }
    }

    /// Returns the names of the files that it made.
    pub fn create(self, folder: &Path) -> Result<Vec<String>> {
        require_empty(folder)?;
        for (name, text) in self.files() {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(|cause| Failure::unwritable(folder, cause))?;
            files::write_atomically(&path, text.as_bytes())?;
        }
        Ok(self.files().iter().map(|(name, _)| (*name).into()).collect())
    }
}

/// What git or a file browser keeps in a folder does not count.
pub fn require_empty(folder: &Path) -> Result<()> {
    let is_ignorable =
        |entry: &fs::DirEntry| [".git", ".DS_Store", "desktop.ini"].iter().any(|name| entry.file_name() == *name);
    if !folder.exists() || fs::read_dir(folder).is_ok_and(|entries| entries.flatten().all(|entry| is_ignorable(&entry)))
    {
        return Ok(());
    }
    let message = format!("{} exists already, and is not an empty folder.", folder.display());
    Err(Failure::new(Code::BadProject, message, "Choose a new name."))
}
