"""The bits of waits, delays and DPP swizzles, and what a swizzle does to each lane."""

from acoviz.encodings.lane_map import Lane, Lanes, lanes
from acoviz.encodings.word import Encoding, Field
from acoviz.encodings.words import decode, encode

__all__ = ["Encoding", "Field", "Lane", "Lanes", "decode", "encode", "lanes"]
