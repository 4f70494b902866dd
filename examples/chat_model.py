"""A real language model as a text agent, through `transformers`, with no server. One this small wins nothing.

python examples/chat_model.py [MODEL] [DEALS] [REPLIES A GAME]
"""

import os
import sys
import threading

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from solitaire_agents import evaluate

MODEL, DEALS, REPLIES = [*sys.argv[1:], *["HuggingFaceTB/SmolLM2-135M-Instruct", 2, 10][len(sys.argv) - 1 :]]


class LocalModel:
    made = MODEL
    history = 1  # each prompt holds the whole position, so the rules and the latest turn are enough

    def __init__(self):
        self.env_options = {"actions": "progress"}  # numbered choices
        self.continues = not AutoConfig.from_pretrained(MODEL).is_encoder_decoder
        self.model = (AutoModelForCausalLM if self.continues else AutoModelForSeq2SeqLM).from_pretrained(MODEL)
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL)
        self.turn = threading.Lock()  # games are played in threads, and a tokenizer serves one at a time

    @torch.no_grad()
    def reply(self, messages):
        with self.turn:
            if self.tokenizer.chat_template:
                text = self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
                text += "Move:"
            else:
                text = messages[0]["content"]
            # A chat template has already written the special tokens, such as the one that begins the text.
            prompt = self.tokenizer(text, add_special_tokens=not self.tokenizer.chat_template, return_tensors="pt")
            written = self.model.generate(**prompt, max_new_tokens=4, do_sample=False)[0]
            answer = written[prompt["input_ids"].shape[1] :] if self.continues else written
            return "Move: " + self.tokenizer.decode(answer, skip_special_tokens=True)


options = {"split": "validation", "max_steps": int(REPLIES), "out": "reports/chat-model", "reuse": "none"}
summary = evaluate("single-rail", {"model": LocalModel()}, int(DEALS), **options)
figures = summary["games"]["single-rail"]["agents"]["model"]
print(f"{MODEL} made {figures['calls']} replies, {figures['illegal']} of them bad, and won {figures['won']}.")
print("Its transcripts are in reports/chat-model/transcripts.")
