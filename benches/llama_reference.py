"""llama.cpp through its C interface, so that no time in Python is counted against it."""

import ctypes
import time
from contextlib import contextmanager

import llama_cpp as llama
import numpy as np
from llama_cpp._logger import set_verbose

set_verbose(False)
llama.llama_backend_init()


def quantize(source, target, kind):
    options = llama.llama_model_quantize_default_params()
    options.ftype, options.allow_requantize = getattr(llama, f"LLAMA_FTYPE_MOSTLY_{kind}"), True
    assert llama.llama_model_quantize(bytes(source), bytes(target), ctypes.byref(options)) == 0
    return target


class Reference:
    def __init__(self, path, threads):
        self.threads = threads
        self.model = llama.llama_model_load_from_file(bytes(path), llama.llama_model_default_params())
        assert self.model, f"llama.cpp cannot open {path}"
        self.vocabulary = llama.llama_model_get_vocab(self.model)
        self.vocabulary_size = llama.llama_vocab_n_tokens(self.vocabulary)

    def close(self):
        llama.llama_model_free(self.model)

    def tokenize(self, text):
        data = text.encode()
        room = (llama.llama_token * (len(data) + 2))()
        return room[: llama.llama_tokenize(self.vocabulary, data, len(data), room, len(room), True, False)]

    def perplexity(self, tokens):
        with self._sequence(len(tokens), flash=False) as feed:
            logits = feed(tokens, outputs=len(tokens))[:-1].astype(np.float64)
        surprise = np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(logits)), tokens[1:]]
        return float(np.exp(surprise.mean()))

    def bench(self, prompt_tokens, new_tokens, *, flash):
        """Tokens a second in prefill and in decode, by the same steps as Aura's benchmark."""
        with self._sequence(prompt_tokens + new_tokens, flash=flash) as feed:
            prompt = [i * 7919 % self.vocabulary_size for i in range(prompt_tokens)]
            started = time.perf_counter()
            token = feed(prompt).argmax()
            prefilled = time.perf_counter()
            for _ in range(new_tokens):
                token = feed([token]).argmax()
            return prompt_tokens / (prefilled - started), new_tokens / (time.perf_counter() - prefilled)

    @contextmanager
    def _sequence(self, capacity, *, flash):
        options = llama.llama_context_default_params()
        options.n_ctx = options.n_batch = capacity
        options.n_threads = options.n_threads_batch = self.threads
        options.flash_attn_type = int(flash)
        context, batch, fed = (
            llama.llama_init_from_model(self.model, options),
            llama.llama_batch_init(capacity, 0, 1),
            0,
        )

        def feed(tokens, outputs=1):
            nonlocal fed
            for i, token in enumerate(tokens):
                batch.token[i], batch.pos[i], batch.n_seq_id[i], batch.seq_id[i][0] = token, fed + i, 1, 0
                batch.logits[i] = i >= len(tokens) - outputs
            batch.n_tokens, fed = len(tokens), fed + len(tokens)
            assert llama.llama_decode(context, batch) == 0
            return np.ctypeslib.as_array(llama.llama_get_logits(context), (outputs, self.vocabulary_size))

        try:
            # As in Aura's benchmark, one token warms up before the clock runs.
            feed([0])
            llama.llama_memory_clear(llama.llama_get_memory(context), True)
            fed = 0
            yield feed
        finally:
            llama.llama_batch_free(batch)
            llama.llama_free(context)
