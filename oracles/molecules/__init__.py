"""Ligands, complexes, their symmetry and their 3D structures."""
