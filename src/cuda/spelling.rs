//! How nvcc's tools write a path that is not ASCII into debug information.

/// As in PTX: `é` is `\303\251`.
fn escaped(path: &str) -> String {
    path.bytes().map(|byte| if byte.is_ascii() { char::from(byte).into() } else { format!("\\{byte:o}") }).collect()
}

/// CUDA 13 loses the backslashes on the way to the host compiler.
pub fn on_host(path: &str) -> String {
    escaped(path).replace('\\', "")
}

/// ptxas keeps the backslashes, and takes the last one for the end of the folder.
pub fn on_gpu(path: &str) -> String {
    let mut path = escaped(path);
    if let Some(at) = path.rfind(['\\', '/']) {
        path.replace_range(at..=at, "/");
    }
    path
}

/// Equal for every spelling of a path.
pub fn common_form(path: &str) -> String {
    on_host(path).replace('/', "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_has_one_common_form() {
        let path = "/dé/ré.cu";
        let spellings = [escaped(path), on_host(path), on_gpu(path)];
        assert_eq!(spellings, [r"/d\303\251/r\303\251.cu", "/d303251/r303251.cu", r"/d\303\251/r\303/251.cu"]);
        assert!(spellings.iter().all(|spelling| common_form(spelling) == common_form(path)));
        assert_eq!(on_gpu("é/a.cu"), r"\303\251/a.cu");
    }
}
