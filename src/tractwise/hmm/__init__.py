"""Phone models: the HMnet, its training, alignment and recognition."""
