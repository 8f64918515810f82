//! Enums of commands that a menu lists in full.

/// Declares an enum, and `ALL`: its variants in the order in which they are written.
macro_rules! listed_enum {
    ($(#[$note:meta])* pub enum $name:ident { $($variant:ident,)* }) => {
        $(#[$note])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name { $($variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }
    };
}
pub(super) use listed_enum;
