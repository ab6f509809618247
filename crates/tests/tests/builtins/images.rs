//! Image reads and writes against the specification's formulas.

use weft_tests::sys::*;
use weft_tests::{Context, Memory, Pod};

const SIZE: [usize; 3] = [5, 3, 1];

/// The colour that `read` gives for `image` at each `at`.
fn sample(context: &Context, image: &mut Memory, sampler: &str, read: &str, at: &[[f32; 2]]) -> Vec<[f32; 4]> {
    let source = format!(
        "const sampler_t sampler = {sampler};
        kernel void k(read_only image2d_t image, global float2 *places, global float4 *out) {{
            float2 at = places[get_global_id(0)];
            out[get_global_id(0)] = {read};
        }}"
    );
    let mut colours = vec![[0.0; 4]; at.len()];
    context.build(source, "").kernel("k").run(context, at.len(), &mut [image, &mut at.to_vec(), &mut colours]);
    colours
}

/// The texels along one axis that a normalised coordinate reads, with their weights. `None` is the border.
fn taps(addressing: &str, is_linear: bool, s: f32, size: usize) -> [(Option<usize>, f32); 2] {
    let size = size as i32;
    let u = size as f32
        * match addressing {
            "REPEAT" => s - s.floor(),
            "MIRRORED_REPEAT" => (s - 2.0 * (s / 2.0).round_ties_even()).abs(),
            _ => s,
        };
    let texel = |index: i32| match addressing {
        "REPEAT" => Some(index.rem_euclid(size) as usize),
        "CLAMP" => (0..size).contains(&index).then_some(index as usize),
        _ => Some(index.clamp(0, size - 1) as usize),
    };
    let (first, weight) = if is_linear { ((u - 0.5).floor(), (u - 0.5).rem_euclid(1.0)) } else { (u.floor(), 0.0) };
    [(texel(first as i32), 1.0 - weight), (texel(first as i32 + 1), weight)]
}

#[test]
fn every_addressing_and_filter_mode() {
    let (context, mut rng) = (Context::root(), fastrand::Rng::with_seed(6));
    let texels: Vec<_> = (0..SIZE[0] * SIZE[1]).map(|_| rng.f32()).collect();
    let mut image = context.image(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_FLOAT), SIZE, &texels);
    let places: Vec<_> = (0..300).map(|_| [(); 2].map(|()| rng.f32() * 4.0 - 1.5)).collect();
    for addressing in ["CLAMP", "CLAMP_TO_EDGE", "REPEAT", "MIRRORED_REPEAT"] {
        for filter in ["NEAREST", "LINEAR"] {
            let sampler = format!("CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_{addressing} | CLK_FILTER_{filter}");
            let colours = sample(&context, &mut image, &sampler, "read_imagef(image, sampler, at)", &places);
            for (at, colour) in places.iter().zip(colours) {
                let [columns, rows] = [0, 1].map(|axis| taps(addressing, filter == "LINEAR", at[axis], SIZE[axis]));
                let terms = rows.into_iter().flat_map(|row| columns.map(|column| (row, column)));
                let red: f32 = terms.filter_map(|((y, a), (x, b))| Some(texels[y? * SIZE[0] + x?] * a * b)).sum();
                assert!((colour[0] - red).abs() < 1e-5 && colour[1..] == [0.0, 0.0, 1.0], "{sampler} at {at:?}");
            }
        }
    }
}

