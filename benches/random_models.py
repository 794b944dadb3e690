"""Small models with random weights, for the families whose real weights are too large to test with."""

import gguf
import numpy as np

LAYERS, WIDTH, INNER, HEADS, SHARED, VOCABULARY = 6, 256, 512, 4, 2, 320
SIZE = WIDTH // HEADS
SHORT_CONTEXT = 256


def write(path, family):
    random = np.random.default_rng(0)
    writer = gguf.GGUFWriter(path, family)

    def vector(name, length):
        writer.add_tensor(f"{name}.weight", random.uniform(0.5, 1.5, length).astype(np.float32))

    def matrix(name, rows, columns):
        writer.add_tensor(f"{name}.weight", random.normal(0, 1.2 / columns**0.5, (rows, columns)).astype(np.float32))

    writer.add_block_count(LAYERS)
    writer.add_context_length(4 * SHORT_CONTEXT)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(INNER)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(SHARED)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_rope_freq_base(500.0)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(VOCABULARY)
    matrix("token_embd", VOCABULARY, WIDTH)
    vector("output_norm", WIDTH)
    norms = {"attn_norm": WIDTH, "ffn_norm": WIDTH}
    matrices = {"attn_q": WIDTH, "attn_k": SHARED * SIZE, "attn_v": SHARED * SIZE, "ffn_gate": INNER, "ffn_up": INNER}

    if family == "llama":
        vector("rope_freqs", SIZE // 2)
    if family == "phi3":
        matrices = {"attn_qkv": WIDTH + 2 * SHARED * SIZE, "ffn_up": 2 * INNER}
        matrix("output", VOCABULARY, WIDTH)
        writer.add_rope_dimension_count(48)
        writer.add_rope_scaling_orig_ctx_len(SHORT_CONTEXT)
        writer.add_rope_scaling_attn_factors(1.2)
        vector("rope_factors_short", 24)
        vector("rope_factors_long", 24)
    if family in ("gemma2", "gemma3"):
        norms |= {"post_attention_norm": WIDTH, "post_ffw_norm": WIDTH}
        writer.add_sliding_window(37)
    if family == "gemma2":
        writer.add_attn_logit_softcapping(3.0)
        writer.add_final_logit_softcapping(4.0)
    if family == "gemma3":
        norms |= {"attn_q_norm": SIZE, "attn_k_norm": SIZE}
        writer.add_rope_scaling_type(gguf.RopeScalingType.LINEAR)
        writer.add_rope_scaling_factor(8.0)

    for layer in range(LAYERS):
        for name, length in norms.items():
            vector(f"blk.{layer}.{name}", length)
        for name, rows in (matrices | {"attn_output": WIDTH}).items():
            matrix(f"blk.{layer}.{name}", rows, WIDTH)
        matrix(f"blk.{layer}.ffn_down", WIDTH, INNER)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
