// SPDX-License-Identifier: MIT
//! The library's failures, and text to and from it.

use std::ffi::{CStr, CString};
use std::os::raw::{c_char, c_int};
use std::{fmt, io, ptr};

use crate::sys;

const ENOMEM: c_int = 12;
const EINVAL: c_int = 22;

/// A failure. It displays as the library's sentence, with the cause and the cure.
#[derive(Clone, Debug)]
pub struct Error {
    errno: c_int,
    message: String,
}

/// What a call that can fail returns.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The errno, as a positive number.
    pub fn errno(&self) -> i32 {
        self.errno
    }

    /// What [`std::io`] calls that errno.
    pub fn kind(&self) -> io::ErrorKind {
        io::Error::from_raw_os_error(self.errno).kind()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(error.kind(), error)
    }
}

pub(crate) fn invalid(message: String) -> Error {
    Error {
        errno: EINVAL,
        message,
    }
}

pub(crate) fn no_memory() -> Error {
    Error {
        errno: ENOMEM,
        message: "out of memory".into(),
    }
}

#[cold]
pub(crate) fn failure(errno: c_int) -> Error {
    Error {
        errno,
        // SAFETY: it lasts until this thread's next failure.
        message: unsafe { from_c(sys::pmuuser_error()) },
    }
}

#[inline]
pub(crate) fn check(ret: c_int) -> Result<u32> {
    u32::try_from(ret).map_err(|_| failure(-ret))
}

pub(crate) fn to_c(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| invalid(format!("{text:?} has a NUL in it")))
}

/// A text that the library lets its caller leave out.
pub(crate) fn optional_to_c(text: Option<&str>) -> Result<Option<CString>> {
    text.map(to_c).transpose()
}

pub(crate) fn or_null(text: &Option<CString>) -> *const c_char {
    text.as_ref().map_or(ptr::null(), |text| text.as_ptr())
}

pub(crate) fn to_pid(id: u32) -> Result<c_int> {
    c_int::try_from(id)
        .map_err(|_| invalid(format!("{id} is not the number of a thread or process")))
}

/// # Safety
/// `text` must be null or a C string.
pub(crate) unsafe fn optional_from_c(text: *const c_char) -> Option<String> {
    (!text.is_null()).then(|| from_c(text))
}

/// # Safety
/// `text` must be a C string.
pub(crate) unsafe fn from_c(text: *const c_char) -> String {
    CStr::from_ptr(text).to_string_lossy().into_owned()
}
