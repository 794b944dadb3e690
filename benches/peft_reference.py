"""Does a training job with PEFT and PyTorch: python peft_reference.py JOB.json

It takes the job that Aura takes, and does not import Aura, so it can run in a venv of its own. With `score`, it only
scores those texts with the adapter `start`. It prints JSON.
"""

import json
import math
import sys
import time
from pathlib import Path

import torch
from peft import PeftModel
from safetensors.torch import load_file, save_file
from torch.nn import functional
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

from peak_memory import peak_mb


class Encoder(torch.nn.Module):
    def __init__(self, job):
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(job["model"])
        self.adapted = PeftModel.from_pretrained(
            AutoModel.from_pretrained(job["model"]), job["start"], is_trainable=True
        )
        self.head = torch.nn.ParameterDict(load_file(Path(job["start"]) / "head.safetensors"))
        self.examples = [(example["text"], example["chances"]) for example in job["examples"]["classify"]]

    def forward(self, texts):
        batch = self.tokenizer(texts, padding=True, truncation=True, max_length=256, return_tensors="pt")
        mask = batch["attention_mask"].unsqueeze(2)
        means = (self.adapted(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)
        return functional.linear(means, self.head["weight"], self.head["bias"])

    def loss(self, texts, chances):
        return functional.binary_cross_entropy_with_logits(self(texts), torch.tensor(chances), reduction="sum") / len(
            texts
        )

    def chances(self, texts):
        return self(texts).sigmoid()

    def save(self, folder):
        self.adapted.save_pretrained(folder)
        save_file(dict(self.head.state_dict()), Path(folder) / "head.safetensors")


class Language(torch.nn.Module):
    """Asks as `ctx.score` does. The labels must part ways at one token, and only those tokens' logits are made."""

    def __init__(self, job):
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(job["model"])
        base = AutoModelForCausalLM.from_pretrained(job["model"], dtype=torch.float32)
        self.adapted = PeftModel.from_pretrained(base, job["start"], is_trainable=True)
        self.examples, labels = job["examples"]["score"]["texts"], list(map(json.dumps, job["labels"]))
        self.instruction = f"{job['examples']['score']['instruction']}\nAnswer with one of: {', '.join(labels)}."
        answers = [self.tokenizer.encode(f"The answer is {label}.", add_special_tokens=False) for label in labels]
        fork = next(at for at, tokens in enumerate(zip(*answers, strict=False)) if len(set(tokens)) > 1)
        self.lead_in, self.forks = answers[0][:fork], [answer[fork] for answer in answers]

    def forward(self, texts):
        chats = [[{"role": "system", "content": self.instruction}, {"role": "user", "content": text}] for text in texts]
        prompts = self.tokenizer.apply_chat_template(chats, add_generation_prompt=True, return_dict=False)
        rows = [torch.tensor(prompt + self.lead_in) for prompt in prompts]
        # Padding at the end needs no mask, since no token sees what follows it.
        base = self.adapted.get_base_model()
        states = base.model(torch.nn.utils.rnn.pad_sequence(rows, batch_first=True), use_cache=False).last_hidden_state
        return states[range(len(rows)), [len(row) - 1 for row in rows]] @ base.lm_head.weight[self.forks].T

    def loss(self, texts, places):
        return functional.cross_entropy(self(texts), torch.tensor(places))

    def chances(self, texts):
        return self(texts).softmax(1)

    def save(self, folder):
        self.adapted.save_pretrained(folder)


def backward(model, examples):
    model.loss(*map(list, zip(*examples, strict=True))).backward()


def train(model, trained, options):
    batches = [model.examples[at : at + options["batch"]] for at in range(0, len(model.examples), options["batch"])]
    steps, rising = len(batches), math.ceil(len(batches) / 10)
    optimizer = torch.optim.Adam(trained)
    for step, batch in enumerate(batches, 1):
        share = min(step / rising, (steps + 1 - step) / (steps + 1 - rising))
        optimizer.param_groups[0]["lr"] = options["learning_rate"] * share
        optimizer.zero_grad()
        backward(model, batch)
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()


def main(job):
    torch.set_num_threads(job["threads"])
    started, imported_mb = time.process_time(), peak_mb()
    model = (Encoder if "classify" in job["examples"] else Language)(job).eval()  # Aura has no dropout
    trained = [values for values in model.parameters() if values.requires_grad]
    if texts := job.get("score"):
        with torch.no_grad():
            return [row for at in range(0, len(texts), 8) for row in model.chances(texts[at : at + 8]).tolist()]
    if job.get("gradient"):
        backward(model, model.examples)
        for values in trained:
            values.data = values.grad
    else:
        train(model, trained, job["options"])
    model.save(job["out"])
    return {"cpu_s": time.process_time() - started, "peak_mb": peak_mb(), "imported_mb": imported_mb}


if __name__ == "__main__":
    print(json.dumps(main(json.loads(Path(sys.argv[1]).read_text()))))
