"""Times the draft reasoner in float32 on the CPU, with torch's own linear layers and with oneDNN's."""

import time

import torch
from transformers import AutoModelForCausalLM

from worldstate.backends.downloads import model_folder
from worldstate.backends.protocols import SILENT
from worldstate.backends.vlm.cpu_linear import use_onednn

TOKEN_COUNTS = (1, 40, 400)
"""About those of one written token, of a question, and of a prompt's examples."""
REPEATS = 2


@torch.inference_mode()
def seconds_to_read(model: torch.nn.Module, token_count: int) -> float:
    """Returns the shortest time that one pass over so many tokens takes."""
    tokens = torch.arange(token_count).unsqueeze(0)
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        model(input_ids=tokens, logits_to_keep=1)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    """Prints how many times faster oneDNN is, for each number of tokens."""
    folder = model_folder("smollm2-1.7b", "reasoner", SILENT)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    before = [seconds_to_read(model, count) for count in TOKEN_COUNTS]
    use_onednn(model)
    for count, slower in zip(TOKEN_COUNTS, before, strict=True):
        faster = seconds_to_read(model, count)
        print(f"{count} tokens: {slower / faster:.1f} times as fast ({slower:.2f} s and {faster:.2f} s)")


if __name__ == "__main__":
    main()
