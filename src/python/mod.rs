//! What Python's source text and its error messages say. No I/O.

pub mod errors;
pub mod source;

/// The file that builds a project's extensions.
pub const SETUP_FILE: &str = "setup.py";

pub fn is_python(name: &str) -> bool {
    name.ends_with(".py")
}

/// Whether a program's name is one for Python to run: a script, or a module such as `-m pytest`.
pub fn is_python_program(program: &str) -> bool {
    is_python(program) || program.starts_with("-m ")
}
