"""Fitting models. The only package that imports PyTorch."""
