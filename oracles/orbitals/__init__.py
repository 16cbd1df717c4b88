"""Natural atomic and bond orbitals, and the graphs made of them."""