/// Writes `colour`, expects `stored` in memory, and expects to read back `read`.
fn round_trip<T: Pod + PartialEq + std::fmt::Debug>(format: (u32, u32), colour: &str, stored: &[T], read: [f32; 4]) {
    let context = Context::root();
    let mut image = context.image::<u8>(CL_MEM_OBJECT_IMAGE2D, format, [1; 3], &[]);
    let suffix =
        [("(uint4)", "ui"), ("(int4)", "i")].iter().find(|row| colour.starts_with(row.0)).map_or("f", |row| row.1);
    let source =
        format!("kernel void k(write_only image2d_t image) {{ write_image{suffix}(image, (int2)0, {colour}); }}");
    context.build(source, "").kernel("k").run(&context, 1, &mut [&mut image]);
    assert_eq!(context.queue().read_image::<T>(&image, [1; 3]), stored, "{format:x?}");
    let call = format!("convert_float4(read_image{suffix}(image, (int2)0))");
    let actual = sample(&context, &mut image, "CLK_ADDRESS_NONE | CLK_FILTER_NEAREST", &call, &[[0.0; 2]])[0];
    assert!(actual.iter().zip(read).all(|(a, b)| (a - b).abs() < 1e-6), "{format:x?} reads {actual:?}");
}

#[test]
fn formats_order_round_and_saturate_their_channels() {
    round_trip((CL_BGRA, CL_UNORM_INT8), "(float4)(0.2f, 2, -1, NAN)", &[0u8, 255, 51, 0], [0.2, 1.0, 0.0, 0.0]);
    round_trip((CL_RG, CL_SNORM_INT16), "(float4)(-2, 1, 0, 0)", &[-32767i16, 32767], [-1.0, 1.0, 0.0, 1.0]);
    round_trip((CL_A, CL_HALF_FLOAT), "(float4)(1, 2, 3, -1.5f)", &[0xBE00u16], [0.0, 0.0, 0.0, -1.5]);
    round_trip((CL_INTENSITY, CL_FLOAT), "(float4)(7, 2, 3, 4)", &[7f32], [7.0; 4]);
    round_trip((CL_LUMINANCE, CL_UNORM_INT16), "(float4)0.2f", &[13107u16], [0.2, 0.2, 0.2, 1.0]);
    round_trip(
        (CL_ARGB, CL_SIGNED_INT8),
        "(int4)(-999, 999, -3, 4)",
        &[4i8, -128, 127, -3],
        [-128.0, 127.0, -3.0, 4.0],
    );
    round_trip((CL_R, CL_UNSIGNED_INT16), "(uint4)70000", &[65535u16], [65535.0, 0.0, 0.0, 1.0]);
}

#[test]
fn srgb_follows_its_curve() {
    let context = Context::root();
    let texels: Vec<_> = (0..=255u8).map(|level| [level; 4]).collect();
    let mut image = context.image(CL_MEM_OBJECT_IMAGE2D, (CL_sRGBA, CL_UNORM_INT8), [256, 1, 1], &texels);
    let places: Vec<_> = (0..=255u8).map(|level| [f32::from(level), 0.0]).collect();
    let colours = sample(&context, &mut image, "CLK_FILTER_NEAREST", "read_imagef(image, sampler, at)", &places);
    for ([level, _], [red, _, _, alpha]) in places.into_iter().zip(colours) {
        let encoded = if red <= 0.003_130_8 { 12.92 * red } else { 1.055 * red.powf(1.0 / 2.4) - 0.055 };
        assert!((encoded * 255.0 - level).abs() < 0.5 && (alpha * 255.0 - level).abs() < 1e-4, "level {level}");
    }
}

#[test]
fn wild_coordinates_stay_inside_the_image() {
    let context = Context::root();
    let mut image = context.image(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_FLOAT), SIZE, &[1f32; 15]);
    let places = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 3e9, -3e9].map(|wild| [wild; 2]);
    for addressing in ["CLAMP_TO_EDGE", "REPEAT", "MIRRORED_REPEAT"] {
        let sampler = format!("CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_{addressing} | CLK_FILTER_LINEAR");
        let colours = sample(&context, &mut image, &sampler, "read_imagef(image, sampler, at)", &places);
        assert!(colours.iter().all(|colour| (colour[0] - 1.0).abs() < 1e-6), "{addressing}: {colours:?}");
    }
}
