// All that the page cannot do as plain HTML: spectrograms, sound, sorting and searching.
const RATE = Number(document.body.dataset.rate), EMPHASIS = Number(document.body.dataset.emphasis);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// A clip is pre-emphasised samples, each stored as its signed square root in one byte.
function samplesOf(button) {
  const bytes = Int8Array.from(atob(button.dataset.sound), letter => letter.charCodeAt(0));
  return Float32Array.from(bytes, root => root * Math.abs(root) / 127 ** 2);
}

// A wide-band spectrogram: a Hann window of 6 ms, over a range of 50 dB.
const WINDOW = Math.round(0.006 * RATE), ROWS = 100, COLUMNS = 220, RANGE = 50;
const basis = wave => Float32Array.from({ length: ROWS * WINDOW }, (_, at) => {
  const n = at % WINDOW, share = 1 - (Math.floor(at / WINDOW) + 0.5) / ROWS;
  return wave(Math.PI * share * n) * Math.sin(Math.PI * (n + 0.5) / WINDOW) ** 2;
});
const COSINES = basis(Math.cos), SINES = basis(Math.sin);

function draw(button) {
  const samples = samplesOf(button), decibels = new Float32Array(ROWS * COLUMNS);
  for (let column = 0; column < COLUMNS; column++) {
    const first = Math.round((column + 0.5) / COLUMNS * samples.length - WINDOW / 2);
    const frame = Float32Array.from({ length: WINDOW }, (_, n) => samples[first + n] ?? 0);
    for (let row = 0; row < ROWS; row++) {
      let real = 0, imaginary = 0;
      for (let n = 0; n < WINDOW; n++) {
        real += frame[n] * COSINES[row * WINDOW + n];
        imaginary += frame[n] * SINES[row * WINDOW + n];
      }
      decibels[row * COLUMNS + column] = 10 * Math.log10(real ** 2 + imaginary ** 2 + 1e-9);
    }
  }
  const peak = decibels.reduce((a, b) => Math.max(a, b), 0), image = new ImageData(COLUMNS, ROWS);
  decibels.forEach((level, at) => { image.data[4 * at + 3] = 255 * Math.max(1 - (peak - level) / RANGE, 0) ** 1.5; });
  const canvas = Object.assign(button.querySelector("canvas"), { width: COLUMNS, height: ROWS });
  canvas.getContext("2d").putImageData(image, 0, 0);
}

let audio, playing;
function play(button) {
  const samples = samplesOf(button), fade = 0.005 * RATE;
  for (let n = 1; n < samples.length; n++) samples[n] += EMPHASIS * samples[n - 1];
  const gain = 0.7 / samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 1e-6);
  const buffer = new AudioBuffer({ length: samples.length, sampleRate: RATE });
  buffer.copyToChannel(samples.map((sample, n) => gain * sample * Math.min(1, n / fade, (samples.length - n) / fade)), 0);
  audio ??= new AudioContext();
  playing?.stop();
  playing = new AudioBufferSourceNode(audio, { buffer });
  playing.connect(audio.destination);
  playing.onended = () => button.classList.remove("playing");
  button.classList.add("playing");
  playing.start();
}

// Spectrograms are drawn as their speaker scrolls near, or before printing.
const undrawn = new Set(all(".speaker"));
const drawSpeaker = speaker => undrawn.delete(speaker) && all("[data-sound]", speaker).forEach(draw);
const watcher = new IntersectionObserver(
  entries => entries.forEach(entry => entry.isIntersecting && drawSpeaker(entry.target)), { rootMargin: "600px" });
undrawn.forEach(speaker => watcher.observe(speaker));
addEventListener("beforeprint", () => undrawn.forEach(drawSpeaker));
all("[data-sound]").forEach(button => button.onclick = () => play(button));

all("#speakers th button").forEach(button => button.onclick = () => {
  const head = button.parentElement, body = head.closest("table").tBodies[0];
  const sign = head.ariaSort === "ascending" ? -1 : 1, { compare } = new Intl.Collator("en", { numeric: true });
  const text = row => row.cells[head.cellIndex].textContent, number = row => Number(text(row).split("±")[0]);
  all("#speakers th").forEach(other => other.ariaSort = null);
  head.ariaSort = sign > 0 ? "ascending" : "descending";
  body.append(...[...body.rows].sort((a, b) => sign * (number(a) - number(b) || compare(text(a), text(b)))));
});

const plain = name => name.normalize().trim().toLowerCase();
document.querySelector("nav input").oninput = ({ target }) => {
  for (const element of all("[data-speaker]")) {
    element.toggleAttribute("hidden", !plain(element.dataset.speaker).includes(plain(target.value)));
  }
};
