//! `#[derive(Memory)]`: fields lie one after the other in the node's words.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;
use syn::ext::IdentExt;

pub(crate) fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut offset = quote!(0);
    let (mut loads, mut stores, mut fields) = (Vec::new(), Vec::new(), Vec::new());
    for field in crate::named_fields(input, "Memory")? {
        let (name, ty) = (&field.ident, &field.ty);
        loads.push(quote!(#name: <#ty as ::tickwood::control::Memory>::load(&words[#offset..])));
        stores.push(quote!(<#ty as ::tickwood::control::Memory>::store(self.#name, &mut words[#offset..]);));
        let label = name.as_ref().map(|name| name.unraw().to_string());
        fields.push(quote! {
            if word < #offset + <#ty as ::tickwood::control::Memory>::WORDS {
                return <#ty as ::tickwood::control::Memory>::field(word - (#offset)).within(#label);
            }
        });
        offset = quote!(#offset + <#ty as ::tickwood::control::Memory>::WORDS);
    }
    let name = &input.ident;
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    Ok(quote! {
        impl #impl_generics ::tickwood::control::Memory for #name #type_generics #where_clause {
            const WORDS: usize = #offset;
            #[inline(always)]
            fn load(words: &[u64]) -> Self {
                Self { #(#loads),* }
            }
            #[inline(always)]
            fn store(self, words: &mut [u64]) {
                #(#stores)*
            }
            fn field(word: usize) -> ::tickwood::description::MemoryField {
                #(#fields)*
                ::core::panic!("the memory has no word {}", word)
            }
        }
    })
}
