//! Derives for Tickwood. Use them through the `tickwood` crate, which documents them.

mod memory;
mod ports;

use proc_macro::TokenStream;
use syn::{Data, DeriveInput, Error, Field, Fields, parse_macro_input};

/// Makes each field of a struct a port of a node.
#[proc_macro_derive(Ports, attributes(port))]
pub fn derive_ports(input: TokenStream) -> TokenStream {
    ports::derive(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// Lets a struct of numbers and flags be the memory of a control node.
#[proc_macro_derive(Memory)]
pub fn derive_memory(input: TokenStream) -> TokenStream {
    memory::derive(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

fn named_fields<'a>(input: &'a DeriveInput, derive: &str) -> syn::Result<Vec<&'a Field>> {
    match &input.data {
        Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => Ok(data.fields.iter().collect()),
        _ => Err(Error::new(input.ident.span(), format!("`{derive}` needs a struct with named fields"))),
    }
}
