"""Train the network of tractwise.acoustics.speech_activity, and write its weights into the package.

It takes under 8 minutes on one core.

    pip install torch
    for package in asterisk-moh-opsound-wav drascula-music fluid-soundfont-gm hyperrogue-music lomiri-sounds \\
        singularity-music sonic-pi-samples; do apt-get download $package; dpkg -x ${package}_*.deb SOUNDS/$package; done
    python scripts/train_speech_activity.py SOUNDS SPEECH...

Each SPEECH is a folder with audio files at any depth; no transcripts are needed. The shipped weights had the training
sets of speechocean762 and AN4, 126 readers of LibriSpeech, and a sample of Common Voice 6.1 in 59 languages.

The music is by Macroform, Manolo Camp, Reno Project, Max McCracken, Shawn Parrotte, Lincoln Domina and Will Savino
(CC BY-SA 3.0), Alcachofa Soft (the Drascula licence) and the makers of Lomiri's sounds (CC0, CC BY and CC BY-SA).
The instruments are Frank Wen's Fluid SoundFont (MIT) and the effects Sonic Pi's samples (CC0).

Every clip is turned into band powers once. Powers of independent sounds add, so each example is then mixed afresh
from those: speech alone, over a background or next to music, or no speech, through a random room and channel.
The targets come from the level of the speech before it is mixed.
"""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
import synthetic_sounds
import torch
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, median_filter, minimum_filter1d
from scipy.signal import lfilter
from synthetic_sounds import log_uniform
from torch.nn.functional import binary_cross_entropy_with_logits, pad, relu

from tractwise.acoustics.spectra import BANDS, RATE, band_powers
from tractwise.acoustics.speech_activity import (
    DILATIONS,
    PATCH_SHAPE,
    PATCH_STEP,
    STRIDE,
    WEIGHTS_FILE,
    relative_log_energies,
)

MUSIC_PACKAGES = [
    "asterisk-moh-opsound-wav",
    "drascula-music",
    "hyperrogue-music",
    "lomiri-sounds",
    "singularity-music",
]
VOICE_NAMES = re.compile(r"choir|vox|voice|aah|ahh|ooh|doo\b|burp|scream|laugh|robot|rand-stream", re.IGNORECASE)
VOWEL_BANDS = slice(7, 42)  # about 250 to 3000 Hz
UNSURE = -1  # the target of frames just beside speech, which are left out of the loss
STEPS = 7000
FRAMES_PER_BATCH = 12800
FILTERS, WIDTH = 16, 64  # channels of the first layer, and of the others


@dataclass
class Speech:
    powers: np.ndarray  # [frame, band], with a mean total of 1 where there is speech
    targets: np.ndarray  # [frame]: 1, 0 or UNSURE


@dataclass
class Material:
    """What examples are mixed from. All arrays are band powers [frame, band]."""

    speech: list[Speech]
    formant_voices: list[Speech]
    sources: list[np.ndarray]  # whispered and creaky excitation, with a flat spectrum
    music: list[np.ndarray]
    instruments: list[list[np.ndarray]]  # the recorded notes of each instrument
    effects: list[np.ndarray]
    tunes: list[np.ndarray]
    noises: list[np.ndarray]
    machines: list[np.ndarray]  # hums, beeps and clicks


# Reading the material


def audio_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in {".flac", ".mp3", ".ogg", ".opus", ".wav"})


def powers_at_speed(samples: np.ndarray, rate: float, speed: float) -> np.ndarray:
    return band_powers(soxr.resample(samples, rate * speed, RATE, "LQ" if rate > 2 * RATE else "MQ"))


def read_powers(path: Path, speed: float, start: float = 0, seconds: float = 10) -> np.ndarray:
    with soundfile.SoundFile(path) as file:
        if start:
            file.seek(int(start * file.samplerate))
        channels = file.read(int(seconds * file.samplerate), "float32", always_2d=True)
        return powers_at_speed(np.ascontiguousarray(channels[:, 0]), file.samplerate, speed)


def normalised(powers: np.ndarray) -> np.ndarray:
    """The powers, with a mean total of 1 a frame."""
    return powers * np.float32(len(powers) / (float(powers.sum()) + 1e-20))


