"""The model of the queues with a clock: an estimate of when things happen to a wave, from the code alone."""
