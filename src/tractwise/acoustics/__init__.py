"""From samples to frames: spectra, cepstra, LPC, the auditory model, pitch and formant candidates."""
