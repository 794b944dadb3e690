//! The head of a GGUF file, version 3. Candle's writer wants every tensor in memory at once.

use candle_core::quantized::GgmlDType;

pub const ALIGNMENT: usize = 32;

pub enum Field {
    Count(u32),
    Real(f32),
    Flag(bool),
    Text(String),
    Integers(Vec<i32>),
    Reals(Vec<f32>),
    Texts(Vec<String>),
}

pub type Metadata = Vec<(String, Field)>;

pub struct Listed {
    pub name: String,
    /// Rows first, as safetensors has it.
    pub shape: Vec<usize>,
    pub dtype: GgmlDType,
}

impl Listed {
    pub fn bytes(&self) -> usize {
        self.shape.iter().product::<usize>() / self.dtype.block_size() * self.dtype.type_size()
    }
}

/// Padded, so that the first tensor follows it directly.
pub fn encode(metadata: &Metadata, tensors: &[&Listed]) -> Vec<u8> {
    let mut out = Encoder(b"GGUF".to_vec());
    out.u32(3).size(tensors.len()).size(metadata.len());
    for (key, field) in metadata {
        out.text(key).field(field);
    }
    let mut offset = 0;
    for tensor in tensors {
        out.text(&tensor.name).u32(tensor.shape.len() as u32);
        for &extent in tensor.shape.iter().rev() {
            out.size(extent);
        }
        out.u32(type_code(tensor.dtype)).size(offset);
        offset += tensor.bytes().next_multiple_of(ALIGNMENT);
    }
    out.0.resize(out.0.len().next_multiple_of(ALIGNMENT), 0);
    out.0
}

fn type_code(dtype: GgmlDType) -> u32 {
    match dtype {
        GgmlDType::F32 => 0,
        GgmlDType::F16 => 1,
        GgmlDType::Q4_0 => 2,
        GgmlDType::Q8_0 => 8,
        _ => unreachable!("a conversion writes no other type"),
    }
}

struct Encoder(Vec<u8>);

impl Encoder {
    fn field(&mut self, field: &Field) -> &mut Self {
        const U32: u32 = 4;
        const I32: u32 = 5;
        const F32: u32 = 6;
        const BOOL: u32 = 7;
        const STRING: u32 = 8;
        match field {
            Field::Count(count) => self.u32(U32).u32(*count),
            Field::Real(real) => self.u32(F32).u32(real.to_bits()),
            Field::Flag(flag) => self.u32(BOOL).raw(&[u8::from(*flag)]),
            Field::Text(text) => self.u32(STRING).text(text),
            Field::Integers(all) => all.iter().fold(self.array(I32, all.len()), |out, n| out.u32(n.cast_unsigned())),
            Field::Reals(all) => all.iter().fold(self.array(F32, all.len()), |out, real| out.u32(real.to_bits())),
            Field::Texts(all) => all.iter().fold(self.array(STRING, all.len()), |out, text| out.text(text)),
        }
    }

    fn array(&mut self, of: u32, length: usize) -> &mut Self {
        const ARRAY: u32 = 9;
        self.u32(ARRAY).u32(of).size(length)
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.size(text.len()).raw(text.as_bytes())
    }

    fn size(&mut self, size: usize) -> &mut Self {
        self.raw(&(size as u64).to_le_bytes())
    }

    fn u32(&mut self, value: u32) -> &mut Self {
        self.raw(&value.to_le_bytes())
    }

    fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }
}
