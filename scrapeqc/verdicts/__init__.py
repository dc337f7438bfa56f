"""Learns thresholds from profiles, and judges profiles by them."""
