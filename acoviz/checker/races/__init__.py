"""Races in LDS: between the waves of a workgroup, and between a wave and its own direct loads."""
