"""Writes what the publisher's own code makes of a few pictures and texts, for the tests of the conversion.

    python tools/phrases/reference.py PHOTO...    # with PyTorch, Transformers and Pillow, which the project lacks

The photos are china.jpg and flower.jpg, from scikit-learn's datasets/images.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoTokenizer

REPOSITORY, REVISION = "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
TEXTS = ["a red car", "someone cooking, in 1999!", "ein gelber gabelstapler", "海辺の馬", "a 🐕 <b>&amp;"]
OUTPUT = Path(__file__).parents[2] / "tests/networks/siglip_reference.npz"

if __name__ == "__main__":
    model = AutoModel.from_pretrained(REPOSITORY, revision=REVISION).eval()
    tokenizer = AutoTokenizer.from_pretrained(REPOSITORY, revision=REVISION)
    tokens = tokenizer(TEXTS, padding="max_length", max_length=64, return_tensors="pt").input_ids
    pixels = np.stack([np.asarray(Image.open(path))[100:324, 200:424] for path in sys.argv[1:]])
    with torch.no_grad():
        outputs = model(input_ids=tokens, pixel_values=torch.tensor(pixels).permute(0, 3, 1, 2) / 127.5 - 1)
    vectors = {"of_texts": outputs.text_embeds, "of_pictures": outputs.image_embeds}
    np.savez(OUTPUT, texts=TEXTS, **{name: rows.numpy().astype(np.float16) for name, rows in vectors.items()})
