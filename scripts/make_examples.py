"""Synthesise the recordings in examples/.

pip install piper-tts praat-parselmouth huggingface-hub
python scripts/make_examples.py examples
"""

import sys
from pathlib import Path

import numpy as np
import parselmouth
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

RATE = 16000
JOHN = "en/en_US/john/medium/en_US-john-medium.onnx"
LJ = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
CORI = "en/en_GB/cori/high/en_GB-cori-high.onnx"

# speaker: (voice, factor on its formants, median pitch in Hz if it is changed)
SPEAKERS = {
    "man": (JOHN, 1.0, None),
    "tall-man": (JOHN, 0.92, 88),
    "woman": (LJ, 1.0, None),
    "british-woman": (CORI, 1.0, None),
    "child": (LJ, 1.2, 280),
}
SENTENCES = {
    "father": "Father keeps two blue boots and a hot teapot on the back seat.",
    "geese": "Three geese and a black cat stood by the cool, calm pond.",
    "dog": "The sad dog took his red cup, but Bob did not see the bird move.",
}


def speak(voice, text, factor, pitch):
    chunks = voice.synthesize(text, SynthesisConfig(length_scale=1.05, noise_scale=0.5, noise_w_scale=0.5))
    samples, rate = np.concatenate([chunk.audio_float_array for chunk in chunks]), voice.config.sample_rate
    if pitch:
        sound = parselmouth.Sound(samples.astype(float), rate)
        samples = parselmouth.praat.call(sound, "Change gender", 60, 500, factor, pitch, 1, 1).values[0]
    samples = np.pad(soxr.resample(samples, rate, RATE), RATE // 8)
    dither = np.random.default_rng(0).normal(0, 0.5, len(samples))
    return 16 * np.round(1500 * samples / np.abs(samples).max() + dither).astype(np.int16)  # 12 bits keep FLAC small


if __name__ == "__main__":
    for speaker, (model, factor, pitch) in SPEAKERS.items():
        hf_hub_download("rhasspy/piper-voices", f"{model}.json")
        voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", model))
        folder = Path(sys.argv[1]) / speaker
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in SENTENCES.items():
            soundfile.write(folder / f"{name}.flac", speak(voice, text, factor, pitch), RATE, compression_level=1)
            (folder / f"{name}.txt").write_text(text + "\n", encoding="utf-8")
