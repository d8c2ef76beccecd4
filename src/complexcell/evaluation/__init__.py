"""Measuring trained models and their baselines."""
