//! The instructions of x86-64 CPUs with AVX2, FMA and F16C.

pub mod lanes;
pub mod quantized;
pub mod rounded;

pub fn is_available() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("f16c")
}
