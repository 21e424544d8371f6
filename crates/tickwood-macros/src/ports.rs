//! `#[derive(Ports)]`: one port for each field, in the order of the fields.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Expr, ExprLit, Field, Lit, LitStr, Meta, Token};

struct Port {
    name: String,
    default: Option<String>,
    doc: String,
}

pub(crate) fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut names = Vec::new();
    let (mut declarations, mut bindings, mut fields) = (Vec::new(), Vec::new(), Vec::new());
    for (index, field) in crate::named_fields(input, "Ports")?.into_iter().enumerate() {
        let Port { name, default, doc } = port(field)?;
        if names.contains(&name) {
            return Err(Error::new_spanned(&field.ident, format!("two ports are named `{name}`")));
        }
        let (ident, ty, local) = (&field.ident, &field.ty, format_ident!("port_{index}"));
        let as_port = quote_spanned!(ty.span()=> <#ty as ::tickwood::ports::Port>);
        let default = default.map(|text| quote!(.with_default(#text)));
        declarations.push(quote!(#as_port::declare(#name).with_doc(#doc)#default));
        // Every port binds before any `?`, so that one load reports all of their errors.
        bindings.push(quote!(let #local = #as_port::bind(binder, #index);));
        fields.push(quote!(#ident: #local?));
        names.push(name);
    }
    let name = &input.ident;
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    Ok(quote! {
        impl #impl_generics ::tickwood::Ports for #name #type_generics #where_clause {
            fn declare() -> ::tickwood::ports::PortList {
                [#(#declarations),*].into()
            }
            fn bind(binder: &mut ::tickwood::ports::Binder<'_, '_>) -> ::core::option::Option<Self> {
                #(#bindings)*
                ::core::option::Option::Some(Self { #(#fields),* })
            }
        }
    })
}

fn port(field: &Field) -> syn::Result<Port> {
    let name = field.ident.as_ref().map(|ident| ident.unraw().to_string()).unwrap_or_default();
    let mut port = Port { name, default: None, doc: doc_comment(field) };
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("port")) {
        attribute.parse_nested_meta(|option| {
            if option.path.is_ident("name") {
                port.name = option.value()?.parse::<LitStr>()?.value();
            } else if option.path.is_ident("default") {
                let value = option.value()?;
                let sign = if value.parse::<Option<Token![-]>>()?.is_some() { "-" } else { "" };
                port.default = Some(match value.parse() {
                    Ok(Lit::Str(text)) => text.value(),
                    Ok(Lit::Int(number)) => format!("{sign}{}", number.base10_digits()),
                    Ok(Lit::Float(number)) => format!("{sign}{}", number.base10_digits()),
                    Ok(Lit::Bool(flag)) => flag.value.to_string(),
                    _ => {
                        return Err(option.error("a default is a number, `true`, `false`, or text as in XML"));
                    }
                });
            } else {
                return Err(option.error("expected `default = ...` or `name = \"...\"`"));
            }
            Ok(())
        })?;
    }
    if matches!(port.name.as_str(), "name" | "ID" | "") || port.name.starts_with('_') {
        let message = format!(
            "XML reserves the attribute `{}`; give the port another name with `#[port(name = \"...\")]`",
            port.name
        );
        return Err(Error::new_spanned(&field.ident, message));
    }
    Ok(port)
}

fn doc_comment(field: &Field) -> String {
    let lines = field.attrs.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
            _ => None,
        },
        _ => None,
    });
    lines.collect::<Vec<_>>().join(" ")
}
