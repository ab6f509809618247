//! `#[entry]` wraps a Rust function in the C function of the same name that the ICD loader calls.
//!
//! | Rust parameter | C parameters |
//! | --- | --- |
//! | `&Object<T>` | a handle, checked before the call |
//! | `List<T>` | a count and an array |
//! | `Bytes` | a size and a value |
//! | `Sink<T>` | a capacity, an array and where to store the count |
//! | `Query` | a size, a value and where to store the size |
//! | `Order` | a count, a wait list and where to store the event |
//! | `SyncPoints` | a count, sync-points, and where to store a sync-point and a mutable command |
//! | anything else | itself |
//!
//! `Result<()>` becomes a status. Any other `Result` becomes a pointer and a last parameter `errcode_ret`, or with
//! `#[entry(no_status)]` a pointer alone. `#[entry(calls_back)]` keeps the first object alive in case a callback
//! releases it.
#![forbid(unsafe_code)]

use proc_macro::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, ItemFn, Type, parse_macro_input};

#[proc_macro_attribute]
pub fn entry(options: TokenStream, function: TokenStream) -> TokenStream {
    let function = parse_macro_input!(function as ItemFn);
    let (name, attributes, signature, body) = (&function.sig.ident, &function.attrs, &function.sig, &function.block);
    let (mut parameters, mut arguments, mut context) = (Vec::new(), Vec::new(), quote!(None));
    let pointer = quote!(*mut std::ffi::c_void);
    for (index, input) in signature.inputs.iter().enumerate() {
        let FnArg::Typed(input) = input else { panic!("an entry point has no receiver") };
        let (kind, first) = (&*input.ty, format_ident!("argument_{index}"));
        let (count, pointers) = match kind {
            Type::Reference(_) => {
                parameters.push(quote!(#first: crate::ffi::Handle<<#kind as crate::ffi::Reference>::Kind>));
                let label = input.pat.to_token_stream().to_string();
                let label = label.trim_start_matches('_');
                arguments.push(quote!(#first.get(#label)?));
                if index == 0 {
                    context = quote!(#first.context());
                }
                continue;
            }
            Type::Path(path) if path.path.segments[0].ident == "List" => (quote!(u32), 1),
            Type::Path(path) if path.path.segments[0].ident == "Bytes" => (quote!(usize), 1),
            Type::Path(path) if path.path.segments[0].ident == "Query" => (quote!(usize), 2),
            Type::Path(path) if path.path.segments[0].ident == "SyncPoints" => (quote!(u32), 3),
            Type::Path(path) if ["Sink", "Order"].iter().any(|name| path.path.segments[0].ident == name) => {
                (quote!(u32), 2)
            }
            _ => {
                parameters.push(quote!(#first: #kind));
                arguments.push(quote!(#first));
                continue;
            }
        };
        let rest: Vec<_> = (0..pointers).map(|part: u32| format_ident!("{first}_{part}")).collect();
        parameters.push(quote!(#first: #count #(, #rest: #pointer)*));
        // The OpenCL contract for these C parameters is the safety contract of `from_parts`.
        arguments.push(quote!(unsafe { <#kind>::from_parts(#first #(, #rest.cast())*) }));
    }
    let label = name.to_string();
    let holds = options.to_string() == "calls_back";
    let hold = holds.then(|| quote!(let _held = argument_0.get("").ok().map(|object| object.share());));
    let call = quote!(#label, || #context, || #name(#(#arguments),*));
    let returns_status = signature.output.to_token_stream().to_string().replace(' ', "") == "->Result<()>";
    let (output, shim) = if returns_status {
        (quote!(i32), quote!(crate::ffi::status(#call)))
    } else if options.to_string() != "no_status" {
        parameters.push(quote!(errcode_ret: crate::ffi::Out<i32>));
        (pointer, quote!(crate::ffi::create(errcode_ret, #call)))
    } else {
        (pointer, quote!(crate::ffi::create(crate::ffi::Out::NULL, #call)))
    };
    quote! {
        #(#attributes)*
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub unsafe extern "C" fn #name(#(#parameters),*) -> #output {
            #[inline(always)]
            #signature #body
            #hold
            #shim
        }
    }
    .into()
}
