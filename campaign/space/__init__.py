"""The candidates: ligand sets on the sites of a geometry."""