def with_targets(powers: np.ndarray) -> Speech:
    """Label a clean clip, which has some pause in it, by its level. The median removes clicks."""
    decibels = median_filter(10 * np.log10(powers[:, VOWEL_BANDS].sum(axis=1) + 1e-12), 9, mode="nearest")
    peak, floor = decibels.max(), np.percentile(decibels, 3)
    loud = decibels >= max(peak - 27, floor + 0.4 * (peak - floor))
    audible = decibels >= max(peak - 38, floor + 0.3 * (peak - floor))
    phrases = minimum_filter1d(maximum_filter1d(audible, 41), 27)  # bridges gaps of 0.4 s, and adds 70 ms each end
    targets = np.where(phrases, UNSURE, 0)
    targets[maximum_filter1d(loud, 7)] = 1
    return Speech(powers / (powers[loud].sum(axis=1).mean() + np.float32(1e-20)), targets)


def read_speech(rng: Generator, folder: Path) -> list[Speech]:
    """A random choice of a corpus's clips: 300, and a quarter of its number, so that no corpus swamps the rest."""
    paths = audio_files(folder)
    count = min(len(paths), 300 + len(paths) // 4)
    speeds = rng.choice([0.85, 0.92, 1, 1, 1, 1.1, 1.25], count)
    clips = [read_powers(paths[n], speed) for n, speed in zip(rng.permutation(len(paths)), speeds, strict=False)]
    return [with_targets(clip) for clip in clips if len(clip) > 50 and clip.max() > 1e-4]


def read_music(rng: Generator, sounds: Path) -> list[np.ndarray]:
    """Excerpts of 6 s, one from every 12 s of each track, each at its own speed and pitch."""
    excerpts = []
    for package in MUSIC_PACKAGES:
        for path in audio_files(sounds / package):
            if package == "hyperrogue-music" and path.parent.name != "music":
                continue  # its sound effects have voices
            for start in np.arange(0, soundfile.info(path).duration - 1, 12):
                excerpts.append(read_powers(path, log_uniform(rng, 0.7, 1.4), start, seconds=6))
    return [excerpt for excerpt in excerpts if excerpt.max() > 1e-4]


def read_instruments(rng: Generator, path: Path) -> list[list[np.ndarray]]:
    """The samples of a SoundFont 2 file, each at several pitches, grouped by the start of their names."""
    data = path.read_bytes()
    samples = np.frombuffer(data, "<i2", (len(data) - data.index(b"smpl") - 8) // 2, data.index(b"smpl") + 8)
    header = np.dtype([("name", "S20"), ("span", "<u4", 2), ("loop", "<u4", 2), ("rate", "<u4"), ("rest", "V6")])
    instruments: dict[str, list[np.ndarray]] = {}
    for entry in np.frombuffer(data[data.rindex(b"shdr") + 8 :], header)[:-1]:
        name = entry["name"].decode("latin-1")
        note = samples[slice(*entry["span"])][: 2 * entry["rate"]].astype(np.float32)
        if VOICE_NAMES.search(name) or "(R)" in name or len(note) < 0.1 * entry["rate"]:
            continue
        for semitones in rng.choice(np.arange(-6, 7), 3, replace=False):
            powers = powers_at_speed(note, float(entry["rate"]), 2 ** (semitones / 12))
            instruments.setdefault(name[:5], []).append(normalised(powers))
    return list(instruments.values())


def formant_voice(rng: Generator) -> Speech:
    powers = normalised(band_powers(synthetic_sounds.formant_voice(rng)))
    return Speech(powers, np.ones(len(powers), int))


def read_material(sounds: Path, corpora: list[Path]) -> Material:
    rng = np.random.default_rng(0)
    effects = [path for path in audio_files(sounds / "sonic-pi-samples") if not VOICE_NAMES.search(path.name)]
    sources = [band_powers(synthetic_sounds.voiceless_or_creaky_source(rng)) for _ in range(40)]
    machines = [synthetic_sounds.hum, synthetic_sounds.beeps, synthetic_sounds.clicks]
    return Material(
        speech=[clip for folder in corpora for clip in read_speech(rng, folder)],
        formant_voices=[formant_voice(rng) for _ in range(1500)],
        sources=[source / source.mean(axis=0) for source in sources],
        music=read_music(rng, sounds),
        instruments=read_instruments(rng, next(sounds.rglob("FluidR3_GM.sf2"))),
        effects=[read_powers(path, speed) for path in effects for speed in (0.6, 1, 1.4)],
        tunes=[band_powers(synthetic_sounds.tune(rng)) for _ in range(500)],
        noises=[band_powers(synthetic_sounds.noise(rng)) for _ in range(300)],
        machines=[band_powers(make(rng)) for make in machines for _ in range(200)],
    )


# Mixing examples

SMOOTHING = gaussian_filter1d(np.eye(BANDS, dtype=np.float32), 1.5)  # across bands, to blur harmonics
RIPPLES = np.cos(np.outer(np.arange(1, 7), np.linspace(0, np.pi, BANDS))) / np.arange(1, 7)[:, None]


def pick(rng: Generator, items: list):
    return items[rng.integers(len(items))]


def decibels_between(rng: Generator, low: float, high: float) -> float:
    """A random factor on power."""
    return 10 ** (rng.uniform(low, high) / 10)


def excerpt(rng: Generator, powers: np.ndarray, frames: int) -> np.ndarray:
    """A random stretch, looped if the sound is too short."""
    first = rng.integers(len(powers) - frames + 1 if len(powers) >= frames else len(powers))
    return powers.take(np.arange(first, first + frames), axis=0, mode="wrap")


def played(rng: Generator, notes: list[np.ndarray], frames: int) -> np.ndarray:
    """Random notes in a row, on a beat. Each rings on or is damped when the next starts."""
    powers = np.zeros((frames, BANDS), np.float32)
    beat, damping = int(log_uniform(rng, 12, 90)), log_uniform(rng, 0.03, 1)
    start = -rng.integers(beat)
    while start < frames:
        length = beat * rng.integers(1, 3)
        note = pick(rng, notes)[: min(length + 40, frames - start)]
        release = np.exp(-damping * np.maximum(np.arange(len(note)) - length, 0), dtype=np.float32)
        sounding = (note * release[:, None])[max(-start, 0) :]
        powers[max(start, 0) :][: len(sounding)] += sounding
        start += length
    return powers


def other_sound(rng: Generator, material: Material, frames: int) -> np.ndarray:
    """Anything but speech."""
    kind = rng.random()
    if kind < 0.54:
        powers = excerpt(rng, pick(rng, material.music), frames)
        if rng.random() < 0.3:  # at another tempo, as some of the speech is
            powers = powers[(np.arange(frames) * rng.uniform(0.5, 1)).astype(int)]
        if rng.random() < 0.5:  # higher or lower, by whole bands
            powers = powers[:, np.clip(np.arange(BANDS) + rng.integers(-4, 3), 0, BANDS - 1)]
    elif kind < 0.73:
        powers = sum(played(rng, pick(rng, material.instruments), frames) for _ in range(rng.integers(1, 4)))
    elif kind < 0.77:
        powers = played(rng, [normalised(pick(rng, material.effects)) for _ in range(2)], frames)
    else:
        sounds = pick(rng, [material.effects, material.tunes, material.tunes, material.noises, material.machines])
        powers = excerpt(rng, pick(rng, sounds), frames)
    return normalised(powers)


def sustained_vowel(rng: Generator, speech: Speech) -> Speech:
    """The clip's speech around a peak of its level, with the few frames at the peak drawn out for up to 3 s."""
    level = speech.powers[:, VOWEL_BANDS].sum(axis=1) * (speech.targets == 1)
    peak = np.argmax(level * rng.uniform(0.3, 1, len(level) // 20 + 1).repeat(20)[: len(level)])
    held = np.cumsum(rng.normal(0, log_uniform(rng, 0.05, 0.6), rng.integers(30, 300)))
    held = rng.uniform(1, 3) * np.sin(held)
    onset, offset = np.arange(-rng.integers(1, 10), 0), np.arange(rng.integers(1, 10))
    times = np.clip(peak + np.concatenate([onset, held, offset]), 0, len(level) - 1.001)
    earlier, share = times.astype(int), (times % 1).astype(np.float32)[:, None]
    powers = (1 - share) * speech.powers[earlier] + share * speech.powers[earlier + 1]
    return Speech(normalised(powers), np.ones(len(powers), int))


def voice(rng: Generator, material: Material) -> Speech:
    """Speech of any kind: running, cut to a word, slowed, sustained, synthetic, whispered or creaky."""
    kind, speech = rng.random(), pick(rng, material.speech)
    if kind < 0.1:
        return pick(rng, material.formant_voices)
    if kind < 0.2:
        speech = sustained_vowel(rng, speech)
    elif kind < 0.4:
        centre = pick(rng, np.flatnonzero(speech.targets == 1))
        word = slice(max(centre - rng.integers(8, 30), 0), centre + rng.integers(8, 30))
        speech = Speech(speech.powers[word], speech.targets[word])
    if rng.random() < 0.25:
        kept = np.arange(0, len(speech.powers) - 0.5, log_uniform(rng, 0.4, 1.3))[:700].astype(int)
        speech = Speech(speech.powers[kept], speech.targets[kept])
    if rng.random() < 0.1:
        low_cut = np.minimum(1, (np.arange(1, BANDS + 1, dtype=np.float32) / rng.integers(1, 20)) ** 3)
        source = excerpt(rng, pick(rng, material.sources), len(speech.powers))
        speech = Speech(speech.powers @ SMOOTHING * low_cut * source, speech.targets)
    return speech


def placed(rng: Generator, speech: Speech, frames: int) -> Speech:
    """A stretch of `frames` around a random moment of the speech, with silence where the clip does not reach."""
    spoken = np.flatnonzero(speech.targets == 1)
    first = (pick(rng, spoken) if len(spoken) else 0) - rng.integers(frames)
    if rng.random() < 0.3:  # as far within the clip as it can be
        first = min(max(first, 0), max(len(speech.powers) - frames, 0))
    part, start = slice(max(first, 0), first + frames), max(-first, 0)
    powers, targets = np.zeros((frames, BANDS), np.float32), np.zeros(frames, int)
    end = start + len(speech.targets[part])
    targets[max(start - 5, 0) : end + 5] = UNSURE
    powers[start:end], targets[start:end] = speech.powers[part], speech.targets[part]
    return Speech(powers, targets)


def through_channel(rng: Generator, powers: np.ndarray) -> np.ndarray:
    """The sound in a random room, through a random microphone, and perhaps cut to a narrower band."""
    if rng.random() < 0.15:
        decay = np.float32(10 ** (-0.06 / rng.uniform(0.2, 1.2)))  # a frame, for a reverberation time in seconds
        tail = lfilter(np.float32([0, 1 - decay]), np.float32([1, -decay]), powers + np.float32(1e-12), axis=0)
        powers = powers + decibels_between(rng, -12, 3) * tail
    log_gain = rng.uniform(0, 1.5) * rng.normal(size=len(RIPPLES)) @ RIPPLES
    bands = np.arange(BANDS)
    if rng.random() < 0.3:  # a telephone's band ends near band 44
        log_gain -= np.clip((bands - rng.uniform(41, 58)) * rng.uniform(1, 5), 0, rng.uniform(8, 16))
    if rng.random() < 0.25:  # and starts near band 8
        log_gain -= np.clip((rng.uniform(2, 10) - bands) * rng.uniform(0.5, 3), 0, 9)
    return powers * np.exp(log_gain, dtype=np.float32)


def example(rng: Generator, material: Material, frames: int) -> tuple[np.ndarray, np.ndarray]:
    """The network's input [20 ms step, band], and its targets [80 ms step]."""
    scene = rng.random()
    if scene < 0.42:  # no speech
        powers, targets = other_sound(rng, material, frames), np.zeros(frames, int)
        if rng.random() < 0.25:
            powers += decibels_between(rng, -20, 0) * other_sound(rng, material, frames)
        if rng.random() < 0.3:  # it starts or stops, so that an edge is no sign of speech
            edge = rng.integers(frames)
            powers[pick(rng, [slice(edge), slice(edge, None)])] = 0
    else:
        speech = placed(rng, voice(rng, material), frames)
        powers, targets = speech.powers, speech.targets
        if scene < 0.48:  # in heavy noise, measured where the vowels are
            noise = excerpt(rng, pick(rng, material.noises), frames)
            vowel_power = powers[targets == 1, VOWEL_BANDS].sum() / max(np.sum(targets == 1), 1)
            noise_power = noise[:, VOWEL_BANDS].sum() / frames + 1e-6
            powers += decibels_between(rng, -15, 3) * vowel_power / noise_power * noise
        elif scene < 0.63:  # over a background
            powers += decibels_between(rng, -22, 2) * other_sound(rng, material, frames)
        elif scene < 0.83:  # with another sound up to its edges
            apart = ~maximum_filter1d(targets == 1, rng.integers(1, 40))
            powers += decibels_between(rng, -12, 12) * other_sound(rng, material, frames) * apart[:, None]
    if rng.random() < 0.6:
        powers += decibels_between(rng, -55, -15) * normalised(excerpt(rng, pick(rng, material.noises), frames))
    return relative_log_energies(through_channel(rng, powers)), targets[STRIDE // 2 :: STRIDE]


# The network and its training


class Network(torch.nn.ModuleDict):
    """The network of speech_activity.py, for batches."""

    def __init__(self) -> None:
        positions = (BANDS - PATCH_SHAPE[1]) // PATCH_STEP[1] + 1
        sizes = {
            "patch": (PATCH_SHAPE[0] * PATCH_SHAPE[1], FILTERS),
            "spectrum": (positions * FILTERS, WIDTH),
            "pair": (2 * WIDTH, WIDTH),
            **{f"context{layer}": (3 * WIDTH, WIDTH) for layer in range(len(DILATIONS))},
            "output": (WIDTH, 1),
        }
        super().__init__({layer: torch.nn.Linear(*size) for layer, size in sizes.items()})
        with torch.no_grad():  # most filters start as detectors of contrast, blind to the level
            contrast = self["patch"].weight[2:]
            contrast.copy_(4 * (contrast - contrast.mean(dim=1, keepdim=True)))

    def forward(self, energies: torch.Tensor) -> torch.Tensor:
        patches = pad(energies, (0, 0, 1, 1)).unfold(1, PATCH_SHAPE[0], PATCH_STEP[0])
        patches = patches.unfold(2, PATCH_SHAPE[1], PATCH_STEP[1])
        hidden = relu(self["patch"](patches.flatten(3)))
        hidden = relu(self["spectrum"](hidden.flatten(2)))
        hidden = self["pair"](hidden.reshape(len(hidden), -1, 2 * WIDTH))
        for layer, dilation in enumerate(DILATIONS):
            padded = pad(hidden, (0, 0, dilation, dilation))
            taps = torch.cat([padded[:, : -2 * dilation], hidden, padded[:, 2 * dilation :]], dim=2)
            hidden = hidden + relu(self[f"context{layer}"](taps))
        return self["output"](hidden)[..., 0]


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """The matrix with its singular values brought near 1, by the Newton-Schulz iteration of the Muon optimiser."""
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (-4.775 * gram + 2.0315 * gram @ gram) @ matrix
    return matrix


def train(material: Material, steps: int = STEPS) -> Network:
    """Muon for the hidden weights and Adam for the rest, with rates that fall linearly to zero."""
    rng = np.random.default_rng(1)
    torch.manual_seed(0)
    network = Network()
    momenta = {layer.weight: torch.zeros_like(layer.weight) for name, layer in network.items() if name != "output"}
    adam = torch.optim.Adam([parameter for parameter in network.parameters() if parameter not in momenta])
    losses = []
    for step in range(steps):
        frames = STRIDE * pick(rng, [4, 8, 16, 32, 32, 48, 48, 48, 48, 64, 64, 64])
        examples = [example(rng, material, frames) for _ in range(min(FRAMES_PER_BATCH // frames, 64))]
        energies, targets = (torch.from_numpy(np.stack(arrays)).float() for arrays in zip(*examples, strict=True))
        weights = (targets != UNSURE).float()
        loss = binary_cross_entropy_with_logits(network(energies), targets.clamp(min=0), weights)
        network.zero_grad()
        (loss * frames * len(examples) / FRAMES_PER_BATCH).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)

        schedule = min((step + 1) / 30, 1 - step / steps)
        adam.param_groups[0]["lr"] = 0.003 * schedule
        adam.step()
        with torch.no_grad():
            for weight, momentum in momenta.items():
                momentum.mul_(0.9).add_(weight.grad)
                weight -= 0.015 * schedule * (orthogonalised(weight.grad + 0.9 * momentum) + 0.03 * weight)

        losses.append(loss.item())
        if (step + 1) % 250 == 0:
            print(f"step {step + 1}: loss {np.mean(losses[-250:]):.4f}", flush=True)
    return network


def save(network: Network, path: Path) -> None:
    matrices = {name: torch.vstack([layer.weight.T, layer.bias]) for name, layer in network.items()}
    np.savez(path, **{name: matrix.detach().half().numpy() for name, matrix in matrices.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sounds", type=Path)
    parser.add_argument("speech", type=Path, nargs="+")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    save(train(read_material(arguments.sounds, arguments.speech)), WEIGHTS_FILE)
