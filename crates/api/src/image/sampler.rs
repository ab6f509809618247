//! Samplers.

use std::sync::Arc;

use opencl_sys::*;
use weft_entry::entry;

use crate::context::Context;
use crate::ffi::{Handle, Kind, Object, Properties, Query, Result, Tag, ensure, property};

/// The properties of a sampler, with their defaults.
const SETTINGS: [(cl_sampler_info, cl_uint); 3] = [
    (CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE),
    (CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP),
    (CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST),
];

pub struct Sampler {
    pub context: Arc<Object<Context>>,
    normalized: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    properties: Vec<u64>,
}

impl Kind for Sampler {
    const TAG: Tag = Tag::Sampler;
    const INVALID: (cl_int, &str) = (CL_INVALID_SAMPLER, "sampler");

    fn context_of(object: &Object<Self>) -> Option<&Object<Context>> {
        Some(&object.context)
    }
}

impl Sampler {
    fn create(context: &Object<Context>, settings: [u64; 3], properties: Vec<u64>) -> Result<Arc<Object<Self>>> {
        let [normalized, addressing, filter] = settings.map(|value| value.try_into().unwrap_or(cl_uint::MAX));
        ensure!(normalized <= CL_TRUE, CL_INVALID_VALUE, "normalized_coords is neither true nor false");
        let is_mode = (CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT).contains(&addressing);
        ensure!(is_mode, CL_INVALID_VALUE, "{addressing:#x} is not an addressing mode");
        let is_filter = filter == CL_FILTER_NEAREST || filter == CL_FILTER_LINEAR;
        ensure!(is_filter, CL_INVALID_VALUE, "{filter:#x} is not a filter mode");
        let (context, normalized) = (context.share(), normalized == CL_TRUE);
        Ok(Object::new(Self { context, normalized, addressing, filter, properties }))
    }

    /// The `CLK_*` bits of OpenCL C.
    pub fn bits(&self) -> u64 {
        let (addressing, filter) =
            ((self.addressing - CL_ADDRESS_NONE) << 1, 0x10 << (self.filter - CL_FILTER_NEAREST));
        u64::from(self.normalized) | u64::from(addressing | filter)
    }
}

#[entry]
fn clCreateSampler(
    context: &Object<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Arc<Object<Sampler>>> {
    Sampler::create(context, [normalized, addressing, filter].map(u64::from), Vec::new())
}

#[entry]
fn clCreateSamplerWithProperties(context: &Object<Context>, properties: Properties) -> Result<Arc<Object<Sampler>>> {
    let properties = properties.read(&SETTINGS.map(|(name, _)| name.into()), CL_INVALID_VALUE)?;
    let settings = SETTINGS.map(|(name, default)| property(&properties, name).unwrap_or(default.into()));
    Sampler::create(context, settings, properties)
}

#[entry]
fn clRetainSampler(sampler: &Object<Sampler>) -> Result<()> {
    sampler.retain()
}

#[entry]
fn clReleaseSampler(sampler: Handle<Sampler>) -> Result<()> {
    sampler.release()
}

#[entry]
fn clGetSamplerInfo(sampler: &Object<Sampler>, name: cl_sampler_info, query: Query) -> Result<()> {
    match name {
        CL_SAMPLER_REFERENCE_COUNT => query.put(sampler.reference_count()),
        CL_SAMPLER_CONTEXT => query.put(sampler.context.handle()),
        CL_SAMPLER_NORMALIZED_COORDS => query.put_bool(sampler.normalized),
        CL_SAMPLER_ADDRESSING_MODE => query.put(sampler.addressing),
        CL_SAMPLER_FILTER_MODE => query.put(sampler.filter),
        CL_SAMPLER_PROPERTIES => query.put_all(&sampler.properties),
        _ => query.unknown(name),
    }
}
