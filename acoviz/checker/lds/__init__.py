"""Races through LDS: which bytes each wave touches, and whether a wait and a barrier lie between two accesses."""
